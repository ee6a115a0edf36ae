//! Which replications to make next: those of the leader, and of each rival that it has not beaten.
//!
//! Every look judges all candidates afresh, so one that was dropped comes back if its winner falls.

use std::cmp::Ordering;

use kwik_bounds::Moments;

use crate::claim::FEWEST_SAMPLES;
use crate::goal::{Error, Goal, LARGEST_OUTPUT};

/// Without a range the winner needs this many replications. They miss an outcome that has a chance
/// of 1% one time in ten, and one of 2% one time in a hundred.
pub(crate) const LEAST_FOR_WINNER: usize = 230;
/// Without a range the beaten candidates together keep up with this share of the leader's
/// replications, in case one has a rare gain.
const EXPLORATION: f64 = 0.33;
/// The winner's estimate comes from at least this many replications made after it won, and at least
/// this share of those before: the second share if it has bounds too.
const FRESH: usize = 50;
const FRESH_SHARE: (f64, f64) = (0.25, 0.05);
/// The replications of a candidate grow by this factor from one look to the next, and by
/// the second where looks cost no confidence.
const GROWTH: (f64, f64) = (1.1, 1.04);

/// Where a candidate stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Standing {
    /// It leads, or may yet beat the leader by more than epsilon.
    Open,
    /// It is at most epsilon better than the leader.
    Beaten,
    /// It breaks the constraint on this metric.
    Infeasible(usize),
}

/// Candidates with the outputs of their replications so far.
#[derive(Clone, Debug)]
pub struct Race {
    pub(crate) goal: Goal,
    /// By candidate, metric and replication.
    pub(crate) outputs: Vec<Vec<Vec<f64>>>,
    pub(crate) standings: Vec<Standing>,
    /// For each candidate that is out, the replications of all when it was dropped.
    pub(crate) dropped_at: Vec<Option<u64>>,
    pub(crate) leader: usize,
    pub(crate) leader_mean: f64,
    pub(crate) is_leader_feasible: bool,
    /// While no rival is left: the leader's replications when that began.
    pub(crate) won_after: Option<usize>,
    /// Each candidate's share of delta, once all have had their first replications.
    pub(crate) shares: Vec<f64>,
    /// The replications now, and at the last look.
    replications: u64,
    looked_at: Option<u64>,
}

impl Race {
    /// No replications yet.
    ///
    /// # Errors
    /// There are no candidates, or the goal has a figure that makes no sense.
    pub fn new(candidates: usize, goal: Goal) -> Result<Self, Error> {
        goal.check()?;
        if candidates == 0 || goal.metrics.is_empty() {
            return Err(Error::Empty);
        }
        Ok(Self {
            outputs: vec![vec![Vec::new(); goal.metrics.len()]; candidates],
            standings: vec![Standing::Open; candidates],
            dropped_at: vec![None; candidates],
            leader: 0,
            leader_mean: 0.0,
            is_leader_feasible: false,
            won_after: None,
            shares: Vec::new(),
            replications: 0,
            looked_at: None,
            goal,
        })
    }

    /// Adds a candidate's next replication, which has an output for each metric.
    ///
    /// # Errors
    /// An output is not a number, or is outside its range. Nothing is added then.
    pub fn add(&mut self, candidate: usize, outputs: &[f64]) -> Result<(), Error> {
        let own = self.outputs.get_mut(candidate).ok_or(Error::Candidate(candidate))?;
        if outputs.len() != own.len() {
            return Err(Error::Outputs { found: outputs.len(), expected: own.len() });
        }
        for (metric, (&value, declared)) in outputs.iter().zip(&self.goal.metrics).enumerate() {
            if !(..=LARGEST_OUTPUT).contains(&value.abs()) {
                return Err(Error::Output { metric, value });
            }
            if let Some((least, most)) = declared.range.filter(|it| value < it.0 || value > it.1) {
                return Err(Error::OutOfRange { metric, value, least, most });
            }
        }
        own.iter_mut().zip(outputs).for_each(|(earlier, &output)| earlier.push(output));
        self.replications += 1;
        Ok(())
    }

    /// Goes on without the range of `metric`, which proved false. The verdict is then approximate.
    pub fn forget_range(&mut self, metric: usize) {
        self.goal.metrics.get_mut(metric).into_iter().for_each(|it| it.range = None);
        (self.looked_at, self.shares) = (None, Vec::new());
    }

    /// A candidate's outputs on one metric, in the order of its replications.
    pub fn outputs(&self, candidate: usize, metric: usize) -> &[f64] {
        self.outputs.get(candidate).and_then(|own| own.get(metric)).map_or(&[], Vec::as_slice)
    }

    /// The replications added, of all candidates.
    pub fn replications(&self) -> u64 {
        self.replications
    }

    /// The candidate that looked best at the last look.
    pub fn leader(&self) -> usize {
        self.leader
    }

    /// Where each candidate stood at the last look.
    pub fn standings(&self) -> &[Standing] {
        &self.standings
    }

