//! Which agent suits an environment: one with a table of its states, or one that generalises.

use foldhash::HashMap;
use kwik_acting::{AgentKind, RunOptions};
use kwik_env::{Instance, Source};
use kwik_kernel::{MOST_ACTIONS, MOST_INPUTS};
use kwik_mdp::{Environment, Step};
use kwik_report::{OptionName, safe};
use kwik_runtime::{Context, Error, Result, ensure, usage};
use kwik_task::option_names::{
    ACCURACY, AGENT, BINS, DETERMINISTIC, EPSILON, KNOWN_AFTER, KNOWN_SUPPORT, LOG, PARENTS,
    POLICY, REWARDS, ROLLS, STEPS, STRUCTURE, VALUE_RANGE,
};
use kwik_task::{Interface, Labels, numbers_in};
use rand::SeedableRng;
use rand::rngs::Xoshiro256PlusPlus;
use rand::seq::IteratorRandom;
use serde::{Deserialize, Serialize};

/// A table of this many state-action pairs is filled within a usual budget.
const SMALL_TABLE: f64 = 10_000.0;
/// The probe looks at what it has seen after each stretch of this many random steps.
const STRETCH: u64 = 100;
/// One number that has stayed whole for this many steps is taken for a count.
const GLANCE: u64 = 20;
/// The probe takes at most this many steps, and at most one in this many of the budget.
const LONGEST_PROBE: (u64, u64) = (1000, 5);
/// Keeps the probe's random numbers apart from those of the run.
const PROBE_MASK: u64 = 0x1d2c_3b4a;

pub(crate) enum Choice {
    /// It took `steps` to find that out.
    Table {
        steps: u64,
    },
    Kernel(Found),
}

/// What the kernel agent needs to know before it begins.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Found {
    pub(crate) interface: Interface,
    pub(crate) reason: Reason,
    /// Whether any input is not a whole number.
    pub(crate) has_floats: bool,
    /// The steps of the probe.
    pub(crate) steps: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Reason {
    Named,
    Continuous,
    SeldomRepeats,
}

/// Whether the options leave the kernel agent possible.
pub(crate) fn is_open(options: &RunOptions) -> bool {
    let (env, structure) = (&options.env, &options.structure);
    let declares = [&structure.structure, &structure.rolls, &structure.parents];
    options.agent.is_none()
        && (env.bins.is_none() && env.cuts.is_none())
        && (declares.iter().all(|it| it.is_none()) && !options.known_support)
}

/// The first option that only an agent with a table has a use for.
fn table_option(options: &RunOptions) -> Option<OptionName> {
    let (certificate, structure) = (&options.certificate, &options.structure);
    let given = [
        (BINS, options.env.bins.is_some() || options.env.cuts.is_some()),
        (EPSILON, certificate.epsilon.is_some()),
        (DETERMINISTIC, certificate.deterministic),
        (VALUE_RANGE, certificate.value_range.is_some()),
        (KNOWN_AFTER, options.known_after.is_some()),
        (ACCURACY, options.accuracy.is_some()),
        (STRUCTURE, structure.structure.is_some()),
        (ROLLS, structure.rolls.is_some()),
        (PARENTS, structure.parents.is_some()),
        (KNOWN_SUPPORT, options.known_support),
        (REWARDS, options.objective.rewards.is_some()),
        (LOG, options.log.is_some()),
    ];
    given.into_iter().find_map(|(option, is_given)| is_given.then_some(option))
}

fn wants_policy_table(options: &RunOptions) -> bool {
    let ending = options.certificate.policy.as_ref().and_then(|path| path.extension());
    ending.is_some_and(|ending| ending.eq_ignore_ascii_case("csv"))
}

/// Refuses the options that the kernel agent has no use for.
pub(crate) fn check_options(options: &RunOptions) -> Result<()> {
    if let Some(option) = table_option(options) {
        let advice = match option {
            EPSILON => format!(", and more {STEPS} give a better policy and a tighter bound"),
            _ => String::new(),
        };
        return Err(usage!(
            "{option} is for an agent with a table of states, which continuous observations have \
             only with {BINS}; the kernel agent does not take it{advice}"
        ));
    }
    ensure!(
        !wants_policy_table(options),
        usage!("the kernel agent's policy is no table, so give {}", POLICY.set_to("FILE.json"))
    );
    Ok(())
}

pub(crate) fn choose(source: &Source, options: &RunOptions, context: &Context) -> Result<Choice> {
    let (labels, numbers) = (source.labels(), source.numbers());
    let certain = match options.agent {
        Some(AgentKind::Kernel) => Some(Reason::Named),
        _ => source.is_continuous().then_some(Reason::Continuous),
    };
    if certain.is_some() {
        check_options(options)?;
    } else if !may_suit(source, options) {
        return Ok(Choice::Table { steps: 0 });
    }
    let inputs: Vec<_> = match numbers_in(&labels.state(0)) {
        _ if !numbers.is_empty() => numbers.iter().map(|number| number.name.clone()).collect(),
        Some(first) => (0..first.len()).map(|place| format!("state[{place}]")).collect(),
        None => {
            return Err(usage!(
                "{} needs states that are numbers, and {} has the state `{}`",
                AGENT.set_to("kernel"),
                source.name(),
                safe(&labels.state(0))
            ));
        }
    };
    let mut probe = Probe::new(source);
    // Only steps can show the actions of states that are not listed.
    if certain.is_none() || labels.is_unlisted() && labels.has_own_actions() {
        probe.walk(source, options, context)?;
    }
    let Probe { actions, has_floats, steps, .. } = &probe;
    let Some(reason) = certain.or_else(|| probe.reason(inputs.len())) else {
        return Ok(Choice::Table { steps: *steps });
    };
    let interface = Interface::new(inputs, actions.clone(), labels.forms().clone());
    Ok(Choice::Kernel(Found { interface, reason, has_floats: *has_floats, steps: *steps }))
}

