//! Building a table with blanks from its rows.

use std::collections::BTreeMap;
use std::sync::Arc;

use kwik_certify::{Error, Transition, check_pair};
use kwik_mdp::{MAX_STATES, Mdp, Spec};

use crate::declared::{Declared, Kind, Structure, range_of};
use crate::dice::{DiceList, Shape};
use crate::error::{PairFault, StructureError};
use crate::table::{Branch, FoundReturns, Roll, Table, tolerance};

/// Known chances that sum to within this of 1 are taken to have been rounded, and are rescaled.
const ROUNDED_SUM: f64 = 1e-3 + 1e-12;

/// Where the chance of a row comes from.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Chance {
    /// It is known.
    Known(f64),
    /// It is the unknown chance of a face, which is the same wherever that die is rolled. A pair
    /// rolls one die and lists each face once. Several faces may lead to one outcome.
    Face {
        /// The die, numbered from 0.
        die: usize,
        /// The face, numbered from 0. Bounds are narrowest if neighbouring faces have like effects.
        face: usize,
    },
    /// It is unknown, and the pair's own.
    Own,
}

/// Lists every outcome that can happen, with what is known of its chance.
#[derive(Clone, Debug)]
pub struct StructureBuilder {
    spec: Spec,
    faces: Vec<usize>,
    rows: Vec<Row>,
    pub(crate) reward_slack: f64,
}

#[derive(Clone, Copy, Debug)]
struct Row {
    pair: usize,
    branch: Branch,
    chance: Chance,
}

impl StructureBuilder {
    /// No rows yet, for the states and actions of `spec`. `faces` has each die's number of faces.
    pub fn new(spec: &Spec, faces: Vec<usize>) -> Self {
        Self { spec: spec.clone(), faces, rows: Vec::new(), reward_slack: 0.0 }
    }

    /// The outcomes and rewards of a known table, with none of its chances.
    pub fn support_of(table: &Mdp) -> Self {
        let mut builder = Self::new(table.spec(), Vec::new());
        for state in 0..table.spec().states() {
            for (action, pair) in table.spec().pairs_of(state).enumerate() {
                builder.rows.extend(table.outcomes(state, action).map(|outcome| {
                    let (next_state, terminal) = (outcome.next_state as u32, outcome.terminal);
                    let branch =
                        Branch { next_state, terminal, reward: outcome.reward, chance: 0.0 };
                    Row { pair, branch, chance: Chance::Own }
                }));
            }
        }
        builder
    }

    /// Adds an outcome that can happen. One whose chance is known to be 0 cannot.
    ///
    /// # Errors
    /// A state, the action or the face does not exist, or a known chance is not from 0 to 1.
    pub fn add(&mut self, outcome: &Transition, chance: Chance) -> Result<(), StructureError> {
        let &Transition { state, action, reward, next_state, terminal } = outcome;
        let pair = check_pair(&self.spec, state, action)?;
        if next_state >= self.spec.states() {
            return Err(
                Error::UnknownState { state: next_state, states: self.spec.states() }.into()
            );
        }
        match chance {
            Chance::Known(0.0) => return Ok(()),
            Chance::Known(chance) if !(0.0..=1.0).contains(&chance) => {
                let fault = PairFault::Probability(chance);
                return Err(StructureError::Pair { state, action, fault });
            }
            Chance::Face { die, face } if self.faces.get(die).is_none_or(|&all| face >= all) => {
                return Err(StructureError::NoSuchFace { die, face });
            }
            _ => {}
        }
        let branch = Branch { next_state: next_state as u32, terminal, reward, chance: 0.0 };
        self.rows.push(Row { pair, branch, chance });
        Ok(())
    }

    /// Checks that the rows fit together. Known chances that were visibly rounded are rescaled.
    ///
    /// # Errors
    /// [`StructureError::Pair`], [`StructureError::Unlisted`], or a reward is not finite.
    pub fn build(self) -> Result<Structure, StructureError> {
        let Self { spec, faces, mut rows, reward_slack } = self;
        let rewards = range_of(rows.iter().map(|row| row.branch.reward))?;
        if let Some(die) = faces.iter().position(|&faces| faces == 0 || faces > MAX_STATES) {
            return Err(StructureError::NoSuchFace { die, face: faces[die].min(MAX_STATES) });
        }
        // Rows mostly come pair by pair, and then the first sort has little to do.
        rows.sort_by_key(|row| row.pair);
        for own in rows.chunk_by_mut(|a, b| a.pair == b.pair) {
            own.sort_by(|Row { branch: a, .. }, Row { branch: b, .. }| {
                a.place().cmp(&b.place()).then(a.reward.total_cmp(&b.reward))
            });
        }
        let mut table = Table {
            first_branch: vec![0],
            branches: Vec::new(),
            rolls: Vec::new(),
            largest_reward: rewards.lower().abs().max(rewards.upper().abs()),
            reward_slack,
            returns: FoundReturns::default(),
        };
        let finest = |&faces: &usize| Views::from([((0..faces as u32).collect(), 0)]);
        let mut views: Vec<Views> = faces.iter().map(finest).collect();
        let mut rest = &rows[..];
        for state in 0..spec.states() {
            for (action, pair) in spec.pairs_of(state).enumerate() {
                let own;
                (own, rest) = rest.split_at(rest.iter().take_while(|row| row.pair == pair).count());
                add_pair(&mut table, own, &faces, &mut views)
                    .map_err(|fault| StructureError::Pair { state, action, fault })?;
            }
        }
        let dice = dice_of(&mut table, views);
        let spec = spec.with_reward_range(rewards);
        let structure = Structure(Arc::new(Declared { spec, dice, kind: Kind::Table(table) }));
        let mut entered = rows.iter().filter_map(|row| row.branch.continues_in());
        match entered.find(|&state| !structure.lists_state(state)) {
            Some(state) => Err(StructureError::Unlisted { state }),
            None => Ok(structure),
        }
    }
}

