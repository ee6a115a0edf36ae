//! Which random numbers the environment draws.
//!
//! Two logs of the same random numbers are not twice the evidence, and `certify` can only tell when
//! one log repeats the other. So runs that share a seed either act alike, or draw different numbers.

use kwik_rmax::Run;
use kwik_task::Cuts;
use serde::Serialize;

/// The environment's seed: the user's, mixed with all else that decides the actions from here on.
/// `rewards` are those that replace the environment's own, and `cuts` make its states.
pub(super) fn environment_seed(
    seed: u64,
    run: &Run,
    rewards: Option<&[f64]>,
    cuts: Option<&Cuts>,
) -> u64 {
    let (agent, settings) = (run.agent(), run.agent().settings());
    let objective = settings.objective();
    let ranges = [Some(agent.experience().spec().reward_range()), settings.value_range()];
    let numbers = [objective.gamma(), settings.delta().get()]
        .into_iter()
        .chain([settings.epsilon().map_or(0.0, |epsilon| epsilon.get())])
        .chain(ranges.into_iter().flatten().flat_map(|range| [range.lower(), range.upper()]));
    let counts = [
        run.steps(),
        run.episode_limit().map_or(0, |limit| limit.get()),
        agent.known_after().unwrap_or(0),
        agent.experience().is_deterministic().into(),
    ];
    // These add nothing unless they are set, so that other runs keep their seeds.
    let rarer = (objective.steps().map(|steps| steps as u64).into_iter())
        .chain(objective.minimizes().then_some(u64::MAX))
        .chain(
            settings
                .return_range()
                .into_iter()
                .flat_map(|range| [range.lower(), range.upper()].map(f64::to_bits)),
        )
        .chain(settings.is_average().then_some(u64::MAX - 1))
        .chain((!agent.experience().spec().declares_rewards()).then_some(u64::MAX - 2))
        // A structure is saved with its rolls.
        .chain(words(agent.experience().structure().map(|_| agent.experience())))
        .chain(words(rewards))
        .chain(words(cuts));
    let mixed = numbers.map(f64::to_bits).chain(counts).chain(rarer).fold(1, |mixed: u64, word| {
        (mixed ^ word ^ (mixed >> 32) ^ (word >> 32)).wrapping_mul(0x9e37_79b9_7f4a_7c15)
    });
    // A small seed stays within the 31 bits that any language's generator takes.
    seed ^ (mixed >> 33)
}

/// The bytes of a setting as it is saved; none if it is not set.
fn words(setting: Option<impl Serialize>) -> impl Iterator<Item = u64> {
    setting.and_then(|it| serde_json::to_vec(&it).ok()).into_iter().flatten().map(u64::from)
}

/// The seed of the worker whose part of a round begins at the run's step `first_step`.
///
/// Two parts with one seed would be the same evidence counted twice, so this is one-to-one.
pub fn worker_seed(seed: u64, first_step: u64) -> u64 {
    const LOW_BITS: u64 = (1 << 31) - 1;
    let step = first_step.wrapping_add(1);
    seed ^ (step & !LOW_BITS) ^ (step.wrapping_mul(0x9e37_79b1) & LOW_BITS)
}

#[cfg(test)]
mod tests {
    use kwik_rmax::{Agent, Bounds, Delta, Discount, Epsilon, Experience, Settings, Spec};

    use super::*;

    #[test]
    fn no_two_parts_of_a_run_share_a_seed() {
        let steps = (0..5000).flat_map(|step| [step, (step + 1) << 18, (step + 1) << 31]);
        let steps: std::collections::BTreeSet<u64> = steps.collect();
        let seeds = steps.iter().map(|&step| worker_seed(7, step));
        assert_eq!(seeds.collect::<std::collections::BTreeSet<_>>().len(), steps.len());
        assert!(worker_seed(7, 1 << 30) < 1 << 31);
    }

    /// Logs of one release are certified with those of another, so the mixing may not change.
    #[test]
    fn the_mixed_seed_is_pinned() {
        let spec = Spec::new([2], Bounds::new(0.0, 1.0).unwrap()).unwrap();
        let settings = Settings::new(Discount::new(0.95).unwrap(), Delta::new(0.05).unwrap());
        let run =
            |settings| Run::new(Agent::interval(Experience::new(spec.clone()), settings).unwrap());
        assert_eq!(environment_seed(0, &run(settings), None, None), 1_824_281_812);
        assert_eq!(
            environment_seed(
                7,
                &run(settings.with_epsilon(Epsilon::new(0.5).unwrap())),
                None,
                None
            ),
            730_269_535
        );
    }
}
