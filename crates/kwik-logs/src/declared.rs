//! What the user declares about the environment behind the logs.

use kwik_mdp::{Bounds, Spec};
use kwik_report::{OptionName, safe};
use kwik_runtime::{Context, Input, Located, Result, ensure, invalid};
use kwik_table::{Interner, Name, label_key, label_order, limits};
use kwik_task::option_names::{ACTIONS, REWARD_RANGE, START, STATES};
use kwik_task::{
    Choices, KnownRewards, LabelList, Labels, ObjectiveOptions, Places, in_order, model_memory,
    plain_number, start_weights,
};

use super::numbering::Numbering;
use super::options::{Actions, LogOptions};

/// Checks the labels and rewards of a log against the declaration, and numbers them.
pub struct Declared {
    /// The states met so far, in that order.
    states: Interner,
    actions: ActionSets,
    rewards: Option<Bounds>,
    /// The option that lists the actions.
    lister: OptionName,
    /// Rewards that take the place of the logs' own.
    pub known_rewards: Option<KnownRewards>,
    /// Whether it matters which state an episode ends in, as it does to a structure.
    pub names_endings: bool,
    /// Whether the declared ranges let a state be worth 0, as an ending is.
    pub allows_zero: bool,
}

impl Declared {
    /// What the options declare.
    ///
    /// # Errors
    /// If they give too many states, or a file of theirs cannot be read.
    pub fn new(
        options: &LogOptions,
        reward_range: Option<Bounds>,
        objective: &ObjectiveOptions,
        context: &Context,
    ) -> Result<Self> {
        let known = objective.rewards.as_ref().map(|input| KnownRewards::read(input, context));
        let known_rewards = known.transpose()?;
        let rewards = match (reward_range, &known_rewards, objective.return_range) {
            (None, Some(known), _) => Some(known.range()?),
            (None, None, Some(returns)) => Some(objective.objective()?.rewards_within(returns)?),
            (range, ..) => range,
        };
        let mut states = Interner::default();
        let actions = ActionSets::new(options, &mut states, context)?;
        let allows_zero =
            [rewards, objective.return_range].iter().flatten().all(|it| it.contains(0.0));
        let declared = Self {
            states,
            actions,
            rewards,
            lister: ACTIONS,
            known_rewards,
            names_endings: false,
            allows_zero,
        };
        declared.check_memory(context).map(|()| declared)
    }

    /// The states of a structure, each with its list of actions. Rewards are checked later, each with
    /// its outcome.
    ///
    /// # Errors
    /// If the widest range of rewards cannot be held.
    pub fn of_structure(
        (states, lists): (Interner, Vec<Vec<String>>),
        lister: OptionName,
    ) -> Result<Self> {
        let actions = ActionSets::Listed(lists.into_iter().map(in_order).collect());
        let rewards = Some(Bounds::new(f64::MIN / 4.0, f64::MAX / 4.0)?);
        Ok(Self {
            states,
            actions,
            rewards,
            lister,
            known_rewards: None,
            names_endings: true,
            allows_zero: true,
        })
    }

    fn check_memory(&self, context: &Context) -> Result<()> {
        let (states, pairs) = self.actions.size(self.states.len());
        context.check_memory("the model", model_memory(states, pairs, 0))
    }

    pub(super) fn has_every_state(&self) -> bool {
        self.actions.has_every_state()
    }

    /// Reads a policy, whose states and actions then count as met.
    pub(super) fn read_policy(&mut self, input: &Input, context: &Context) -> Result<Choices> {
        let places = Places::read(input, || self.states.clone().sorted().0, context)?;
        Choices::read(input, context, |state, action| {
            let state = self.state(places.state(state), false)?;
            let action = &*places.action(action, || self.actions.of(state as usize).to_vec());
            if action.is_empty() || !self.actions.can_act(state as usize) {
                return Ok(None);
            }
            Ok(Some((state as usize, self.action(state, action)? as usize)))
        })
    }

    /// The number of a state, in which the episode `goes_on` or ends.
    #[inline]
    pub(super) fn state(&mut self, label: &str, goes_on: bool) -> Result<u32> {
        let number = self.states.get(label).map_or_else(|| self.add_state(label), Ok)?;
        ensure!(
            !goes_on || self.actions.can_act(number),
            invalid!("the {} file does not list the state `{}`", self.lister, safe(label))
        );
        Ok(number as u32)
    }

