//! The confidence sets of a structure.

use kwik_certify::{
    Backup, ChanceInterval, ConfidenceSets, Counts, Estimate, SharedDistribution, Side,
};
use kwik_mdp::{Bounds, Objective};

use crate::backup::{Average, Scratch, Targets};
use crate::chances::{Chances, IntervalMethod, is_estimated};
use crate::counts::DiceCounts;
use crate::declared::{Kind, Structure};
use crate::table::Loops;

/// Each pair's plausible models, as its dice stood at their last refresh.
#[derive(Clone, Debug)]
pub struct StructureSets {
    pub(crate) structure: Structure,
    sign: f64,
    /// The counts that `chances` were made from.
    pub(crate) cells: Vec<u64>,
    pub(crate) chances: Chances,
    scratch: Scratch,
    /// Found when an undiscounted total first needs them.
    loops: Option<Loops>,
}

impl StructureSets {
    pub(crate) fn new(counts: &DiceCounts, method: IntervalMethod) -> Self {
        let mut sets = Self::of_cells(counts, &counts.cells, method);
        if let Kind::Factors(factors) = &counts.structure.0.kind {
            factors.pool_estimates(&counts.structure.0.dice, &counts.cells, &mut sets.chances);
        }
        sets
    }

    pub(crate) fn of_cells(counts: &DiceCounts, cells: &[u64], method: IntervalMethod) -> Self {
        Self {
            structure: counts.structure.clone(),
            sign: counts.sign,
            cells: cells.to_vec(),
            chances: Chances::new(&counts.structure.0.dice, cells, method),
            scratch: Scratch::default(),
            loops: None,
        }
    }

    /// Targets whose greatest mean is `direction` times the extreme that is wanted.
    #[inline]
    fn targets<'a>(&self, direction: f64, from: &Backup<'a>) -> Targets<'a> {
        let (reward_sign, value_weight) = (direction * self.sign, direction * from.scale.gamma);
        Targets { values: from.values, reward_sign, value_weight, size: from.scale.magnitude() }
    }

    #[inline]
    fn bound(&mut self, pair: usize, side: Side, from: &Backup) -> f64 {
        let (direction, unknown) = match side {
            Side::Lower => (-1.0, from.scale.least_value),
            Side::Upper => (1.0, from.scale.most_value),
        };
        let targets = self.targets(direction, from);
        let (dice, chances) = (&self.structure.0.dice, &self.chances);
        match &self.structure.0.kind {
            Kind::Table(table) if table.range(pair).is_empty() => unknown,
            Kind::Table(table) => {
                direction * table.best((dice, chances), pair, targets, &mut self.scratch)
            }
            Kind::Factors(factors) => {
                let best = |_, die| Average::Best(&chances.cells[dice.cells_of(die)]);
                let (mean, rounding) = factors.mean(pair, targets, &mut self.scratch, best);
                direction * (mean + rounding)
            }
        }
    }

    /// The estimate, with any loop on `state` given apart.
    #[inline]
    fn estimate_apart(
        &mut self,
        state: Option<usize>,
        pair: usize,
        from: &Backup,
    ) -> Option<Estimate> {
        let Kind::Table(table) = &self.structure.0.kind else {
            let elsewhere = self.mean_with_uncertain(pair, (-1.0, from), None)?;
            return Some(Estimate { elsewhere, staying: 0.0 });
        };
        let chances = table.estimates((&self.structure.0.dice, &self.chances), pair)?;
        let (mut elsewhere, mut staying) = (0.0, 0.0);
        for (branch, chance) in table.branches_of(pair).iter().zip(chances) {
            elsewhere += chance * self.sign * branch.reward;
            match branch.continues_in() {
                Some(next) if Some(next) == state => staying += chance,
                Some(next) => elsewhere += chance * from.scale.gamma * from.values[next],
                None => {}
            }
        }
        Some(Estimate { elsewhere, staying: f64::min(staying, 1.0) })
    }

    /// A factored pair's mean target at the estimates, except that variables which are `uncertain`,
    /// or whose dice were never rolled, take `direction` times their best.
    fn mean_with_uncertain(
        &mut self,
        pair: usize,
        (direction, from): (f64, &Backup),
        uncertain: Option<usize>,
    ) -> Option<f64> {
        let Kind::Factors(factors) = &self.structure.0.kind else { return None };
        let targets = self.targets(direction, from);
        let average = |variable, die| {
            let cells = &self.chances.cells[self.structure.0.dice.cells_of(die)];
            let is_trusted = uncertain != Some(variable) && is_estimated(cells);
            if is_trusted { Average::Estimate(cells) } else { Average::Best(cells) }
        };
        Some(direction * factors.mean(pair, targets, &mut self.scratch, average).0)
    }
}

impl ConfidenceSets for StructureSets {
    #[inline]
    fn extreme(&mut self, _: &Counts, pair: usize, side: Side, from: &Backup) -> f64 {
        self.bound(pair, side, from)
    }

