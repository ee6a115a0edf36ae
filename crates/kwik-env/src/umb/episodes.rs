//! A question about a model, as a task whose episodes end.

use std::iter::repeat_n;
use std::mem::take;
use std::ops::Range;

use foldhash::HashMap;
use kwik_mdp::{Mdp, SparseRows};
use kwik_report::numbers;
use kwik_runtime::{Context, Located, Result, ensure, invalid};
use kwik_table::Interner;
use kwik_task::option_names::START;
use kwik_task::{Goal, Labels, Names, Task, finish};

use super::model::{INITIAL, Model};
use super::question::Question;

/// What entering a state does to an episode.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    GoesOn,
    Succeeds,
    Fails,
}

/// States keep their numbers. One in which episodes end has no actions, unless it is initial.
pub(super) fn task(
    mut model: Model,
    question: &Question,
    name: String,
    context: &Context,
) -> Result<Task> {
    let (goal, initial) = (question.goal, model.bits(INITIAL).collect::<Vec<_>>());
    let mut is_goal = vec![goal.is_some(); model.states];
    for condition in &question.reach {
        is_goal.iter_mut().zip(condition.met(&model)).for_each(|(is_goal, met)| *is_goal &= met);
    }
    let fates = fates(&model, question, &is_goal);
    if goal.is_some() && !is_goal.contains(&true) {
        context.warning(format_args!("{name}: no state has all the labels to reach"));
    }
    let (mut next_state, mut probability) =
        (take(&mut model.targets), take(&mut model.probabilities));
    let model = &model;
    let choices =
        |state: usize| if fates[state] == Fate::GoesOn { model.choices(state) } else { 0..0 };
    // Without choices, an initial state and a deadlock each get one action that stays put.
    let idles = |state: usize| {
        choices(state).is_empty() && (initial[state] || fates[state] == Fate::GoesOn)
    };
    let actions = |state: usize| choices(state).len().max(idles(state).into());
    let mut table = Mdp::builder((0..model.states).map(actions)).at(&name)?;
    let labels = match model.action_names.is_empty() {
        true => Labels::numbered(table.spec()),
        false => labels(model, choices, idles),
    };
    let explain = |error| labels.explain(&error).at(&name);

    // Rows move forward over those that are left out. Each idle state first gets room for its own.
    let room = (0..model.states).filter(|&state| idles(state)).count();
    next_state.splice(..0, repeat_n(0, room));
    probability.splice(..0, repeat_n(0.0, room));
    let mut reward = vec![0.0; next_state.len()];
    let files = question.rewards.as_ref().map(|rewards| {
        rewards.files.each_ref().map(|name| name.as_ref().map_or(&[][..], |it| model.numbers(it)))
    });
    // What is earned for a state, a choice or a branch.
    let earned = |kind: usize, place: usize| match (files, goal, kind) {
        (Some(files), ..) => files[kind].get(place).copied().unwrap_or(0.0),
        (None, Some(Goal::Steps), 0) => 1.0,
        (None, Some(Goal::Share), 0) => f64::from(is_goal[place]),
        _ => 0.0,
    };
    let (mut first, mut end) = (Vec::with_capacity(table.spec().pairs() + 1), 0);
    for (state, &fate) in fates.iter().enumerate() {
        let of_state = if fate == Fate::GoesOn { earned(0, state) } else { 0.0 };
        if idles(state) {
            first.push(end as u32);
            (next_state[end], probability[end], reward[end]) = (state as u32, 1.0, of_state);
            end += 1;
        }
        for choice in choices(state) {
            first.push(end as u32);
            let of_choice = of_state + earned(1, choice);
            for branch in model.branches(choice) {
                let (next, chance) = (next_state[room + branch], probability[room + branch]);
                if chance == 0.0 {
                    continue;
                }
                (next_state[end], probability[end]) = (next, chance);
                if goal != Some(Goal::Chance) {
                    // Adding zero turns -0 into 0.
                    reward[end] = of_choice + earned(2, branch) + 0.0;
                }
                end += 1;
            }
        }
    }
    first.push(end as u32);
    next_state.truncate(end);
    probability.truncate(end);
    reward.truncate(end);
    if goal == Some(Goal::Chance) {
        let rewards = reward.iter_mut().zip(&next_state);
        rewards.filter(|it| is_goal[*it.1 as usize]).for_each(|(reward, _)| *reward = 1.0);
    }
    let is_terminal = fates.iter().map(|&fate| fate != Fate::GoesOn).collect();
    let rows = SparseRows { first, next_state, probability, reward, is_terminal };

    let starts: Vec<_> = (0..model.states).filter(|&state| initial[state]).collect();
    ensure!(!starts.is_empty(), invalid!("{name} has no initial state"));
    if starts.len() > 1 && !question.picks_start {
        let count = numbers::count(starts.len() as u64);
        context.note(format_args!(
            "{name} has {count} initial states, taken as equally likely unless {START} names others"
        ));
    }
    table.start(starts.into_iter().map(|state| (state, 1.0))).map_err(explain)?;
    let mdp = finish(table, Some(rows), &labels, &name, context)?;
    Ok(Task { goal, ..Task::labelled(name, mdp, labels) })
}

