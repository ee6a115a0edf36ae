//! The sets that an agent acts on. They follow the counts at a distance, to save replanning.

use kwik_certify::Error;
use serde::{Deserialize, Serialize};

use crate::chances::IntervalMethod;
use crate::counts::DiceCounts;
use crate::declared::{Kind, Structure};
use crate::saved::{Sparse, fill, sparse};
use crate::sets::StructureSets;

/// Every pair is replanned when the steps have grown by one part in this many.
const PASSES_TO_DOUBLE: u64 = 16;
/// A pass also waits a step for every this many targets that it will visit.
const TARGETS_A_STEP: u64 = 2048;
/// This many of a factored pair's next states take about as long as one outcome of a table.
const FACTORED_SPEED: u64 = 8;

/// A pair's own die is refreshed at all news of it, unless it has more faces than this.
const FEW_FACES: usize = 64;

/// An outcome counts as rare while its least chance is below this share of its greatest.
const SELDOM: f64 = 0.03;

/// When the next pass over all the pairs is due, for a model in which one step informs many.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Passes {
    due: u64,
}

impl Passes {
    /// Whether a pass that visits `work` targets is due. If so it is taken to be made.
    #[inline]
    pub fn take(&mut self, steps: u64, work: impl FnOnce() -> u64) -> bool {
        let is_due = steps >= self.due;
        if is_due {
            self.due = steps + 1 + (steps / PASSES_TO_DOUBLE).max(work() / TARGETS_A_STEP);
        }
        is_due
    }
}

impl Structure {
    /// The outcomes that a backup of a table's pair visits; 0 for factors, whose plan is redone only
    /// in passes.
    #[inline]
    pub fn outcomes_of(&self, pair: usize) -> usize {
        match &self.0.kind {
            Kind::Table(table) => table.range(pair).len(),
            Kind::Factors(_) => 0,
        }
    }

    /// The outcomes that a backup of every pair visits, or their equal in time.
    pub fn sweep_work(&self) -> u64 {
        match &self.0.kind {
            Kind::Table(table) => table.branches.len() as u64,
            Kind::Factors(factors) => {
                factors.rewards.len() as u64 * (factors.grid.len() as u64).div_ceil(FACTORED_SPEED)
            }
        }
    }
}

/// The sets that an agent acts on. They are refreshed only now and then, to save replanning.
#[derive(Clone, Debug)]
pub struct Steering {
    /// The sets, as of their last refresh.
    pub sets: StructureSets,

    passes: Passes,
}

/// A [`Steering`], as it is saved.
#[derive(Serialize, Deserialize)]
pub struct SavedSteering {
    cells: Sparse,
    passes: Passes,
}

impl Steering {
    /// Sets for the counts as they are now.
    pub fn new(counts: &DiceCounts, method: IntervalMethod) -> Self {
        let sets = StructureSets::of_cells(counts, &counts.cells, method);
        Self { sets, passes: Passes::default() }
    }

    /// Brings the dice that `pair` rolls up to date, and says whether they had moved enough to.
    pub fn refresh_pair(&mut self, counts: &DiceCounts, pair: usize) -> bool {
        let dice = &counts.structure.0.dice;
        let mut follow = |die: usize| {
            let rolls = |cells: &[u64]| cells[dice.cells_of(die)].iter().sum::<u64>();
            let (old, new) = (rolls(&self.sets.cells), rolls(&counts.cells));
            let is_cheap = die >= dice.named && dice.cells_of(die).len() <= FEW_FACES;
            let has_moved = is_cheap || new - old > old / PASSES_TO_DOUBLE;
            if has_moved {
                self.refresh(counts, die);
            }
            has_moved
        };
        match &counts.structure.0.kind {
            Kind::Table(table) => table.rolls[pair].is_some_and(|roll| follow(roll.die as usize)),
            Kind::Factors(factors) => {
                factors.dice_of(pair).map(follow).fold(false, |any, it| any | it)
            }
        }
    }

    /// Whether some die of a factored pair has had fewer than `rolls` rolls.
    #[inline]
    pub fn has_fresh_die(&self, pair: usize, rolls: u64) -> bool {
        let Kind::Factors(factors) = &self.sets.structure.0.kind else { return false };
        let cells = |die| &self.sets.cells[self.sets.structure.0.dice.cells_of(die)];
        factors.dice_of(pair).any(|die| cells(die).iter().sum::<u64>() < rolls)
    }

    /// Whether some outcome of a table's pair has been seen too seldom to count on.
    #[inline]
    pub fn has_rare_outcome(&self, pair: usize) -> bool {
        let Kind::Table(table) = &self.sets.structure.0.kind else { return false };
        table.rolls[pair].is_some_and(|roll| {
            let cells =
                self.sets.structure.0.dice.cells_of_view(roll.die as usize, roll.view as usize);
            self.sets.chances.cells[cells].iter().any(|cell| cell.least < SELDOM * cell.most)
        })
    }

    /// Brings the dice that pairs share up to date if it is time to, and says whether it was. If
    /// there are none it never is, unless `always`.
    #[inline]
    pub fn refresh_shared(&mut self, counts: &DiceCounts, steps: u64, always: bool) -> bool {
        let dice = &counts.structure.0.dice;
        let shared = if counts.is_factored() { dice.len() } else { dice.named };
        let is_due =
            (shared > 0 || always) && self.passes.take(steps, || counts.structure.sweep_work());
        if is_due {
            (0..shared).for_each(|die| self.refresh(counts, die));
        }
        is_due
    }

    fn refresh(&mut self, counts: &DiceCounts, die: usize) {
        let dice = &counts.structure.0.dice;
        let (old, new) =
            (&mut self.sets.cells[dice.cells_of(die)], &counts.cells[dice.cells_of(die)]);
        if old != new {
            old.copy_from_slice(new);
            self.sets.chances.refresh(dice, die, &self.sets.cells);
        }
    }

    /// What is needed to go on exactly.
    pub fn save(&self) -> SavedSteering {
        SavedSteering { cells: sparse(&self.sets.cells), passes: self.passes }
    }

    /// Loads what was saved beside `counts`.
    ///
    /// # Errors
    /// It is ahead of `counts`.
    pub fn restore(
        saved: SavedSteering,
        counts: &DiceCounts,
        method: IntervalMethod,
    ) -> Result<Self, Error> {
        let mut cells = vec![0; counts.cells.len()];
        fill(&mut cells, saved.cells, u64::MAX)?;
        Error::unless_sound(cells.iter().zip(&counts.cells).all(|(old, new)| old <= new), "plan")?;
        Ok(Self { sets: StructureSets::of_cells(counts, &cells, method), passes: saved.passes })
    }
}