    /// Looks at the outputs, and gives the candidates and replications to add next, with the
    /// earliest replications first. It is empty once the race is decided.
    pub fn next_round(&mut self) -> Vec<(usize, usize)> {
        self.look();
        let mut targets = vec![FEWEST_SAMPLES; self.outputs.len()];
        let growth = if self.goal.is_proved() { GROWTH.1 } else { GROWTH.0 };
        let mut raise = |candidate: usize, count: usize| {
            targets[candidate] = targets[candidate].max((count as f64 * growth) as usize + 1);
        };
        let (leader, led) = (self.leader, self.count(self.leader));
        for rival in self.rivals() {
            if self.rests_on_feasibility(rival) {
                raise(rival, self.count(rival));
            } else {
                [rival, leader].into_iter().for_each(|it| raise(it, led.min(self.count(rival))));
            }
        }
        if self.standings[leader] == Standing::Open && !self.is_leader_feasible {
            raise(leader, led);
        }
        if let Some(wanted) = self.wanted_of_winner() {
            targets[leader] = wanted.min(2 * led.max(FRESH));
        }
        for rival in (0..targets.len())
            .filter(|&it| self.standings[it] == Standing::Beaten && !self.goal.is_proved())
        {
            targets[rival] =
                (EXPLORATION * targets[leader].max(led) as f64) as usize / (targets.len() - 1);
        }
        let wanted = targets.iter().enumerate();
        let mut round: Vec<_> =
            wanted.flat_map(|(it, &end)| (self.count(it)..end).map(move |n| (it, n))).collect();
        round.sort_by_key(|&(_, replication)| replication);
        round
    }

    pub(crate) fn count(&self, candidate: usize) -> usize {
        self.outputs[candidate][0].len()
    }

    /// The open candidates but the leader.
    pub(crate) fn rivals(&self) -> impl Iterator<Item = usize> {
        (0..self.outputs.len())
            .filter(|&it| it != self.leader && self.standings[it] == Standing::Open)
    }

    /// All the replications that a leader with no rivals is to have.
    pub(crate) fn wanted_of_winner(&self) -> Option<usize> {
        let before = self.won_after?;
        let (share, least) = if self.goal.is_proved() {
            (FRESH_SHARE.1, 0)
        } else {
            (FRESH_SHARE.0, LEAST_FOR_WINNER)
        };
        Some(least.max(before + FRESH.max((share * before as f64) as usize)))
    }

    /// Whether a rival looks both better than the leader and infeasible.
    pub(crate) fn rests_on_feasibility(&self, rival: usize) -> bool {
        !self.looks_feasible(rival) && self.advantage(rival, self.leader) > self.goal.epsilon
    }

    pub(crate) fn look(&mut self) {
        let (candidates, last_leader) = (0..self.outputs.len(), self.leader);
        if self.looked_at.replace(self.replications) == Some(self.replications) {
            return;
        }
        if self.shares.is_empty() && candidates.clone().all(|it| self.count(it) >= FEWEST_SAMPLES) {
            self.shares = self.share_out();
        }
        let broken =
            |it| self.breaches(it).find(|(_, claim)| claim.is_shown()).map(|(metric, _)| metric);
        self.standings = candidates
            .clone()
            .map(|it| broken(it).map_or(Standing::Open, Standing::Infeasible))
            .collect();
        self.leader = self.best_looking();
        self.leader_mean = self.outputs[self.leader][0].iter().copied().collect::<Moments>().mean();
        let is_open = self.standings[self.leader] == Standing::Open;
        self.is_leader_feasible =
            is_open && self.compliance(self.leader).all(|claim| claim.is_shown());
        let later = self.later_extremes();
        for rival in self.rivals().collect::<Vec<_>>() {
            if self.lead_over(rival, &later).is_some_and(|claim| claim.is_shown()) {
                self.standings[rival] = Standing::Beaten;
            }
        }
        for (dropped_at, standing) in self.dropped_at.iter_mut().zip(&self.standings) {
            *dropped_at =
                (*standing != Standing::Open).then(|| dropped_at.unwrap_or(self.replications));
        }
        let has_won = self.is_leader_feasible && self.rivals().next().is_none();
        let since = self.won_after.filter(|_| self.leader == last_leader);
        self.won_after = has_won.then(|| since.unwrap_or(self.count(self.leader)));
    }

    /// Any choice of leader is sound. Means over unequal sets of seeds would mislead, so this one
    /// passes to whoever did better on the seeds that the two shared.
    fn best_looking(&self) -> usize {
        let class = |it: usize| (self.standings[it] == Standing::Open, self.looks_feasible(it));
        // A winner is not deposed by a rival that it was shown to match.
        let margin = if self.won_after.is_some() { self.goal.epsilon } else { 0.0 };
        let classes: Vec<_> = (0..self.outputs.len()).map(class).collect();
        (0..classes.len()).fold(self.leader, |best, other| {
            match classes[other].cmp(&classes[best]) {
                Ordering::Greater => other,
                Ordering::Equal if self.advantage(other, best) > margin => other,
                _ => best,
            }
        })
    }

    fn looks_feasible(&self, candidate: usize) -> bool {
        self.compliance(candidate).all(|claim| claim.lead() >= 0.0)
    }

    /// By how much `one` did better than `other` on each seed that they shared.
    pub(crate) fn differences(
        &self,
        one: usize,
        other: usize,
    ) -> impl ExactSizeIterator<Item = f64> {
        let pairs = self.outputs[one][0].iter().zip(&self.outputs[other][0]);
        pairs.map(|(own, theirs)| self.goal.sign() * (own - theirs))
    }

    fn advantage(&self, one: usize, other: usize) -> f64 {
        let differences = self.differences(one, other);
        (differences.len() as f64).recip() * differences.sum::<f64>()
    }
}
