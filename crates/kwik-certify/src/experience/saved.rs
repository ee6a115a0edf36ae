//! The saved form of experience, checked on loading as a transition is on recording.

use kwik_mdp::Spec;
use serde::{Deserialize, Serialize};

use super::Experience;
use super::structure::StructureCounts;
use crate::counts::{Counts, MOST_STEPS, OutcomeTally, check_pair, check_state};
use crate::error::Error;
use crate::transition::Transition;

/// State, action, next state, terminal, count, first reward, and the sum and the sum of squares of
/// the rewards' differences from the first.
type Row = (usize, usize, usize, bool, u64, f64, f64, f64);

#[derive(Serialize, Deserialize)]
#[serde(bound(deserialize = "T: Deserialize<'de>"))]
struct Saved<T> {
    spec: Spec,
    deterministic: bool,
    /// Earlier releases have this here, and not in `spec`.
    #[serde(default, skip_serializing)]
    unlisted: bool,
    contradicted: bool,
    starts: Vec<(usize, u64)>,
    outcomes: Vec<Row>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    masks: Vec<(usize, Vec<bool>)>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    delta_spent: Option<f64>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    structure: Option<T>,
    /// State, action and tries, where pairs keep no outcomes.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    tries: Vec<(usize, usize, u64)>,
    /// The states seen, where outcomes do not show them.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    seen: Vec<usize>,
}

impl<T> Saved<T> {
    fn of<S: StructureCounts<Saved = T>>(experience: &Experience<S>) -> Self {
        let mut outcomes = Vec::new();
        for state in experience.states_acted_in() {
            let tallies = &experience.tallies[experience.spec.pairs_of(state)];
            for (action, tally) in tallies.iter().enumerate() {
                outcomes.extend(tally.outcomes.iter().map(|outcome| {
                    (
                        state,
                        action,
                        outcome.next_state as usize,
                        outcome.terminal,
                        outcome.count,
                        outcome.first_reward,
                        outcome.difference_sum,
                        outcome.difference_squares,
                    )
                }));
            }
        }

        Self {
            spec: experience.spec.clone(),
            deterministic: experience.deterministic,
            unlisted: false,
            contradicted: experience.contradicted,
            starts: experience.starts_seen().collect(),
            outcomes,
            masks: experience.masks().map(|(state, mask)| (state, mask.to_vec())).collect(),
            delta_spent: Some(experience.delta_spent).filter(|&spent| spent > 0.0),
            structure: experience.structure_counts().map(S::save),
            tries: experience.bare_tries().collect(),
            seen: (0..experience.spec.states())
                .filter(|&state| !experience.keeps_outcomes() && experience.seen[state])
                .collect(),
        }
    }
}

impl<S: StructureCounts> Serialize for Experience<S> {
    fn serialize<W: serde::Serializer>(&self, serializer: W) -> Result<W::Ok, W::Error> {
        Saved::of(self).serialize(serializer)
    }
}

impl<'de, S: StructureCounts> Deserialize<'de> for Experience<S> {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::restore(Saved::deserialize(deserializer)?).map_err(serde::de::Error::custom)
    }
}

impl<S: StructureCounts> Experience<S> {
    fn restore(saved: Saved<S::Saved>) -> Result<Self, S::Error> {
        let spec = if saved.unlisted { saved.spec.with_unlisted_states() } else { saved.spec };
        Error::unless_sound(saved.structure.is_none() || !spec.has_unlisted_states(), "structure")?;
        let mut experience =
            Self { counts: Counts::new(spec, saved.deterministic), structure: None };
        for (state, episodes) in saved.starts {
            Error::unless_sound(episodes > 0, "count of starts")?;
            experience.record_start(state)?;
            experience.starts.insert(state, episodes);
        }
        for row in saved.outcomes {
            restore_outcome(&mut experience, row)?;
        }
        if let Some(structure) = saved.structure {
            for (state, action, tries) in saved.tries {
                let pair = check_pair(&experience.spec, state, action)?;
                experience.add_tries(state, pair, tries)?;
            }
            for state in saved.seen {
                check_state(&experience.spec, state)?;
                experience.see(state);
            }
            experience.structure = Some(Box::new(S::restore(structure, &experience)?));
        }
        for (state, mask) in saved.masks {
            experience.set_mask(state, &mask)?;
        }
        experience.delta_spent = saved.delta_spent.unwrap_or(0.0);
        Error::unless_sound((0.0..=1.0).contains(&experience.delta_spent), "share of delta")?;
        experience.contradicted = saved.contradicted;
        Ok(experience)
    }
}

fn restore_outcome(experience: &mut Counts, row: Row) -> Result<(), Error> {
    let (state, action, next_state, terminal, count, reward, sum, squares) = row;
    let (pair, new_outcome) =
        experience.add(&Transition { state, action, reward, next_state, terminal })?;
    let repeats = count.wrapping_sub(1);
    Error::unless_sound(
        new_outcome && repeats < MOST_STEPS.saturating_sub(experience.steps),
        "count of transitions",
    )?;

    // Each later reward differs from the first by at most the range, and Cauchy-Schwarz ties the
    // two sums together. The factor forgives rounding.
    let range = experience.spec.reward_range();
    let (width, terms) = (range.upper() - range.lower(), 1.01 * repeats as f64);
    let possible = (0.0..=terms * (width * width).max(f64::MIN_POSITIVE)).contains(&squares)
        && sum * sum <= terms * squares
        && (terms * (range.lower() - reward)..=terms * (range.upper() - reward)).contains(&sum)
        && !(experience.deterministic && squares > 0.0);
    Error::unless_sound(possible, "sum of rewards")?;

    let tally = &mut experience.tallies[pair];
    let key = (next_state as u32, terminal);
    if let Ok(index) = tally.outcomes.binary_search_by_key(&key, OutcomeTally::key) {
        let outcome = &mut tally.outcomes[index];
        (outcome.count, outcome.difference_sum, outcome.difference_squares) = (count, sum, squares);
    }
    tally.tries += repeats;
    experience.steps += repeats;
    Ok(())
}
