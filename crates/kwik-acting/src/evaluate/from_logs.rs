//! Evaluating from logs.

use kwik_evaluate::{Findings, Gap, Improvement, Method, Offline, ReturnRange, Subject};
use kwik_findings::EpisodeReturn;
use kwik_logs::{Declared, Logs, Prepared};
use kwik_mdp::Policy;
use kwik_replicate::Player;
use kwik_rmax::Delta;
use kwik_runtime::{Context, Input, Result, ensure, invalid, usage};
use kwik_task::FunctionPolicy;
use kwik_task::{Episodic, ObjectiveOptions};

use super::default_objective::{Failure, judge};
use super::differences::{Differences, frequencies};
use super::errors::explain;
use super::options::Plan;
use super::result::{Account, EvaluateResult, Logged, Start, Uncovered};
use crate::audit::Verdict;

const GAPS_KEPT: usize = 10;
const FAIR_SHARE: f64 = 0.98;
/// A time limit is the horizon only if a model then has no more values than this.
const MOST_VALUES: usize = 20_000_000;

/// Logs that are ready for a question.
struct Inquiry<'a> {
    logs: &'a Logs,
    prepared: &'a Prepared,
    verdict: &'a Verdict,
    objective: &'a ObjectiveOptions,
    range: ReturnRange,
    delta: Delta,
}

pub(super) fn evaluate(
    inputs: &[Input],
    plan: &Plan<'_>,
    context: &Context,
) -> Result<EvaluateResult> {
    let (options, mut tables) = (plan.options, Vec::new());
    ensure!(!inputs.is_empty(), usage!("there are no logs"));
    for player in &plan.players {
        match player {
            Player::Table(input) if FunctionPolicy::read(input, context)?.is_none() => {
                tables.push(input)
            }
            Player::Logged => {}
            _ => {
                return Err(usage!(
                    "logs can judge only a policy whose chances are known, so give {} as a table",
                    player.name()
                ));
            }
        }
    }
    let widest = options.objective.undiscounted_unless_given();
    let declared = Declared::new(&options.logs, options.reward_range, &widest, context)?;
    let logs = Logs::read(inputs, &tables, &options.logs, (declared, false), context)?;
    let prepared = logs.for_bounds(false, context)?;
    let mut given = logs.policies.iter();
    let mut policy_of = |player: &&Player| match player {
        Player::Table(_) => given.next(),
        _ => None,
    };
    let policies: Vec<_> = plan.players.iter().map(&mut policy_of).collect();
    let subject = |policy: &Option<_>| policy.map_or(Subject::Logged, Subject::Given);
    let (_busy, stop) = (context.busy("evaluating"), || context.check_wanted().is_err());
    let verdict = Verdict::new(&logs, true);
    judge(&options.objective, (episodic(&logs), &logs.labels), context, |objective| {
        let inquiry = Inquiry::new((&logs, &prepared, &verdict), objective, plan.delta, context)?;
        let offline = Offline::new(&prepared.log, inquiry.range, plan.delta).with_stop(&stop);
        let offline = match verdict.of_counts {
            Some(_) => offline.without_model(),
            None if options.markov => offline.without_weights(),
            None => offline,
        };
        let findings = offline.evaluate(subject(&policies[0]), policies.get(1).map(subject))?;
        let names = plan.players.iter().map(|it| it.name()).collect();
        Ok(inquiry.tested(inquiry.result(findings, &policies, names, None)?, options.markov))
    })
}

fn episodic(logs: &Logs) -> Episodic {
    match logs.episodic() {
        Episodic::Limited(steps)
            if steps.get().saturating_mul(logs.spec.pairs()) > MOST_VALUES && steps.get() > 1 =>
        {
            let ends = logs.files.iter().flat_map(|file| &file.rows).any(|row| row.terminal);
            if ends { Episodic::Ending } else { Episodic::Endless }
        }
        episodic => episodic,
    }
}

/// A candidate for a better policy than the logged one, and how it compares. The result speaks of
/// `delta`, of which it spends `spent`.
pub(crate) fn improve(
    (logs, verdict): (&Logs, &Verdict),
    objective: &ObjectiveOptions,
    (delta, spent): (Delta, Delta),
    context: &Context,
) -> Result<(Policy, EvaluateResult)> {
    let prepared = logs.for_bounds(true, context)?;
    judge(objective, (episodic(logs), &logs.labels), context, |judged| {
        let inquiry = Inquiry::new((logs, &prepared, verdict), judged, delta, context)?;
        let stop = || context.check_wanted().is_err();
        let offline = Offline::new(&prepared.log, inquiry.range, spent).with_stop(&stop);
        let offline = if verdict.of_counts.is_some() { offline.without_model() } else { offline };
        let Improvement { mut policy, findings, .. } = offline.improve()?;
        if policy.steps() == Some(1) && objective.horizon.is_none() {
            let states = (0..policy.states()).map(|state| policy.choices(0, state));
            policy = Policy::stochastic(states).map_err(|error| logs.labels.explain(&error))?;
        }
        let is_left_alone =
            |&state: &usize| logs.labels.actions(state) > 0 && policy.choices(0, state).len() == 0;
        let left_alone = (0..logs.labels.states()).filter(is_left_alone).count();
        let (policies, names) = ([Some(&policy), None], vec!["new".into(), "logged".into()]);
        let result = inquiry.result(findings, &policies, names, Some(left_alone))?;
        // The bound on the best policy, which goes with this result, rests on counts.
        Ok((policy, inquiry.tested(result, true)))
    })
}

