//! The job: from the options of `evaluate` or `certify` to a result.

use std::path::PathBuf;

use kwik_acting::{Actions, Bounds, CertifyOptions, Delta, EvaluateOptions, Player};
use kwik_findings::refuted::{self, Assumption};
use kwik_logs::LogOptions;
use kwik_report::{OptionName, numbers, safe};
use kwik_runtime::{Context, Error, Input, JobResult, Output, Result, ensure, invalid, usage};
use kwik_table::Interner;
use kwik_task::option_names::{self as names, ACTIONS, DEPTH, IMPROVE, POLICY, REPORT};
use kwik_task::{ObjectiveOptions, in_order};
use kwik_uplift::{MOST_LEVELS, Policy, Rows, Trial};

use crate::assumptions;
use crate::given::{Arms, Given};
use crate::layout::has_one_step_a_row;
use crate::log::{Log, Reading};
use crate::result::{Candidate, Scale, TrialResult};
use crate::rule::{Described, KIND, Rule};
use crate::spellings::Spellings;
use crate::values::Values;

const USUAL_LEVELS: usize = 3;

/// What is asked of a log with one decision a row.
#[derive(Clone, Debug, Default)]
pub struct Question {
    /// The policy to judge, or `None` to find a rule.
    pub policy: Option<Given>,
    /// What to compare it with. A rule is compared with the logged policy by default.
    pub baseline: Option<Given>,
    /// What drew the actions, in place of a propensity column.
    pub logged_policy: Option<Given>,
    logs: LogOptions,
    range: Option<Bounds>,
    delta: Option<Delta>,
    minimize: bool,
    depth: Option<usize>,
    rule_file: Option<PathBuf>,
    report: Option<PathBuf>,
    lacks_improve: bool,
    /// An option that was given, and means nothing here.
    misplaced: Option<OptionName>,
}

impl Question {
    /// What `evaluate` asks.
    pub fn of_evaluate(policy: Given, options: &EvaluateOptions) -> Self {
        let baseline = match &options.baseline {
            Some(Player::Logged) => Some(Given::Logged),
            Some(Player::Table(input)) => Some(input.clone().into()),
            _ => None,
        };
        let misplaced = [
            (names::BASELINE, options.baseline.is_some() && baseline.is_none()),
            (names::EPSILON, options.epsilon.is_some()),
            (names::STEPS, options.steps.is_some()),
            (names::EPISODES, options.episodes.is_some()),
            (names::WORKERS, options.workers.is_some()),
            (names::SEED, options.seed.is_some()),
            (names::EPISODE_LIMIT, options.episode_limit.is_some()),
            (names::MARKOV, options.markov),
        ];
        Self {
            policy: Some(policy),
            baseline,
            delta: options.delta,
            report: options.report.clone(),
            ..Self::new(&options.logs, &options.objective, options.reward_range, &misplaced)
        }
    }

    /// What `certify` asks.
    pub fn of_certify(options: &CertifyOptions) -> Self {
        let (certificate, structure) = (&options.certificate, &options.structure);
        let misplaced = [
            (names::CHOOSE, options.choose.is_some()),
            (names::EPSILON, certificate.epsilon.is_some()),
            (names::DETERMINISTIC, certificate.deterministic),
            (names::VALUE_RANGE, certificate.value_range.is_some()),
            (names::STRUCTURE, structure.structure.is_some()),
            (names::PARENTS, structure.parents.is_some()),
            (names::ROLLS, structure.rolls.is_some()),
            (names::KNOWN_SUPPORT, options.known_support.is_some()),
        ];
        Self {
            baseline: options.baseline.clone().map(Given::from),
            delta: certificate.delta,
            depth: options.depth,
            rule_file: certificate.policy.clone(),
            report: certificate.report.clone(),
            lacks_improve: !options.improve,
            ..Self::new(&options.logs, &options.objective, options.reward_range, &misplaced)
        }
    }

    fn new(
        logs: &LogOptions,
        objective: &ObjectiveOptions,
        range: Option<Bounds>,
        misplaced: &[(OptionName, bool)],
    ) -> Self {
        let shared = [
            (names::START, !logs.start.list().is_empty()),
            (names::REWARDS, objective.rewards.is_some()),
            (names::AVERAGE, objective.average),
        ];
        Self {
            logged_policy: logs.logged_policy.clone().map(Given::from),
            logs: logs.clone(),
            range: range.or(objective.return_range),
            minimize: objective.minimize,
            misplaced: misplaced.iter().chain(&shared).find(|it| it.1).map(|it| it.0),
            ..Self::default()
        }
    }

