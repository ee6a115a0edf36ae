//! Agents: they act, observe, and can say at any time how good their policy is.

mod assumptions;
mod closing;
mod earning;
mod episode;
mod growth;
mod review;
mod rmax;
mod rounds;
mod saved;
mod schedule;
mod sharing;
mod stepping;
mod trial;
mod trials;

use kwik_certify::{Certificate, Certifier, Choice, Error, Scale, Settings};
use kwik_structure::{DiceCounts, Experience, Steering};
use serde::{Deserialize, Serialize};

use crate::plan::Plan;
use assumptions::Assumptions;
use closing::{Closing, StepPlan};
use earning::Optimism;
use episode::Episodes;
use rmax::RMax;
use sharing::interval_method;
use trials::Trials;

pub use assumptions::Refuted;
pub(crate) use assumptions::step as tested_step;
pub use stepping::ObservedStep;

/// After a refutation, the latest frozen policy is returned once it has played this many episodes.
const ENOUGH_EPISODES: u64 = 10;

/// Learns to act in an unknown environment.
///
/// Drive it from your own loop with [`begin`](Self::begin), [`act`](Self::act) and
/// [`observe`](Self::observe), or hand it to a [`Run`](crate::Run). It uses no randomness.
///
/// Now and then it freezes its policy and plays some episodes with it, since their returns bound
/// its value far better than counts do. For that it needs episodes to begin: start one whenever
/// [`wants_restart`](Self::wants_restart) says so, if you can.
///
/// ```
/// use kwik_rmax::{Agent, Bounds, Delta, Discount, Epsilon, Experience, Settings, Spec, Transition};
///
/// // A corridor of five cells. Action 1 goes right, and leaving the last cell pays 1.
/// let spec = Spec::new([2; 5], Bounds::new(0.0, 1.0)?)?.with_start([(0, 1.0)])?;
/// let settings =
///     Settings::new(Discount::new(0.9)?, Delta::new(0.05)?).with_epsilon(Epsilon::new(1e-6)?);
/// let mut agent = Agent::interval(Experience::deterministic(spec), settings)?;
/// let mut state = 0;
/// agent.begin(state)?;
/// while !agent.is_certified() {
///     let action = agent.act(state)?;
///     let terminal = (state, action) == (4, 1);
///     let next_state = if action == 1 { (state + 1) % 5 } else { state.saturating_sub(1) };
///     agent.observe(&Transition { state, action, reward: f64::from(terminal), next_state, terminal })?;
///     state = next_state;
///     if terminal {
///         agent.begin(state)?;
///     }
/// }
/// let certificate = agent.certificate()?;
/// assert_eq!(certificate.policy(), [1; 5]);
/// assert!((certificate.lower() - 0.9_f64.powi(4)).abs() < 1e-6);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug)]
pub struct Agent {
    /// Everything inside maximises, so costs are negated here.
    experience: Experience,
    /// When costs are minimised, the experience as it was given.
    costs: Option<Experience>,
    settings: Settings,
    /// The objective's own scale, and the discounted one that the plan steers by.
    exact_scale: Scale,
    scale: Scale,
    strategy: Strategy,
    plan: Plan,
    /// Takes the place of `plan` when a certificate with a horizon is to be closed.
    step_plan: Option<StepPlan>,
    trials: Trials,
    episodes: Episodes,
    review: Review,
    assumptions: Assumptions,
    /// The step at which the caller will stop, if that was said.
    budget: Option<u64>,
}

/// When the agent next reviews its progress, and how wide its certificate was the last time.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Review {
    due: u64,
    width: Option<f64>,
    #[serde(default, rename = "out_of_reach")]
    is_out_of_reach: bool,
}

impl Agent {
    /// The agent's policy with its bounds. This plans afresh, so it costs far more than a step.
    ///
    /// With an epsilon it is the policy with the highest lower bound. Otherwise it is one that was
    /// frozen and played, unless the frequencies seen show clearly that another is better.
    ///
    /// It heeds the tests of assumptions as they stand. To have the agent remember what they show,
    /// call [`test_assumptions`](Self::test_assumptions) first.
    ///
    /// # Errors
    /// The experience contradicts what was declared.
    pub fn certificate(&self) -> Result<Certificate, Error> {
        self.certifier().certify()
    }

