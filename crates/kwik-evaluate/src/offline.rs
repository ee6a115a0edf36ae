//! Evaluating a policy from a log.

use kwik_certify::ValueEstimate;
use kwik_core::Delta;
use kwik_mdp::Policy;

use crate::cross_validation::five_folds;
use crate::doubly_robust::DoublyRobust;
use crate::error::Error;
use crate::importance_sampling::Term;
use crate::log::Log;
use crate::model::Model;
use crate::partition::{BLOCKS, Part, Partition};
use crate::plug_in::{Gap, PlugIn};
use crate::range::ReturnRange;
use crate::result::{Assessment, Evaluation};
use crate::returns::Returns;
use crate::weighted_bounds::{Split, WeightedBounds};
use crate::{count_bounds, propensities};

/// The blocks that tune a bet on a given policy, in a log of at least `EPISODES_TO_TUNE` episodes.
const TUNING_BLOCKS: u8 = 4;
const EPISODES_TO_TUNE: usize = 200;
/// With fewer effective episodes than this, and than this share of all, a model that has seen
/// enough estimates better than the weights.
const EPISODES_TO_ESTIMATE: (f64, f64) = (100.0, 0.2);
/// A log with more episodes than this is cross-fitted in halves, which is quicker.
const EPISODES_TO_HALVE: usize = 100_000;

/// The policy to evaluate.
#[derive(Clone, Copy, Debug)]
pub enum Subject<'a> {
    /// Whatever wrote the log.
    Logged,
    /// A policy chosen without seeing the log. Where it says nothing, the bounds allow for anything.
    Given(&'a Policy),
}

impl<'a> Subject<'a> {
    fn policy(self) -> Option<&'a Policy> {
        if let Self::Given(policy) = self { Some(policy) } else { None }
    }
}

/// What a bound from a log rests on. Each needs rewards and returns to stay in range, and no row to
/// be kept or dropped for its outcome or for anything later.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Method {
    /// The returns of independent episodes of one policy. It holds however the log grows.
    Returns,
    /// Independent episodes, weighted by their true propensities. It holds for one look at the log.
    Weights,
    /// Transitions of a Markov state, with actions chosen on nothing hidden. It holds however the log
    /// grows, unless some rows lack their next state: then it holds for one look.
    Counts,
}

/// What a log shows of a policy.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Findings {
    /// The bounds and the estimates.
    pub evaluation: Evaluation,
    /// The method behind the policy's bounds, and then that behind the baseline's if it differs.
    pub methods: Vec<Method>,
    /// Where the policy leaves what the log covers, the most visited first.
    pub gaps: Vec<Gap>,
    /// With weights: how many episodes of the policy itself the log is worth.
    pub effective_episodes: Option<f64>,
    /// False if the policy's value in the model did not settle, so that the model estimates nothing.
    pub converged: bool,
}

/// A question to put to a log. The [crate's first example](crate) shows it in use.
#[derive(Clone, Copy)]
pub struct Offline<'a> {
    pub(crate) log: &'a Log,
    pub(crate) range: ReturnRange,
    pub(crate) delta: f64,
    uses_weights: bool,
    is_markov: bool,
    pub(crate) stop: &'a (dyn Fn() -> bool + Sync),
}

impl<'a> Offline<'a> {
    /// The logged policy is judged by its returns if the log has episodes, and another by weights
    /// if it also has propensities. Otherwise counts are used.
    pub fn new(log: &'a Log, range: ReturnRange, delta: Delta) -> Self {
        Self {
            log,
            range,
            delta: delta.get(),
            uses_weights: log.has_propensities(),
            is_markov: true,
            stop: &|| false,
        }
    }

    /// Uses counts even if there are propensities. They are narrower for long episodes.
    #[must_use]
    pub fn without_weights(self) -> Self {
        Self { uses_weights: false, ..self }
    }

    /// For a state that is not Markov. Counts then bound nothing, and no estimate rests on a model.
    #[must_use]
    pub fn without_model(self) -> Self {
        Self { is_markov: false, ..self }
    }