/// A die's distinct groupings of faces, each with its number.
type Views = BTreeMap<Vec<u32>, u32>;

/// Marks a roll of a pair's own die until the dice are numbered.
const OWN: u32 = u32::MAX;

fn add_pair(
    table: &mut Table,
    rows: &[Row],
    faces: &[usize],
    views: &mut [Views],
) -> Result<(), PairFault> {
    // Outcomes that an observation could confuse are one outcome.
    let largest = table.largest_reward;
    let look_alike = |a: &Row, b: &Row| {
        a.branch.place() == b.branch.place()
            && b.branch.reward - a.branch.reward <= 4.0 * tolerance(b.branch.reward, largest)
    };
    let groups: Vec<&[Row]> = rows.chunk_by(look_alike).collect();
    for group in &groups {
        let spread = group[group.len() - 1].branch.reward - group[0].branch.reward;
        table.reward_slack = table.reward_slack.max(spread);
    }
    let die = rows.iter().find_map(|row| match row.chance {
        Chance::Face { die, .. } => Some(die),
        _ => None,
    });
    let roll = match die {
        _ if rows.is_empty() => None,
        Some(die) => Some(add_faces(table, &groups, die, faces[die], &mut views[die])?),
        None => add_chances(table, &groups)?,
    };
    table.rolls.push(roll);
    table.first_branch.push(table.branches.len());
    Ok(())
}

fn add_faces(
    table: &mut Table,
    groups: &[&[Row]],
    die: usize,
    faces: usize,
    views: &mut Views,
) -> Result<Roll, PairFault> {
    let mut group_of = vec![None; faces];
    for (group, rows) in groups.iter().enumerate() {
        for row in *rows {
            match row.chance {
                Chance::Face { die: rolled, face } if rolled == die => {
                    if group_of[face].replace(group).is_some() {
                        return Err(PairFault::RepeatedFace { die, face });
                    }
                }
                _ => return Err(PairFault::Mixed),
            }
        }
    }
    let (mut cell_of_group, mut cell_of, mut cells) = (vec![None; groups.len()], Vec::new(), 0);
    for (face, group) in group_of.into_iter().enumerate() {
        let group = group.ok_or(PairFault::MissingFace { die, face })?;
        cell_of.push(*cell_of_group[group].get_or_insert_with(|| {
            table.branches.push(groups[group][0].branch);
            cells += 1;
            cells - 1
        }));
    }
    let next = views.len() as u32;
    Ok(Roll { die: die as u32, view: *views.entry(cell_of).or_insert(next), cells, weight: 1.0 })
}

fn add_chances(table: &mut Table, groups: &[&[Row]]) -> Result<Option<Roll>, PairFault> {
    let (first, mut known) = (table.branches.len(), Vec::new());
    for group in groups {
        let chance_of = |row: &Row| match row.chance {
            Chance::Known(chance) => Some(chance),
            _ => None,
        };
        match group.iter().map(chance_of).sum::<Option<f64>>() {
            Some(chance) => known.push(Branch { chance, ..group[0].branch }),
            None if group.iter().all(|row| row.chance == Chance::Own) => {
                table.branches.push(group[0].branch);
            }
            None => return Err(PairFault::KnownAndUnknown),
        }
    }
    let cells = (table.branches.len() - first) as u32;
    let sum: f64 = known.iter().map(|branch| branch.chance).sum();
    if cells > 0 && sum >= 1.0 {
        return Err(PairFault::NothingLeft(sum));
    } else if cells == 0 && (sum - 1.0).abs() > ROUNDED_SUM {
        return Err(PairFault::Sum(sum));
    } else if cells == 0 && (sum - 1.0).abs() > (known.len() - 1) as f64 * f64::EPSILON {
        known.iter_mut().for_each(|branch| branch.chance /= sum);
    }
    table.branches.extend(known);
    Ok((cells > 0).then_some(Roll { die: OWN, view: 0, cells, weight: 1.0 - sum }))
}

/// Lists the shared dice, and after them a die for each pair that has its own.
fn dice_of(table: &mut Table, views: Vec<Views>) -> DiceList {
    let mut dice = DiceList::default();
    for views in views {
        let mut views: Vec<_> = views.into_iter().collect();
        views.sort_by_key(|&(_, number)| number);
        dice.push_named(Shape::shared(views.into_iter().map(|(view, _)| view).collect()));
    }
    for roll in table.rolls.iter_mut().flatten().filter(|roll| roll.die == OWN) {
        roll.die = dice.push_plain(roll.cells as usize) as u32;
    }
    dice
}