impl<'a> Inquiry<'a> {
    fn new(
        (logs, prepared, verdict): (&'a Logs, &'a Prepared, &'a Verdict),
        objective: &'a ObjectiveOptions,
        delta: Delta,
        context: &Context,
    ) -> Result<Self, Failure> {
        let goal = objective.objective()?;
        let range = ReturnRange::new(goal, logs.spec.reward_range(), objective.return_range)?;
        let layers = goal.steps().unwrap_or(1) as f64;
        context.check_memory("the model", 60.0 * layers * logs.spec.pairs() as f64)?;
        Ok(Self { logs, prepared, verdict, objective, range, delta })
    }

    /// Names the refuted assumptions that `result` rests on or, if it `wanted_counts`, would have.
    fn tested(&self, mut result: EvaluateResult, wanted_counts: bool) -> EvaluateResult {
        let (verdict, Some(logged)) = (self.verdict, result.logged()) else { return result };
        let by_counts = logged.methods.contains(&Method::Counts);
        let fatal = [
            verdict.of_all.as_ref(),
            verdict.of_returns.as_ref().filter(|_| logged.methods != [Method::Counts]),
            verdict.of_starts.as_ref().filter(|_| logged.start == Start::Episodes),
        ];
        let fatal = fatal.into_iter().flatten().next();
        let values = [Some(result.evaluation.policy), result.evaluation.baseline];
        let wanted_model = wanted_counts || values.iter().flatten().any(|it| it.estimate.is_none());
        let of_counts = verdict.of_counts.as_ref().filter(|_| by_counts || wanted_model);
        let others = verdict.lost.iter().chain(&verdict.mended);
        result.refuted = fatal.into_iter().chain(of_counts).chain(others).cloned().collect();
        result.is_withdrawn = by_counts && of_counts.is_some();
        if fatal.is_some() {
            result.withdraw();
        }
        result
    }

    /// `None` is the logged policy.
    fn result(
        &self,
        mut findings: Findings,
        policies: &[Option<&Policy>],
        names: Vec<String>,
        states_left_alone: Option<usize>,
    ) -> Result<EvaluateResult> {
        let (log, labels) = (&self.prepared.log, &self.logs.labels);
        ensure!(
            self.prepared.broken == 0 || !findings.methods.contains(&Method::Counts),
            invalid!(
                "these bounds would rest on counts, which lost or repeated rows make wrong; mend the \
                 broken episodes first"
            )
        );
        let rewards = self.logs.spec.declares_rewards().then(|| log.spec().reward_range());
        let range = ReturnRange::new(self.range.objective(), rewards, self.objective.return_range);
        if rewards.is_none() {
            findings.evaluation = findings.evaluation.without_bounds();
        }
        let (visits, logged) = frequencies(log.spec(), &log.tries())?;
        let uncovered = |gap: &Gap| Uncovered {
            state: labels.state(gap.state).into(),
            action: gap.action.map(|action| labels.action(gap.state, action).into()),
            visits: gap.visits,
        };
        let gaps = findings.gaps.iter().filter(|gap| gap.state < labels.states());
        let found = [Some(findings.evaluation.policy), findings.evaluation.baseline];
        let of_logged = |index: usize| {
            policies.get(index)?.is_none().then_some(())?;
            let goal = self.range.objective();
            let steps = goal.steps().or(self.logs.episodic().limit());
            let returns = log.episode_returns(steps);
            // Where many are unfinished, the rest are no fair sample.
            let is_fair = returns.moments().count() as f64 >= FAIR_SHARE * log.episodes() as f64;
            let is_value =
                goal.gamma() == 1.0 && steps == goal.steps() && log.spec().start().is_none();
            let same = found[index]?.estimate.filter(|_| is_value && is_fair);
            let mut found = EpisodeReturn::agreeing(&returns, same, (rewards, steps), self.delta)?;
            found.approximate = found.approximate.filter(|_| is_fair);
            Some(found)
        };
        Ok(EvaluateResult {
            evaluation: findings.evaluation,
            refuted: Vec::new(),
            is_withdrawn: false,
            episode_returns: [0, 1].map(of_logged),
            range: range.map_err(|error| explain(error, labels))?,
            declared: (rewards, self.objective.return_range),
            delta: self.delta,
            names,
            steps: visits.iter().sum(),
            episodes: log.episodes() as u64,
            unfinished: (log.unfinished(&self.range) - self.prepared.broken) as u64,
            differences: policies.get(1).map(|other| {
                let [own, other] = [policies[0], *other].map(|it| it.unwrap_or(&logged));
                Differences::new(own, other, &visits, labels)
            }),
            account: Account::Logged(Logged {
                files: self.logs.inputs,
                uncovered: gaps.take(GAPS_KEPT).map(uncovered).collect(),
                methods: findings.methods,
                broken: self.prepared.broken,
                effective_episodes: findings.effective_episodes,
                converged: findings.converged,
                start: match (log.spec().start(), log.episodes()) {
                    (Some(_), _) => Start::Declared,
                    (None, 0) if self.logs.starts().is_empty() => Start::Unknown,
                    (None, _) => Start::Episodes,
                },
                has_propensities: log.has_propensities(),
                has_every_state: self.logs.has_every_state,
                may_be_markov: self.verdict.of_counts.is_none(),
                policy_changes: self.verdict.policy_changes,
                states_left_alone,
            }),
        })
    }
}