    #[inline]
    fn optimistic(&mut self, counts: &Counts, pair: usize, from: &Backup) -> f64 {
        let plain = self.bound(pair, Side::Upper, from);
        if !from.scale.is_total() {
            return plain;
        }
        let mut loops = self.loops.take().unwrap_or_else(|| Loops::new(&self.structure, counts));
        let cap = loops.cap(pair, |exit| self.bound(exit, Side::Upper, from));
        self.loops = Some(loops);
        plain.min(cap)
    }

    fn estimate(
        &mut self,
        _: &Counts,
        state: usize,
        pair: usize,
        from: &Backup,
    ) -> Option<Estimate> {
        self.estimate_apart(Some(state), pair, from)
    }

    fn samples(&self, _: &Counts, pair: usize) -> u64 {
        let dice = &self.structure.0.dice;
        let rolls = |die: usize| self.cells[dice.cells_of(die)].iter().sum();
        match &self.structure.0.kind {
            Kind::Table(table) if table.range(pair).is_empty() => 0,
            Kind::Table(table) => table.rolls[pair].map_or(u64::MAX, |it| rolls(it.die as usize)),
            Kind::Factors(factors) => factors.dice_of(pair).map(rolls).min().unwrap_or(0),
        }
    }

    fn holds_for_any_values(&self) -> bool {
        true
    }

    fn least_return(&self, objective: Objective) -> f64 {
        let least = |range: Bounds| f64::min(self.sign * range.lower(), self.sign * range.upper());
        self.structure.return_range(objective).map_or(f64::NEG_INFINITY, least)
    }

    fn is_listed(&self, pair: usize) -> bool {
        self.structure.lists_pair(pair)
    }

    fn sweep_work(&self, _: &Counts) -> u64 {
        self.structure.sweep_work()
    }

    /// The shared dice, or one family of dice for each variable.
    fn shared_distributions(&self) -> Vec<SharedDistribution> {
        let variables = (0..self.structure.variables()).map(|_| SharedDistribution::default());
        (0..self.structure.dice()).map(|die| self.die(die)).chain(variables).collect()
    }

    fn add_gaps(&mut self, gaps: &mut [f64], pair: usize, side: Side, from: &Backup, visits: f64) {
        let direction = if side == Side::Upper { 1.0 } else { -1.0 };
        let structure = self.structure.clone();
        match &structure.0.kind {
            Kind::Table(table) => {
                let Some(roll) = table.rolls[pair] else { return };
                let bound = self.bound(pair, side, from);
                let centre = match self.estimate_apart(None, pair, from) {
                    Some(estimate) => estimate.elsewhere,
                    None => self.bound(pair, side.opposite(), from),
                };
                gaps[(roll.die as usize).min(structure.dice())] += visits * (bound - centre).abs();
            }
            Kind::Factors(factors) => {
                for (variable, die) in factors.dice_of(pair).enumerate() {
                    let is_rolled =
                        is_estimated(&self.chances.cells[structure.0.dice.cells_of(die)]);
                    let bound = self.mean_with_uncertain(pair, (direction, from), Some(variable));
                    let centre = self.mean_with_uncertain(
                        pair,
                        (if is_rolled { direction } else { -direction }, from),
                        None,
                    );
                    gaps[variable] +=
                        visits * bound.zip(centre).map_or(0.0, |(a, b)| (a - b).abs());
                }
            }
        }
    }

    fn informed_states(&self, _: &Counts) -> Vec<usize> {
        self.structure.listed_states().collect()
    }

    fn lists_successors(&self) -> bool {
        matches!(self.structure.0.kind, Kind::Table(_))
    }

    fn successors(&self, _: &Counts, pair: usize, visit: &mut dyn FnMut(usize, f64)) {
        let known = (&self.structure.0.dice, &self.chances);
        match &self.structure.0.kind {
            Kind::Factors(factors) => factors.likely_successors(known, pair, visit),
            Kind::Table(table) => {
                let mut chances = table.estimates(known, pair).into_iter().flatten();
                for branch in table.branches_of(pair) {
                    let chance = chances.next().unwrap_or(0.0);
                    branch.continues_in().inspect(|&next| visit(next, chance));
                }
            }
        }
    }
}

impl StructureSets {
    /// What has been learnt of a shared die.
    fn die(&self, die: usize) -> SharedDistribution {
        let dice = &self.structure.0.dice;

        let (shape, flips) = (dice.shape(die), dice.flips(die, &self.cells));
        let cells = &self.chances.cells[dice.cells_of(die)];
        let face = |face: usize| {
            let (seen, rolls) = shape.cell_coins[face].map_or((1, 1), |side| side.count(&flips));
            // A face is no likelier than any cell that holds it.
            let holders = shape.views.iter().map(|it| it.cells.start + it.cell_of[face] as usize);
            ChanceInterval {
                estimate: (rolls > 0).then(|| seen as f64 / rolls as f64),
                lower: cells[face].least,
                upper: holders
                    .map(|cell| cells[cell].most)
                    .fold(1.0, f64::min)
                    .max(cells[face].least),
            }
        };
        let rolls = self.cells[dice.cells_of(die)].iter().sum();
        SharedDistribution {
            samples: rolls,
            share: 0.0,
            chances: (0..shape.faces()).map(face).collect(),
        }
    }
}
