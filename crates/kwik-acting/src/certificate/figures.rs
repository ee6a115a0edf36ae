//! A certificate as JSON.

use kwik_declare::misfits;
use kwik_findings::EpisodeReturn;
use kwik_findings::refuted::Refuted;
use kwik_rmax::Starts;
use serde::Serialize;

use super::certified::Certified;
use super::structure::{DieFigures, VariableFigures};

#[derive(Clone, Debug, Serialize)]
pub(crate) struct Figures {
    /// The bound on the best policy is missing where states are not Markov.
    pub(crate) lower: Option<f64>,
    pub(crate) upper: Option<f64>,
    /// Why the settings allow no bounds, if they do not.
    #[serde(skip_serializing_if = "Option::is_none")]
    no_bounds: Option<&'static str>,
    /// An estimate, not a bound.
    pub(crate) value: Option<f64>,
    /// Nor is this a bound.
    approximate: Option<(f64, f64)>,
    episode_return: Option<EpisodeReturn>,
    fresh_episodes: Option<u64>,
    refuted: Vec<Refuted>,
    pub(crate) start: &'static str,
    converged: bool,
    states_seen: usize,
    pairs_tried: usize,
    open_pairs: Vec<OpenPair>,
    #[serde(skip_serializing_if = "Option::is_none")]
    misfits: Option<Vec<String>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    dice: Vec<DieFigures>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    variables: Vec<VariableFigures>,
}

#[derive(Clone, Debug, Serialize)]
struct OpenPair {
    state: String,
    action: String,
    tries: u64,
    share: f64,
}

impl Certified<'_> {
    pub(crate) fn json(&self) -> Figures {
        let certificate = self.certificate;
        let (lower, upper) = certificate.bounds();
        let open_pairs = certificate.open_pairs().iter().map(|pair| {
            let (state, action) = self.names(pair.state, pair.action);
            OpenPair { state, action, tries: pair.tries, share: pair.share }
        });
        Figures {
            lower,
            upper,
            no_bounds: match self.settings.is_average() {
                true => Some("average"),
                false => (!self.experience.spec().declares_rewards()).then_some("no_reward_range"),
            },
            approximate: certificate.approximate(),
            episode_return: self.episode_return(),
            fresh_episodes: certificate.episodes(),
            refuted: self.refutations(),
            value: certificate.value(),
            start: match certificate.starts() {
                Starts::Declared => "declared",
                Starts::Seen(_) => "seen",
                Starts::Sampled(_) => "sampled",
                _ => "unknown",
            },
            converged: certificate.converged(),
            states_seen: self.experience.states_seen(),
            pairs_tried: self.experience.pairs_tried(),
            open_pairs: open_pairs.collect(),
            misfits: self.experience.structure().map(|_| misfits(self.experience, self.labels)),
            dice: self.dice(),
            variables: self.variables(),
        }
    }
}