/// False where a table is sure to be better, or is all that can serve.
fn may_suit(source: &Source, options: &RunOptions) -> bool {
    let (spec, numbers) = (source.spec(), source.numbers());
    !numbers.is_empty()
        && (numbers.len() <= MOST_INPUTS || numbers.iter().any(|number| !number.whole))
        && (spec.has_unlisted_states() || spec.pairs() as f64 > SMALL_TABLE)
        && (table_option(options).is_none() && !wants_policy_table(options))
}

/// What random actions show of an environment.
struct Probe {
    steps: u64,
    visits: HashMap<usize, u64>,
    actions: Vec<String>,
    has_floats: bool,
    has_text: bool,
}

impl Probe {
    fn new(source: &Source) -> Self {
        let (labels, has_floats) = (source.labels(), source.numbers().iter().any(|it| !it.whole));
        let (visits, actions) = Default::default();
        let mut probe = Self { steps: 0, visits, actions, has_floats, has_text: false };
        probe.note_actions(labels);
        probe
    }

    fn note_actions(&mut self, labels: &Labels) {
        self.actions = labels.all_actions().map(Into::into).collect();
    }

    fn walk(&mut self, source: &Source, options: &RunOptions, context: &Context) -> Result<()> {
        let seed = options.seed.unwrap_or(0) ^ PROBE_MASK;
        let (mut instance, mut taken) = (source.open_untabled(seed)?, Vec::new());
        let walked = self.step_in((&mut instance, &mut taken), seed, source, options, context);
        let is_failure = |error: &Error| !matches!(error.root(), Error::Contradiction(_));
        if walked.as_ref().is_err_and(is_failure)
            && options.agent.is_none()
            && !source.is_continuous()
        {
            let saved =
                kwik_acting::save_steps(source, (&taken, instance.labels()), options, context);
            return walked.and(saved);
        }
        self.note_actions(instance.labels());
        walked
    }

    fn step_in(
        &mut self,
        (instance, taken): (&mut Instance, &mut Vec<(usize, usize, Step)>),
        seed: u64,
        source: &Source,
        options: &RunOptions,
        context: &Context,
    ) -> Result<()> {
        let mut random = Xoshiro256PlusPlus::seed_from_u64(seed);
        let mut state = None;
        let most = options.steps.map_or(u64::MAX, |steps| steps / LONGEST_PROBE.1);
        context.can_stop();
        let is_named = options.agent.is_some();
        while self.steps < most.min(LONGEST_PROBE.0)
            && (is_named || !self.has_seen_enough(source))
            && !context.should_stop()
        {
            let here = state.map_or_else(|| instance.reset(), Ok)?;
            let numbers = numbers_in(&instance.labels().state(here)).unwrap_or_default();
            self.has_floats |= numbers.iter().any(|number| number.fract() != 0.0);
            self.has_text |= numbers.len() != source.numbers().len();
            *self.visits.entry(here).or_default() += 1;
            let allowed = (0..instance.labels().actions(here))
                .filter(|&action| instance.action_mask().is_none_or(|mask| mask[action]));
            let action = allowed.choose(&mut random).unwrap_or(0);
            let step = instance.step(action)?;
            taken.push((here, action, step));
            state = (!step.terminated && !step.truncated).then_some(step.next_state);
            self.steps += 1;
        }
        Ok(())
    }

    fn repeats(&self) -> bool {
        (2 * self.visits.len() as u64) < self.steps
    }

    fn has_seen_enough(&self, source: &Source) -> bool {
        let is_one_count = source.numbers().len() == 1 && !self.has_floats;
        let may_meet_actions = source.labels().has_own_actions();
        let is_settled = self.repeats() || self.has_text || self.has_floats && !may_meet_actions;
        is_one_count && self.steps >= GLANCE
            || is_settled && self.steps > 0 && self.steps.is_multiple_of(STRETCH)
    }

    /// Why the kernel agent suits, if it does.
    fn reason(&self, inputs: usize) -> Option<Reason> {
        let seen = |times| self.visits.values().filter(|&&visits| visits == times).count() as f64;
        // Chao's (1984) estimate of the states that random actions reach.
        let states = self.visits.len() as f64 + seen(1) * (seen(1) - 1.0) / (2.0 * seen(2) + 2.0);
        if self.repeats() || self.has_text || self.actions.len() > MOST_ACTIONS {
            None
        } else if self.has_floats {
            Some(Reason::Continuous)
        } else {
            // One whole number comes back under any policy that keeps it in check.
            let is_large = inputs > 1 && states * self.actions.len() as f64 > SMALL_TABLE;
            is_large.then_some(Reason::SeldomRepeats)
        }
    }
}