    /// Planning ends with [`Error::Interrupted`] once `stop` says so.
    #[must_use]
    pub fn with_stop(self, stop: &'a (dyn Fn() -> bool + Sync)) -> Self {
        Self { stop, ..self }
    }

    fn method(&self, subject: Subject<'_>) -> Method {
        // Episodes begin where they begin, so they say nothing of a declared start.
        let has_episodes = self.log.episodes() > 0 && self.log.spec().start().is_none();
        match subject {
            Subject::Logged if has_episodes => Method::Returns,
            Subject::Given(_) if has_episodes && self.uses_weights => Method::Weights,
            _ => Method::Counts,
        }
    }

    pub(crate) fn weighs(&self) -> bool {
        self.uses_weights && self.log.spec().start().is_none()
    }

    /// What `policy` is worth and, with a `baseline`, by how much it is better.
    ///
    /// # Errors
    /// The log is empty or contradicts the return range, a policy has an undeclared action, the
    /// bounds cross, or planning was stopped.
    pub fn evaluate(
        &self,
        policy: Subject<'_>,
        baseline: Option<Subject<'_>>,
    ) -> Result<Findings, Error> {
        let subjects = || [policy].into_iter().chain(baseline);
        let policies: Vec<_> = subjects().filter_map(Subject::policy).collect();
        self.log.check(&self.range, &policies)?;
        if subjects().any(|subject| self.method(subject) == Method::Weights) {
            propensities::check(self.log)?;
        }
        if baseline.is_none()
            && self.method(policy) == Method::Returns
            && let Some(returns) = Some(self.returns()).filter(|it| !it.is_cut_short())
        {
            return Ok(Findings {
                evaluation: Evaluation::alone(returns.assess(self.delta)?),
                methods: vec![Method::Returns],
                gaps: Vec::new(),
                effective_episodes: None,
                converged: true,
            });
        }
        // The episodes that are bet on must have no say in which endings tune the bets.
        let partition = match subjects().any(|subject| self.method(subject) == Method::Weights) {
            true => Partition::for_bounds_on(self, self.tuning_split().testing),
            false => Partition::new(self),
        };
        partition.unless_stopped(self.evaluate_on(&partition, Part::ALL, policy, baseline))
    }

    fn tuning_split(&self) -> Split {
        Split::at(if self.log.episodes() < EPISODES_TO_TUNE { 0 } else { TUNING_BLOCKS })
    }

