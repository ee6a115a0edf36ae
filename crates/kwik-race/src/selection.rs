//! What a race has found, whether or not it is over.

use crate::claim::Claim;
use crate::estimate::{Control, Estimate};
use crate::race::{LEAST_FOR_WINNER, Race, Standing};

/// The answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// This candidate is feasible, and within epsilon of the best that is.
    Best(usize),
    /// Every candidate breaks a constraint.
    NoneFeasible,
    /// More replications are needed.
    Unknown,
}

/// A verdict, and the figures behind it.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Selection {
    /// It is wrong with a chance of at most delta, or about that unless it `is_proved`.
    pub verdict: Verdict,
    /// Whether every metric has a range.
    pub is_proved: bool,
    /// The candidate that looks best, unless none is feasible.
    pub leader: Option<usize>,
    /// If any candidate is feasible, one of these would be a right verdict.
    pub plausible: Vec<usize>,
    /// While the verdict is unknown: about how many more replications it needs, if the means are as
    /// they look. `None` if no number is likely to do.
    pub more_needed: Option<u64>,
    /// Each candidate's figures.
    pub candidates: Vec<Candidate>,
}

/// One candidate's figures.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Candidate {
    /// Its replications.
    pub replications: usize,
    /// Where it stands.
    pub standing: Standing,
    /// The replications of all candidates when it was dropped, if it was.
    pub dropped_at: Option<u64>,
    /// The first replication that counts for its estimates. A winner's come from those made after
    /// it won, which its luck in the race cannot flatter.
    pub estimated_from: usize,
    /// The mean of each metric. Where it follows the leader's from seed to seed, that corrects it for
    /// the luck of its few seeds.
    pub metrics: Vec<Estimate>,
    /// By how much it is worse than the leader, on the seeds that they shared.
    pub shortfall: Option<Estimate>,
}

impl Selection {
    /// Leaves only the plain means, for when the replications prove not to be what a race assumes.
    pub fn withdraw(&mut self) {
        (self.verdict, self.is_proved, self.more_needed) = (Verdict::Unknown, false, None);
        self.plausible = (0..self.candidates.len()).collect();
        for candidate in &mut self.candidates {
            (candidate.standing, candidate.dropped_at) = (Standing::Open, None);
            for estimate in candidate.metrics.iter_mut().chain(&mut candidate.shortfall) {
                (estimate.approximate, estimate.bounds) = (None, None);
            }
        }
    }
}

impl Race {
    /// Looks at the outputs, and says what they show. It may be asked at any time.
    pub fn selection(&mut self) -> Selection {
        self.look();
        let (all, is_proved) = (0..self.outputs.len(), self.goal.is_proved());
        let leader = Some(self.leader).filter(|&it| self.standings[it] == Standing::Open);
        let is_tried = is_proved || self.count(self.leader) >= LEAST_FOR_WINNER;
        let verdict = match leader {
            None => Verdict::NoneFeasible,
            Some(leader) if self.won_after.is_some() && is_tried => Verdict::Best(leader),
            Some(_) => Verdict::Unknown,
        };
        // To be beaten by a leader that may be infeasible is no defeat.
        let standing = |it: usize| match self.standings[it] {
            Standing::Beaten if !self.is_leader_feasible => Standing::Open,
            standing => standing,
        };
        let controls: Vec<_> =
            (0..self.goal.metrics.len()).map(|metric| self.control(metric)).collect();
        let candidate = |it: usize| Candidate {
            replications: self.count(it),
            standing: standing(it),
            dropped_at: self.dropped_at[it].filter(|_| standing(it) != Standing::Open),
            estimated_from: self.won_after.filter(|_| it == self.leader).unwrap_or(0),
            metrics: controls
                .iter()
                .enumerate()
                .map(|(metric, control)| self.estimate(it, metric, control))
                .collect(),
            shortfall: leader.filter(|&leader| leader != it).map(|leader| {
                let (leads, control) =
                    (self.differences(leader, it).collect::<Vec<_>>(), &controls[0]);
                let controlled = (control.informs(&self.outputs[it][0]) || control.informs(&leads))
                    .then(|| Estimate::controlled(&leads, control, None));
                controlled.flatten().unwrap_or_else(|| Estimate::new(&leads, None))
            }),
        };
        Selection {
            verdict,
            is_proved,
            leader,
            plausible: all.clone().filter(|&it| standing(it) == Standing::Open).collect(),
            more_needed: (verdict == Verdict::Unknown).then(|| self.more_needed()).flatten(),
            candidates: all.map(candidate).collect(),
        }
    }

    fn control(&self, metric: usize) -> Control<'_> {
        let (samples, range) =
            (&self.outputs[self.leader][metric], self.goal.metrics[metric].range);
        Control { samples, mean: Estimate::after(self.won_after.unwrap_or(0), samples, range) }
    }

    fn estimate(&self, candidate: usize, metric: usize, control: &Control<'_>) -> Estimate {
        let (outputs, range) = (&self.outputs[candidate][metric], self.goal.metrics[metric].range);
        let found = match candidate == self.leader {
            true => Some(control.mean),
            false => control
                .informs(outputs)
                .then(|| Estimate::controlled(outputs, control, range))
                .flatten(),
        };
        let bounds = 2 * self.outputs.len() * self.goal.metrics.len();
        found.unwrap_or_else(|| Estimate::new(outputs, range)).bounded(
            outputs,
            range,
            self.goal.delta.get() / bounds as f64,
        )
    }

    fn more_needed(&self) -> Option<u64> {
        let needed = |claim: Claim| match claim.is_shown() {
            true => Some(0.0),
            false => claim.samples_needed(),
        };
        let least = if self.goal.is_proved() { 0 } else { LEAST_FOR_WINNER };
        let mut of_leader = self.wanted_of_winner().unwrap_or(least) as f64;
        let (later, mut more) = (self.later_extremes(), 0.0);
        let to_exclude =
            |it| self.breaches(it).filter_map(|(_, claim)| needed(claim)).reduce(f64::min);
        let to_admit = self
            .compliance(self.leader)
            .try_fold(0.0, |most, claim| Some(needed(claim)?.max(most)));
        of_leader = of_leader.max(to_admit.or_else(|| to_exclude(self.leader))?);
        for rival in self.rivals() {
            let to_beat =
                self.lead_over(rival, &later).map_or(Some(LEAST_FOR_WINNER as f64), needed);
            let own = to_beat.into_iter().chain(to_exclude(rival)).reduce(f64::min)?;
            of_leader = of_leader.max(to_beat.filter(|&it| it == own).unwrap_or(0.0));
            more += (own - self.count(rival) as f64).max(0.0);
        }
        Some((more + (of_leader - self.count(self.leader) as f64).max(0.0)).ceil().max(1.0) as u64)
    }
}