    /// What makes that certificate, for a caller who would stop it early or name the policy.
    pub fn certifier(&self) -> Certifier<'_, DiceCounts> {
        let late = self.new_refutation();
        let has_drifted = self.has_drifted() || late.as_ref().is_some_and(Refuted::is_drift);
        let settings = self.trusted_settings();
        let settings = settings.with_markov(settings.is_markov() && late.is_none());
        let aims = self.aims_at_width() && late.is_none();
        let certifier = Certifier::new(self.experience(), &settings).with_policy(if aims {
            Choice::BestLower
        } else {
            Choice::BestEstimate
        });
        let certifier = certifier.with_caution(self.caution());
        if has_drifted {
            return certifier.withdrawn();
        }
        let unfinished = self.unfinished_returns(settings.is_markov());
        let mut fresh = self.trials.fresh(&self.experience, &unfinished, settings.is_markov());
        // Where one assumption has failed, an earlier policy may only seem better for having met
        // better times, and no test compares two policies' times.
        let is_refuted = self.settings.is_markov() && !settings.is_markov();
        if is_refuted
            && fresh.tested.first().is_some_and(|it| it.returns.episodes >= ENOUGH_EPISODES)
        {
            fresh.tested.truncate(1);
        }
        certifier.with_episodes(fresh)
    }

    /// Tells an agent that earns that it will stop after `steps` steps in all. It then spends the
    /// last fifth of them playing the policy that it will return, to estimate and bound its value.
    pub fn plan_to_stop(&mut self, steps: u64) {
        self.budget = Some(steps);
        self.plan_final_trial();
    }

    /// Whether the certificate was within the settings' epsilon. The agent looks from time to time,
    /// more often as it comes close, and this is what it found at its last look.
    #[inline]
    pub fn is_certified(&self) -> bool {
        self.review
            .width
            .zip(self.settings.epsilon())
            .is_some_and(|(width, aim)| width <= aim.get())
    }

    /// Whether, at that last look, no further steps could bring the certificate within epsilon:
    /// rounding alone is wider, or an assumption is [refuted](Self::refuted).
    pub fn is_out_of_reach(&self) -> bool {
        self.review.is_out_of_reach
    }

    /// The width of the certificate at that last look. An agent with no epsilon never looks.
    pub fn last_width(&self) -> Option<f64> {
        self.review.width
    }

    /// All that the agent has seen.
    pub fn experience(&self) -> &Experience {
        self.costs.as_ref().unwrap_or(&self.experience)
    }

    /// The agent's settings.
    pub fn settings(&self) -> &Settings {
        &self.settings
    }

    /// For R-max, the tries after which a pair is known.
    pub fn known_after(&self) -> Option<u64> {
        match &self.strategy {
            Strategy::RMax(rmax) => rmax.known_after(),
            _ => None,
        }
    }

    /// The pairs that R-max knows, or that the interval agent has tried.
    pub fn pairs_known(&self) -> usize {
        match &self.strategy {
            Strategy::RMax(rmax) => rmax.pairs_known(),
            _ => self.experience.pairs_tried(),
        }
    }

    pub(crate) fn exact_scale(&self) -> &Scale {
        &self.exact_scale
    }

    /// Takes over the episodes and the frozen policies of `earlier`, if this agent goes on from it.
    pub(crate) fn succeed(&mut self, earlier: Self) {
        if self.settings.asks_the_same_as(earlier.settings) && self.experience == earlier.experience
        {
            (self.trials, self.episodes) = (earlier.trials, earlier.episodes);
            self.trials.play_until = 0;
        }
        if self.experience == earlier.experience {
            self.inherit_tests(earlier.assumptions);
        }
        self.plan_final_trial();
    }
}

