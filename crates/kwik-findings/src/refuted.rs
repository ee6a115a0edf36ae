//! An assumption that the data refutes: the evidence in the user's terms, and what would mend it.

use kwik_refute::{Context, Event, Group, Refutation, Value};
use kwik_report::{IntervalPlot, Page, Summary, numbers, safe};
use kwik_task::Labels;
use kwik_task::option_names::START;
use serde::Serialize;

/// The most values of a context that a sentence names, and about the most rows of a chart.
const VALUES_NAMED: usize = 3;
const ROWS_DRAWN: u64 = 12;
/// The unit of tests that are shown a return or a start in place of each step.
const EPISODE: &str = "episode";

/// What a bound may rest on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the sentence that tells of each says what it is")]
pub enum Assumption {
    Markov,
    Stationary,
    Independent,
    NoHiddenCause,
    Propensities,
    Transitions,
    CountedOnce,
    Complete,
    Unfiltered,
    Structure,
    Range,
    Seeded,
    Planned,
    Settled,
    Finished,
}

/// An assumption that the data refutes.
#[derive(Clone, Debug, Serialize)]
pub struct Refuted {
    /// Which one.
    pub assumption: Assumption,
    /// A clause, with no capital and no full stop.
    pub evidence: String,
    /// A sentence.
    pub remedy: String,
    #[serde(skip)]
    chart: Option<EvidenceChart>,
}

/// How often something happened, in groups where it should be as common.
#[derive(Clone, Debug)]
struct EvidenceChart {
    title: String,
    /// What happened, such as "the episode ended".
    event: String,
    /// A group's name, its hits and its tries.
    groups: Vec<(String, u64, u64)>,
}

impl Refuted {
    /// A finding with no chart.
    pub fn new(assumption: Assumption, evidence: String, remedy: String) -> Self {
        Self { assumption, evidence, remedy, chart: None }
    }

    /// A dependence among transitions. `unit` is what the tests were shown, "step" or "row".
    pub fn of_steps(found: &Refutation, labels: &Labels, unit: &str) -> Self {
        let (state, action) = (labels.state(found.state), labels.action(found.state, found.action));
        let place = format!("in state `{}` with action `{}`", safe(&state), safe(&action));
        let subject = match found.event {
            Event::Ends => "the chance of ending",
            Event::RewardAbove(_) | Event::RewardBelow(_) => "the reward",
            Event::LeadsTo(_) | Event::LeadsAbove(_) => "the next state",
        };
        let teller = Teller { found, labels: Some(labels), unit };
        let others = match found.pairs.saturating_sub(1) {
            0 => String::new(),
            1 => "; 1 other pair shows it too".into(),
            others => format!("; {} other pairs show it too", numbers::count(others as u64)),
        };
        let claim = format!("{place}, {subject} depends on {}", teller.cause());
        teller.refuted(&claim, "tries", &others)
    }

    /// Drift or dependence among the returns of episodes that should be alike.
    pub fn of_returns(found: &Refutation) -> Self {
        let teller = Teller { found, labels: None, unit: EPISODE };
        if found.context.assumption() == kwik_refute::Assumption::Markov {
            let claim = "what one policy earns depends on what it earned in the episodes before";
            return Self {
                assumption: Assumption::Independent,
                ..teller.refuted(claim, "episodes", "")
            };
        }
        let claim = "what one policy earns changes from earlier episodes to later ones";
        teller.refuted(claim, "episodes", "")
    }

    /// Drift in the rewards that follow `action`, in a log with one step a row.
    pub fn of_rows(found: &Refutation, action: &str, unit: &str) -> Self {
        let claim = format!("what `{}` earns changes along the log", safe(action));
        let remedy = "To mend it, use a stretch of time in which nothing changes. If the rows are \
                      sorted by something other than time, list that as a feature.";
        let teller = Teller { found, labels: None, unit };
        Self { remedy: remedy.into(), ..teller.refuted(&claim, "rows", "") }
    }

    /// Drift or dependence among the episodes of a given policy.
    pub fn of_played_returns(found: &Refutation) -> Self {
        let remedy = "To mend it, have each reset clear whatever the environment or the policy \
                      keeps from earlier episodes.";
        Self { remedy: remedy.into(), ..Self::of_returns(found) }
    }

    /// Drift in where episodes begin.
    pub fn of_starts(found: &Refutation, labels: &Labels) -> Self {
        let teller = Teller { found, labels: Some(labels), unit: EPISODE };
        let remedy =
            format!("To mend it, use a stretch of time in which they do not, or give {START}.");
        let claim = "the starts change from earlier episodes to later ones";
        Self { remedy, ..teller.refuted(claim, "episodes", "") }
    }