    /// Whether this job should answer, and not that of `kwik-acting`: the options say so, or the
    /// `first` log has none of the columns of one with steps.
    pub fn is_about_a_trial(&self, first: Option<&Input>, context: &Context) -> bool {
        let mut policies = self.policy.iter().chain(&self.baseline).chain(&self.logged_policy);
        let Some(first) = first else { return false };
        let is_saved_rule = |given: &Given| matches!(given, Given::SavedRule(path) if path.is_file() && Rule::load(path, context).is_ok());
        let declares_nothing = self.logs.actions.is_none() && self.misplaced.is_none();
        !self.logs.features.is_empty()
            || self.logs.column.iter().any(|(role, _)| role == "person")
            || policies.any(|given| given.needs_a_trial() || is_saved_rule(given))
            || self.policy.is_none() && (self.depth.is_some() || self.baseline.is_some())
            || (!self.lacks_improve || declares_nothing)
                && has_one_step_a_row(first, &self.logs, context)
    }

    /// Judges the policy, or finds a rule. Bounds that rest on a refuted assumption are left out.
    ///
    /// # Errors
    /// If the options do not suit a trial, a log or a policy cannot be read or contradicts what is
    /// declared, or a file cannot be written.
    pub fn answer(&self, inputs: &[Input], context: &Context) -> Result<TrialResult> {
        self.check()?;
        let rule_file = Output::claim_if(POLICY, self.rule_file.as_deref(), context)?;
        rule_file.iter().try_for_each(|output| output.check_state(Some(KIND)))?;
        let report = Output::claim_if(REPORT, self.report.as_deref(), context)?;
        let result = self.judge(inputs, context)?;
        // Any copies that were left out come last.
        let (withdrawing, mended) = result.refuted.split_at(result.withdrawing);
        for finding in withdrawing {
            context.warning(format!("what assumed otherwise is withdrawn: {}", finding.evidence));
        }
        refuted::warn(mended, context);
        match (rule_file, result.rule()) {
            (Some(output), Some(rule)) => kwik_runtime::save(&output, KIND, rule)?,
            (None, _) => {}
            _ => context.note(format!("no rule was proved better, so {POLICY} is not written")),
        }
        result.write_report(report)?;
        Ok(result)
    }

    fn check(&self) -> Result<()> {
        let log = "a log with one decision a row";
        ensure!(
            !self.lacks_improve,
            usage!("with no `next_state` this is {log}; to find a rule in it, add {IMPROVE}")
        );
        if let Some(name) = self.misplaced {
            return Err(usage!("{name} does not apply to {log}"));
        }
        ensure!(self.depth <= Some(MOST_LEVELS), usage!("{DEPTH} may be from 0 to {MOST_LEVELS}"));
        let is_json =
            |it: &PathBuf| it.extension().is_some_and(|it| it.eq_ignore_ascii_case("json"));
        ensure!(
            self.rule_file.iter().all(|path| is_json(path) || path.as_os_str() == "-"),
            usage!("a rule is saved as JSON, so give {POLICY} a name that ends in .json")
        );
        Ok(())
    }

    fn judge(&self, inputs: &[Input], context: &Context) -> Result<TrialResult> {
        let delta = self.delta.unwrap_or(Delta::USUAL);
        let load = |given: &Option<Given>| match given {
            Some(Given::SavedRule(path)) => Rule::load(path, context).map(Given::Rule),
            Some(Given::Table(Input::Path(path))) if !path.exists() && path.as_os_str() != "-" => {
                Err(invalid!(
                    "there is no file `{}`; a policy may also be logged, uniform, always:ACTION, \
                 column:NAME or chance:NAME",
                    safe(&path.to_string_lossy())
                ))
            }
            _ => Ok(given.clone().unwrap_or(Given::Logged)),
        };
        let given = [load(&self.policy)?, load(&self.baseline)?, load(&self.logged_policy)?];
        let reading = Reading { options: &self.logs, policies: &given, range: self.range, context };
        let mut log = reading.read(inputs)?;
        let mut arms = self.arms(&log)?;
        let mut policy =
            |it: usize| given[it].policy((&log, &log.policies[it]), &mut arms, context);
        let (own, baseline, stated) = (policy(0)?, policy(1)?, policy(2)?);
        let scale = Scale::new(self.range, &log.rewards.cells, self.minimize)?;
        let is_weighted = self.policy.is_none() || [&own, &baseline] != [&Policy::Logged; 2];
        let (trial, features) = trial(&mut log, stated, &arms, scale)?;

        let (_busy, stop) = (context.busy("judging"), || context.check_wanted().is_err());
        let (findings, improvement) = if self.policy.is_some() {
            let baseline = self.baseline.as_ref().map(|_| &baseline);
            (trial.evaluate(&own, baseline, delta, &stop).map_err(explain)?, None)
        } else {
            let levels = self.depth.unwrap_or(USUAL_LEVELS);
            let found = trial.improve(&baseline, levels, delta, &stop).map_err(explain)?;
            let candidate = Candidate {
                rule: Rule::new(&found.tree, &features, |arm| arms.name(arm).into()),
                is_the_baseline: found.is_the_baseline,
                leaves: found.leaves,
            };
            (found.findings, Some(candidate))
        };
        let guess = trial.refutation(&log.marks, &stop).map_err(explain)?;
        let guess = guess.map(|found| assumptions::of_guess(&found, &features, &arms));
        // The logged policy's own value does not rest on the propensities.
        let guess = guess.filter(|it| is_weighted || it.assumption != Assumption::Propensities);
        let drift = assumptions::drift(trial.rows(), &log.rewards.cells, &arms);
        let mut refuted = Vec::from_iter(guess.into_iter().chain(drift));
        let (withdrawing, evaluation) = (refuted.len(), scale.evaluation(findings.evaluation));
        refuted.extend((log.copies > 0).then(|| assumptions::copies(log.copies)));
        Ok(TrialResult {
            evaluation: if withdrawing > 0 { evaluation.withdrawn() } else { evaluation },
            names: [given[0].name().filter(|_| self.policy.is_some()), given[1].name()],
            actions: arms.names.labels().map(String::from).collect(),
            offered: arms.offered,
            features: features.into_iter().map(|it| it.name).collect(),
            person: log.persons.name,
            rows: log.lines.len(),
            persons: trial.persons(),
            is_weighted,
            findings,
            improvement,
            refuted,
            withdrawing,
            scale,
            delta,
        })
    }