/// A state that is both a goal and to be avoided counts as reached, as in "not avoid until reach".
fn fates(model: &Model, question: &Question, is_goal: &[bool]) -> Vec<Fate> {
    let (goal, mut failed) = (question.goal, vec![false; model.states]);
    for condition in &question.avoid {
        failed.iter_mut().zip(condition.met(model)).for_each(|(failed, met)| *failed |= met);
    }
    // Ending where nothing can change leaves the chance as it is, and frees a learner.
    let is_stuck = |state| {
        model
            .choices(state)
            .flat_map(|choice| model.branches(choice))
            .all(|b| model.targets[b] as usize == state)
    };
    let fate = |state: usize| match is_goal[state] {
        true if goal == Some(Goal::Share) => Fate::GoesOn,
        true => Fate::Succeeds,
        false if failed[state] || (goal == Some(Goal::Chance) && is_stuck(state)) => Fate::Fails,
        false => Fate::GoesOn,
    };
    (0..model.states).map(fate).collect()
}

/// An action goes by its name if that tells it from the state's others, and else by its place
/// among them, as in `2` or `send#2`.
fn labels(
    model: &Model,
    choices: impl Fn(usize) -> Range<usize>,
    idles: impl Fn(usize) -> bool,
) -> Labels {
    // Actions that share a name become one. The first has no name.
    let mut given = Interner::default();
    given.intern("");
    let named: Vec<usize> = model.action_names.iter().map(|name| given.intern(name)).collect();
    let given: Vec<&str> = given.labels().collect();
    let is_word = |name: &&str| {
        name.starts_with(|c: char| c.is_alphabetic() || c == '_') && !name.contains('#')
    };
    let is_word: Vec<bool> = given.iter().map(is_word).collect();

    let (mut names, mut uses) = (Interner::default(), vec![0_u32; given.len()]);
    let mut numbers: HashMap<(usize, usize), u32> = HashMap::default();
    let (mut own, mut pairs) = (Vec::new(), Vec::new());
    for state in 0..model.states {
        own.extend(choices(state).map(|it| named.get(model.action(it)).copied().unwrap_or(0)));
        own.extend(idles(state).then_some(0));
        own.iter().for_each(|&name| uses[name] += 1);
        for (place, &name) in own.iter().enumerate() {
            let is_clear = is_word[name] && uses[name] == 1;
            let label = || match given[name] {
                name if is_clear => name.into(),
                "" => place.to_string(),
                name => format!("{name}#{place}"),
            };
            let number = numbers.entry((name, if is_clear { usize::MAX } else { place }));
            pairs.push((state as u32, *number.or_insert_with(|| names.intern(&label()) as u32)));
        }
        own.drain(..).for_each(|name| uses[name] = 0);
    }
    Labels::with_pairs(Names::numbered(model.states), Names::Listed(names), pairs.into_iter())
}