    /// The finding and its remedy, as a paragraph.
    fn told(&self) -> String {
        let assumed = match self.assumption {
            Assumption::Markov => "The state is not Markov",
            Assumption::Stationary => "The chances change over time",
            Assumption::Independent => "The episodes are not independent",
            Assumption::NoHiddenCause => "The actions had a hidden cause",
            Assumption::Propensities => "The propensities are not true",
            Assumption::Transitions => "Some rows are not transitions",
            Assumption::CountedOnce => "Rows are repeated",
            Assumption::Complete => "Rows are lost or in conflict",
            Assumption::Unfiltered => "Long episodes seem to have been dropped",
            Assumption::Structure => "The structure does not fit",
            _ => "The data refutes an assumption",
        };
        format!("{assumed}: {}. {}", self.evidence, self.remedy)
    }
}

/// Adds each finding to a summary.
pub fn summarise(refuted: &[Refuted], summary: &mut Summary) {
    for finding in refuted {
        summary.paragraph(finding.told()).gap();
    }
}

/// Adds each finding to a page, with a chart of its evidence.
pub fn describe(refuted: &[Refuted], page: &mut Page) {
    // A chart has no markup for names.
    let plain = |text: &str| text.replace('`', "");
    if !refuted.is_empty() {
        page.section("What the data refutes");
    }
    for finding in refuted {
        page.paragraph(finding.told());
        let Some(EvidenceChart { title, event, groups }) = &finding.chart else { continue };
        let mut plot = IntervalPlot::new(format!("% of times that {}", plain(event)));
        for (name, hits, tries) in groups {
            // Agresti and Coull's interval.
            let (share, padded) = (*hits as f64 / *tries as f64, (*tries + 4) as f64);
            let centre = (*hits + 2) as f64 / padded;
            let margin = 2.0 * (centre * (1.0 - centre) / padded).sqrt();
            let [share, lower, upper] =
                [share, centre - margin, centre + margin].map(|it| 100.0 * it.clamp(0.0, 1.0));
            plot.add(&plain(name), "", share, lower, upper);
        }
        let caption = "If the assumption held, the dots would line up. The bars are approximate \
                       95% intervals.";
        page.chart(plain(title), caption, &plot);
    }
}

/// Tells of each finding, for those who read only the figures.
pub fn warn<'a>(refuted: impl IntoIterator<Item = &'a Refuted>, context: &kwik_runtime::Context) {
    for Refuted { assumption, evidence, .. } in refuted {
        match assumption {
            Assumption::CountedOnce | Assumption::Transitions => {
                context.note(format!("{evidence}; those are left out"))
            }
            _ => context.warning(format!("what assumed otherwise is withdrawn: {evidence}")),
        }
    }
}

/// Puts the groups of a refutation into words.
struct Teller<'a> {
    found: &'a Refutation,
    labels: Option<&'a Labels>,
    unit: &'a str,
}