    fn add_state(&mut self, label: &str) -> Result<usize> {
        let number = self.states.len();
        if let ActionSets::Shared { states: Some(states), .. } = self.actions {
            ensure!(
                number < states,
                invalid!(
                    "with `{}` there are more states than the {states} that {STATES} declares",
                    safe(label)
                )
            );
        }
        limits::STATES.check(number as u64 + 1)?;
        Ok(self.states.intern(label))
    }

    #[inline]
    pub(super) fn action(&mut self, state: u32, label: &str) -> Result<u32> {
        let found = self.actions.find(state as usize, label).or_else(|| self.actions.add(label));
        found.map(|index| index as u32).ok_or_else(|| {
            invalid!(
                "state `{}` has no action `{}`; {} gives it {}{}",
                safe(self.states.label(state as usize).unwrap_or_default()),
                safe(label),
                self.lister,
                safe(&self.actions.of(state as usize).join(",")),
                if self.lister == ACTIONS {
                    " (it takes their names, not their number)"
                } else {
                    ""
                },
            )
        })
    }

    pub(super) fn reward(&self, reward: f64) -> Result<f64> {
        if let Some(range) = self.rewards.filter(|it| !it.contains(reward)) {
            let range = REWARD_RANGE.set_to(format!("{},{}", range.lower(), range.upper()));
            return Err(invalid!("the reward {reward} is outside {range}"));
        }
        Ok(reward + 0.0)
    }

    pub(super) fn known_reward(&self, state: &str, action: &str) -> Result<f64> {
        self.reward(self.known_rewards.as_ref().map_or(0.0, |known| known.of(state, action)))
    }

    /// The declaration, the labels in their canonical order, and each number's place in it.
    pub(super) fn finish(
        mut self,
        start: &LabelList,
        context: &Context,
    ) -> Result<(Spec, Labels, Numbering)> {
        let met = self.states.len();
        let (mut starts, mut unseen) = (Vec::new(), Vec::new());
        for (label, weight) in start_weights(start, context)? {
            let number = self.state(&label, true).at(START)? as usize;
            unseen.extend((number >= met).then_some(label));
            starts.push((number, weight));
        }
        if let Some((first, others)) = unseen.split_first() {
            let more = if others.is_empty() {
                String::new()
            } else {
                format!(", nor are {} more", others.len())
            };
            context.warning(format!("the start `{}` is in no log{more}", safe(first)));
        }
        self.name_unseen_states()?;
        self.check_memory(context)?;

        let (states, order) = self.states.sorted_by_key(|label| {
            // Tuples go by their numbers, so that (2, 0) comes before (10, 0).
            let parts = label.strip_prefix('(').into_iter().flat_map(|it| it.split([',', ')']));
            let parts: Vec<_> = parts.map(|part| label_key(part.trim()).0).collect();
            (label_key(label).0, parts, label.to_owned())
        });
        let (mut action_order, rewards) =
            (Vec::new(), self.rewards.map_or(Bounds::new(0.0, 0.0), Ok)?);
        let (mut spec, labels) = match &self.actions {
            ActionSets::Shared { numbers, states: count, .. } => {
                let actions;
                (actions, action_order) = numbers.clone().sorted();
                let sizes = std::iter::repeat_n(actions.len(), count.unwrap_or(order.len()));
                (Spec::new(sizes, rewards)?, Labels::shared(states, actions))
            }
            ActionSets::Listed(_) => {
                let mut actions = vec![Vec::new(); order.len()];
                for (number, &place) in order.iter().enumerate() {
                    actions[place] = self.actions.of(number).to_vec();
                }
                (
                    Spec::new(actions.iter().map(Vec::len), rewards)?,
                    Labels::per_state(states, actions),
                )
            }
        };
        if self.rewards.is_none() {
            spec = spec.without_reward_range();
        }
        if !starts.is_empty() {
            spec = spec
                .with_start(starts.into_iter().map(|(number, weight)| (order[number], weight)))?;
        }
        Ok((spec, labels, Numbering { states: order, actions: action_order }))
    }