    /// Counts and estimates read only `part`.
    pub(crate) fn evaluate_on(
        &self,
        partition: &Partition<'_>,
        part: Part,
        policy: Subject<'_>,
        baseline: Option<Subject<'_>>,
    ) -> Result<Findings, Error> {
        let (range, safe) = (&self.range, self.range.safe_side());
        let mut methods: Vec<_> =
            [policy].into_iter().chain(baseline).map(|subject| self.method(subject)).collect();
        methods.dedup();
        let weighted = methods
            .contains(&Method::Weights)
            .then(|| WeightedBounds::new(partition, self.tuning_split()))
            .transpose()?;
        let (model, returns) = (Model::new(partition, part)?, self.returns());
        let is_cut_short = self.log.episodes() > 0 && returns.is_cut_short();
        let terms: Vec<_> =
            [policy].into_iter().chain(baseline).map(|it| Term::of(it.policy())).collect();
        let scored =
            if weighted.is_some() { self.cross_fitted(partition, &terms)? } else { Vec::new() };
        let best_of = |sampled: Option<ValueEstimate>,
                       is_trusted: bool,
                       modelled: Option<ValueEstimate>| {
            if is_trusted && !is_cut_short { sampled.or(modelled) } else { modelled.or(sampled) }
        };

        let assess = |subject: Subject<'_>, index: usize, delta: f64| -> Result<_, Error> {
            let (term, plug_in) = (terms[index], PlugIn::new(&model, terms[index].policy));
            let modelled = plug_in.estimate().filter(|_| self.is_markov);
            let (assessment, effective) = match (self.method(subject), &weighted) {
                (Method::Returns, _) => {
                    (returns.bounds(delta)?.with(best_of(returns.estimate(), true, modelled)), None)
                }
                (Method::Weights, Some(weighted)) => {
                    let (sampled, effective) =
                        (scored[index].estimate(range), scored[index].effective());
                    let estimate = best_of(sampled, self.trusts_weights(effective), modelled);
                    (
                        weighted.bounds(&[term], &[term], [delta / 2.0; 2])?.with(estimate),
                        Some(effective),
                    )
                }
                _ if !self.is_markov => (Assessment::UNKNOWN, None),
                _ => {
                    let known = term.policy.or(self.log.logged_policy.as_ref());
                    (
                        count_bounds::bounds(&model, known, &plug_in.values, delta)?.with(modelled),
                        None,
                    )
                }
            };
            Ok((assessment, plug_in, effective))
        };
        let share = match (baseline, &weighted) {
            (None, _) => 1.0,
            (Some(_), None) => 0.5,
            (Some(_), Some(_)) => 0.2,
        };
        let (worth, plug_in, effective) = assess(policy, 0, share * self.delta)?;
        let mut evaluation = Evaluation::alone(worth);
        if let Some(baseline) = baseline {
            let (other_worth, other, other_effective) = assess(baseline, 1, share * self.delta)?;
            let modelled = plug_in.gain(&other).filter(|_| self.is_markov);
            let mut gain = Assessment::UNKNOWN.with(modelled);
            if let Some(weighted) = &weighted {
                let terms = [(policy, safe), (baseline, safe.opposite())]
                    .map(|(subject, side)| Term { policy: subject.policy(), defers: false, side });
                let fewest = effective.into_iter().chain(other_effective).fold(f64::MAX, f64::min);
                let sampled = scored[0].gain(&scored[1], range);
                let estimate = best_of(sampled, self.trusts_weights(fewest), modelled);
                gain = weighted.bounds(&terms, &terms, [0.3 * self.delta; 2])?.with(estimate);
            }
            evaluation = Evaluation::compared(worth, other_worth, gain, safe)?;
        }
        let (gaps, converged) = (plug_in.gaps, plug_in.values.converged);
        Ok(Findings { evaluation, methods, gaps, effective_episodes: effective, converged })
    }

    /// Each term's scores, with each fold's model fitted on the others.
    fn cross_fitted(
        &self,
        partition: &Partition<'_>,
        terms: &[Term<'_>],
    ) -> Result<Vec<DoublyRobust>, Error> {
        let is_large = self.log.episodes() > EPISODES_TO_HALVE;
        let folds =
            if is_large { vec![0..BLOCKS / 2, BLOCKS / 2..BLOCKS] } else { five_folds(BLOCKS) };
        let mut all: Vec<_> = terms.iter().map(|_| DoublyRobust::default()).collect();
        for part in folds.into_iter().map(Part::of) {
            let model = Model::new(partition, part.rest())?;
            all.iter_mut().zip(terms).for_each(|(it, term)| it.add(part, &model, term));
        }
        Ok(all)
    }

    /// Whether weights that are worth so many episodes estimate better than a model. Propensities
    /// that vary within a state may follow a hidden cause, which misleads any model.
    pub(crate) fn trusts_weights(&self, effective: f64) -> bool {
        self.has_enough(effective) || !propensities::is_a_table(self.log)
    }

    pub(crate) fn has_enough(&self, effective: f64) -> bool {
        let (many, share) = EPISODES_TO_ESTIMATE;
        effective >= many.min(share * self.log.episodes() as f64)
    }

    pub(crate) fn returns(&self) -> Returns {
        let mut returns = Returns::of_policy(&self.range);
        (0..self.log.episodes())
            .for_each(|it| returns.add(&self.log.partial_return(it, &self.range)));
        returns
    }
}