impl Teller<'_> {
    fn refuted(&self, claim: &str, tries: &str, rest: &str) -> Refuted {
        let [high, low] = [true, false].map(|is_high| {
            let (hits, all) = self.found.side(is_high);
            let share = numbers::significant(100.0 * hits as f64 / all as f64, 2);
            format!("{share}% of {} {tries} {}", numbers::count(all), self.side(is_high))
        });
        let assumption = match self.found.context.assumption() {
            kwik_refute::Assumption::Markov => Assumption::Markov,
            kwik_refute::Assumption::Stationary => Assumption::Stationary,
            kwik_refute::Assumption::NoHiddenCause => Assumption::NoHiddenCause,
        };
        let event = self.event();
        let evidence = format!("{claim} ({event} in {high}, and in {low}){rest}");
        let title = claim[..1].to_uppercase() + &claim[1..];
        let chart = Some(EvidenceChart { title, event, groups: self.rows() });
        Refuted { assumption, evidence, remedy: self.remedy(), chart }
    }

    fn event(&self) -> String {
        let (earning, arrival) =
            if self.unit == EPISODE { ("return", "began in") } else { ("reward", "led to") };
        match self.found.event {
            Event::Ends => "the episode ended".into(),
            Event::RewardAbove(it) => format!("the {earning} was above {}", numbers::number(it)),
            Event::RewardBelow(it) => format!("the {earning} was below {}", numbers::number(it)),
            Event::LeadsTo(it) => format!("it {arrival} `{}`", self.state(it)),
            Event::LeadsAbove(it) => {
                format!("it {arrival} a state listed after `{}`", self.state(it))
            }
        }
    }

    fn state(&self, state: usize) -> String {
        self.labels.map_or("?".into(), |it| safe(&it.state(state)).into())
    }

    fn cause(&self) -> String {
        match self.found.context {
            Context::Action(1) => "the action one step before".into(),
            Context::Action(lag) => {
                format!("the action {} steps before", ["two", "three", "four"][lag.clamp(2, 4) - 2])
            }
            Context::PreviousPair => "the state and action one step before".into(),
            Context::FirstAction => "the episode's first action".into(),
            Context::FirstState => "where the episode began".into(),
            Context::PreviousReward => "the reward one step before".into(),
            Context::RewardStreak => "how the episode's earlier rewards fell".into(),
            Context::MoveStreak => "how the episode's earlier moves fell".into(),
            Context::Step => "the step of the episode".into(),
            Context::Time => "when it was tried".into(),
            Context::Propensity => "the propensity".into(),
        }
    }

    fn remedy(&self) -> String {
        match self.found.context {
            Context::Step if self.found.event == Event::Ends => {
                "If that is a time limit, report it as a truncation and not as an ending, and give \
                 it as the horizon. Otherwise add the step to the state."
                    .into()
            }
            Context::Step => "To mend it, add the step to the state.".into(),
            Context::Time => "To mend it, use a stretch of time in which nothing changes, or add \
                              what changes to the state."
                .into(),
            Context::Propensity => {
                "To mend it, add to the state whatever the actions were chosen on.".into()
            }
            Context::RewardStreak | Context::MoveStreak | Context::PreviousReward => {
                "Something hidden lasts from step to step. To mend it, add that to the state."
                    .into()
            }
            _ => "To mend it, add that to the state, or whatever carries its effect.".into(),
        }
    }

    /// The values on one side of the split, such as "after `wait`" or "at steps 0 to 18".
    fn side(&self, is_high: bool) -> String {
        let own = |group: &Group| group.is_high == is_high;
        let runs: Vec<&[Group]> = match self.found.context.is_ordered() {
            true => self.found.groups.chunk_by(|a, b| a.is_high == b.is_high).collect(),
            false => self.found.groups.chunks(1).collect(),
        };
        let mut runs: Vec<_> = runs.into_iter().filter(|run| run.iter().all(own)).collect();
        if runs.len() > VALUES_NAMED {
            runs.sort_by_key(|run| std::cmp::Reverse(run.iter().map(|it| it.tries).sum::<u64>()));
        }
        let mut names: Vec<_> = runs.iter().take(VALUES_NAMED).map(|run| self.name(run)).collect();
        names.dedup();
        let more = if runs.len() > VALUES_NAMED { " and the like" } else { "" };
        format!("{} {}{more}", self.preposition(), names.join(" or "))
    }

    fn preposition(&self) -> &'static str {
        match self.found.context {
            Context::Step | Context::Time | Context::Propensity => "at",
            _ => "after",
        }
    }

    /// What the context was in some neighbouring groups.
    fn name(&self, run: &[Group]) -> String {
        let [first, last] = [&run[0], &run[run.len() - 1]].map(|group| self.found.value(group));
        match (first, last) {
            (Value::Steps(first, _), Value::Steps(_, last)) => {
                let (unit, last) = match self.found.context {
                    Context::Time => (self.unit, last.min(self.found.steps.saturating_sub(1))),
                    _ => ("step", last),
                };
                match first == last {
                    true => format!("{unit} {}", numbers::count(first)),
                    false => {
                        format!("{unit}s {} to {}", numbers::count(first), numbers::count(last))
                    }
                }
            }
            (Value::Chances(least, _), Value::Chances(_, most)) => {
                let [least, most] = [least, most].map(|chance| numbers::significant(chance, 2));
                format!("propensities of {least} to {most}")
            }
            (Value::Surprise(least), Value::Surprise(most)) => {
                let names = match self.found.context {
                    Context::MoveStreak => ["unusual moves", "a mix of moves", "usual moves"],
                    _ => ["lower rewards", "middling rewards", "higher rewards"],
                };
                names[((least + most).signum() + 1) as usize].into()
            }
            (Value::Pair(from, action), _) => {
                let action = self.labels.map_or("?".into(), |it| it.action(from, action));
                match self.found.context {
                    Context::PreviousPair => {
                        format!("`{}` in `{}`", safe(&action), self.state(from))
                    }
                    _ => format!("`{}`", safe(&action)),
                }
            }
            (Value::State(start), _) => format!("a start in `{}`", self.state(start)),
            _ => String::new(),
        }
    }

    /// The groups for a chart. Neighbours on one side are joined until they are large enough to read.
    fn rows(&self) -> Vec<(String, u64, u64)> {
        let groups = &self.found.groups;
        let enough = groups.iter().map(|group| group.tries).sum::<u64>() / ROWS_DRAWN;
        let (mut rows, mut first) = (Vec::<(String, u64, u64)>::new(), 0);
        for last in 0..groups.len() {
            let run = &groups[first..=last];
            let (hits, tries) =
                run.iter().fold((0, 0), |sum, it| (sum.0 + it.hits, sum.1 + it.tries));
            let is_last = groups.get(last + 1).is_none_or(|next| next.is_high != run[0].is_high);
            if !self.found.context.is_ordered() || tries >= enough || is_last {
                let name = format!("{} {}", self.preposition(), self.name(run));
                match rows.iter_mut().find(|row| row.0 == name) {
                    Some(row) => (row.1, row.2) = (row.1 + hits, row.2 + tries),
                    None => rows.push((name, hits, tries)),
                }
                first = last + 1;
            }
        }
        rows
    }
}