    /// The actions that were declared, or else those that the logs show.
    fn arms(&self, log: &Log) -> Result<Arms> {
        let offered = match &self.logs.actions {
            None => in_order(log.actions.labels().map(String::from).collect()),
            Some(Actions::Shared(list)) => list.sorted(),
            Some(_) => return Err(usage!("in a trial, {ACTIONS} is a list such as a,b")),
        };
        let mut arms = Arms {
            names: Interner::default(),
            offered: offered.len(),
            spellings: Spellings::default(),
        };
        offered.iter().try_for_each(|action| arms.number(action).map(drop))?;
        arms.spellings = Spellings::new(&offered);
        match log.actions.labels().find(|action| arms.names.get(action).is_none()).map(safe) {
            Some(action) => {
                Err(invalid!("the logs have the action `{action}`, which {ACTIONS} lacks"))
            }
            None => Ok(arms),
        }
    }
}

/// Moves the features out of `log`. `stated` is the logged policy, if one was given.
fn trial(
    log: &mut Log,
    stated: Policy,
    arms: &Arms,
    scale: Scale,
) -> Result<(Trial, Vec<Described>)> {
    let places = Vec::from_iter(log.actions.labels().filter_map(|it| arms.names.get(it)));
    let (features, described) = log.features.drain(..).map(Values::into_feature).unzip();
    let mut rows = Rows {
        features,
        actions: log.actions.cells.iter().map(|&it| places[it as usize] as u32).collect(),
        outcomes: log.rewards.cells.iter().map(|&reward| scale.outcome(reward)).collect(),
        persons: log.person_numbers(),
        logging: stated,
        offered: arms.offered,
        arms: arms.names.len(),
    };
    let (logged, even) = (&log.propensities.cells, 1.0 / arms.offered as f64);
    if rows.logging != Policy::Logged {
        for (row, &arm) in rows.actions.iter().enumerate() {
            let chance = rows.chance(&rows.logging, row, arm as usize);
            let own = logged.get(row).copied().filter(|own| !is_rounded(*own, chance));
            ensure!(
                chance >= 1e-100 && own.is_none(),
                invalid!(
                    "row {} of the logs has `{}`{}, but {} gives that the chance {}",
                    numbers::count(row as u64 + 1),
                    safe(arms.name(arm as usize)),
                    own.map_or(String::new(), |it| format!(" with the propensity {it}")),
                    names::LOGGED_POLICY,
                    numbers::number(chance)
                )
            );
        }
    } else if let Some(&first) = logged.first() {
        // 0.33 for each of three actions means a third.
        let is_even = is_rounded(first, even) && logged.iter().all(|&it| it == first);
        let chances = logged.iter().map(|&own| if is_even { even } else { own });
        rows.logging = Policy::ChanceOfLogged(chances.collect());
    }
    Ok((Trial::new(rows).map_err(explain)?, described))
}

/// Whether `written` may be `chance` to two or more places.
fn is_rounded(written: f64, chance: f64) -> bool {
    (written - chance).abs() <= (0.025 * chance).min(0.005)
}

fn explain(error: kwik_uplift::Error) -> Error {
    match error {
        kwik_uplift::Error::NoPropensities => usage!(
            "the logs do not say what chance each action had. Name a column of propensities with {} \
             or, if each action was as likely, give {}",
            names::COLUMN.set_to("propensity=NAME"),
            names::LOGGED_POLICY.set_to("uniform")
        ),
        error => invalid!("{error}"),
    }
}