    /// Where states are plainly numbered from 0, those missing from the logs have names too.
    fn name_unseen_states(&mut self) -> Result<()> {
        let ActionSets::Shared { states: Some(states), .. } = self.actions else { return Ok(()) };
        let is_number = |label: &str| plain_number(label).is_some_and(|n| n < states);
        if self.states.get("0").is_some() && self.states.labels().all(is_number) {
            (0..states).try_for_each(|number| self.state(&number.to_string(), false).map(drop))?;
        }
        Ok(())
    }
}

/// Actions are sorted, so that the order they are typed in decides no tie.
enum ActionSets {
    Shared {
        actions: Vec<String>,
        numbers: Interner,
        /// `None` if there may be any number.
        states: Option<usize>,
        /// None were declared, so they are those met so far, in that order.
        is_open: bool,
    },
    /// For each state of the file. Any other state can only end an episode.
    Listed(Vec<Vec<String>>),
}

impl ActionSets {
    /// Also numbers the states that a file of pairs names.
    fn new(options: &LogOptions, states: &mut Interner, context: &Context) -> Result<Self> {
        let actions = match &options.actions {
            Some(Actions::Pairs(input)) => {
                let listed = read_pairs(input, states, context)?;
                if let Some(count) = options.states.filter(|&count| count != states.len()) {
                    return Err(invalid!(
                        "{STATES} is {count}, but {input} lists {}; the file must list every state \
                         that has actions, and then needs no {STATES}",
                        states.len()
                    ));
                }
                return Ok(Self::Listed(listed));
            }
            Some(Actions::Shared(list)) => list.sorted(),
            None => Vec::new(),
        };
        let (states, is_open) = (options.states, actions.is_empty());
        limits::STATES.check(states.unwrap_or(0) as u64)?;
        let mut numbers = Interner::default();
        actions.iter().for_each(|action| _ = numbers.intern(action));
        Ok(Self::Shared { actions, numbers, states, is_open })
    }

    /// The numbers of states and of state-action pairs, where `met` states stand for any number.
    fn size(&self, met: usize) -> (usize, usize) {
        match self {
            Self::Shared { actions, states, .. } => {
                let states = states.unwrap_or(met);
                (states, states.saturating_mul(actions.len()))
            }
            Self::Listed(listed) => (listed.len(), listed.iter().map(Vec::len).sum()),
        }
    }

    fn has_every_state(&self) -> bool {
        !matches!(self, Self::Shared { states: None, .. })
    }

    fn can_act(&self, state: usize) -> bool {
        matches!(self, Self::Shared { .. }) || !self.of(state).is_empty()
    }

    /// Takes on another action, if none were declared.
    fn add(&mut self, label: &str) -> Option<usize> {
        let Self::Shared { actions, numbers, is_open: true, .. } = self else { return None };
        actions.push(label.into());
        Some(numbers.intern(label))
    }

    fn of(&self, state: usize) -> &[String] {
        match self {
            Self::Shared { actions, .. } => actions,
            Self::Listed(listed) => listed.get(state).map_or(&[], Vec::as_slice),
        }
    }

    /// The index of `label` among the actions of `state`.
    #[inline]
    fn find(&self, state: usize, label: &str) -> Option<usize> {
        match (self, self.of(state)) {
            (Self::Shared { numbers, .. }, _) => numbers.get(label),
            // Comparing labels in order means parsing them, which pays only among many.
            (_, few) if few.len() <= 16 => few.iter().position(|other| other == label),
            (_, many) => many.binary_search_by(|other| label_order(other, label)).ok(),
        }
    }
}

fn read_pairs(input: &Input, states: &mut Interner, context: &Context) -> Result<Vec<Vec<String>>> {
    let mut table = input.open(&[Name::required("state"), Name::required("action")], context)?;
    let (state, action) = (table.column("state")?, table.column("action")?);
    let mut listed: Vec<Vec<String>> = Vec::new();
    while let Some(row) = table.next_row()? {
        let number = states.intern(&row.label(state)?);
        limits::STATES.check(states.len() as u64)?;
        listed.resize_with(states.len(), Vec::new);
        listed[number].push(row.label(action)?.into());
    }
    ensure!(!listed.is_empty(), invalid!("{} lists no states", table.file()));
    Ok(listed.into_iter().map(in_order).collect())
}