/// The ways to explore.
#[derive(Clone, Debug)]
enum Strategy {
    /// For reward along the way.
    Earning(Optimism),
    /// For a narrow certificate.
    Closing(Closing),
    /// For either, where pairs share what is learnt.
    Structured(Box<Steering>),
    /// Until every pair within reach is known.
    RMax(Box<RMax>),
}

impl Agent {
    /// The interval agent, which needs no tuning: its optimism fades with evidence, and it never
    /// stops learning. With an epsilon in `settings` it explores to close its certificate; without
    /// one it earns reward. It starts from `experience`, which may be empty.
    ///
    /// # Errors
    /// The rewards are too large, or rule out the declared value range. Or there is an epsilon, and
    /// samples [give no bounds](Settings::gives_bounds).
    pub fn interval(experience: Experience, settings: Settings) -> Result<Self, Error> {
        // Where one try settles a pair, earning already acts on the upper bound.
        let closes = settings.epsilon().is_some() && settings.is_markov();
        let has_horizon = settings.objective().steps().is_some();
        Self::with_strategy(experience, settings, |experience, scale| {
            Ok(if let Some(counts) = experience.structure_counts() {
                Strategy::Structured(Box::new(Steering::new(counts, interval_method(&settings))))
            } else if closes && (has_horizon || !experience.is_deterministic()) {
                Strategy::Closing(Closing::new(experience, &settings, scale))
            } else {
                Strategy::Earning(Optimism::new(experience, &scale))
            })
        })
    }

    /// Classic R-max over a [`ModelLearner`](crate::ModelLearner): a pair is worth the highest
    /// value possible until it has been tried `known_after` times, and its model is then fixed.
    /// [`Guarantee`](crate::Guarantee) says what that number buys. R-max stops exploring, so its
    /// certificate may never close. With a [structure](crate::Structure), a pair is known once each
    /// of its dice has been rolled `known_after` times.
    ///
    /// # Errors
    /// `known_after` is 0, or the rewards are too large or rule out the declared value range. Or
    /// the states are unlisted, or samples [give no bounds](Settings::gives_bounds).
    pub fn rmax(
        experience: Experience,
        settings: Settings,
        known_after: u64,
    ) -> Result<Self, Error> {
        Self::with_strategy(experience, settings, |experience, scale| {
            Ok(Strategy::RMax(Box::new(RMax::new(experience, scale, known_after)?)))
        })
    }

    fn with_strategy(
        experience: Experience,
        settings: Settings,
        strategy: impl FnOnce(&Experience, Scale) -> Result<Strategy, Error>,
    ) -> Result<Self, Error> {
        // Refusals are then in the caller's terms.
        Scale::new(experience.spec(), &settings)?;
        let (experience, costs) = match settings.objective().minimizes() {
            true => (experience.negated(), Some(experience)),
            false => (experience, None),
        };
        let exact_scale = Scale::new(experience.spec(), &settings.maximizing())?;
        let scale = Scale::steering(experience.spec(), &settings.maximizing())?;
        let strategy = strategy(&experience, scale)?;
        let is_rmax = matches!(strategy, Strategy::RMax(_));
        if is_rmax && experience.spec().has_unlisted_states() {
            return Err(Error::FixedStates);
        } else if !scale.gives_bounds && (is_rmax || settings.epsilon().is_some()) {
            return Err(Error::NoBounds);
        }
        let mut plan = Plan::new(&experience, &scale);
        plan.requeue_all(&experience, scale.span());
        let is_closing = matches!(strategy, Strategy::Closing(_) | Strategy::Structured(_))
            && settings.epsilon().is_some();
        Ok(Self {
            step_plan: is_closing.then(|| StepPlan::new(&experience, exact_scale)).flatten(),
            experience,
            costs,
            settings,
            exact_scale,
            scale,
            strategy,
            plan,
            trials: Trials::default(),
            episodes: Episodes::default(),
            review: Review::default(),
            assumptions: Assumptions::default(),
            budget: None,
        })
    }
}
