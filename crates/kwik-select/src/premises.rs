//! What a proof needs of the replications. Where that fails, the race goes on without its ranges.

use kwik_findings::refuted::{Assumption, Refuted};
use kwik_replicate::Replication;
use kwik_report::{numbers, safe};
use kwik_task::option_names::{EPISODE_LIMIT, HORIZON, SEED};

use crate::policies::{OUTLASTED, TRUNCATED};
use crate::racing::{Measure, Racing, place_of};

const APPROXIMATE: &str =
    "That ends the proof, and the selection went on with approximate confidence.";

impl<S> Racing<'_, S> {
    /// Tests what is known before the race. It may end short of a saved output, so all are read.
    pub(crate) fn test_premises(&mut self) {
        for candidate in 0..self.field.designs.len() {
            for index in self.ledger.indices(candidate).collect::<Vec<_>>() {
                self.inspect(Replication::new(candidate, index, self.ledger.saved.seed));
            }
        }
        if self.ledger.saved.heeds_seed == Some(false) {
            let evidence = "the simulation ignores its seed, so replications may repeat draws";
            self.end_proof(
                Assumption::Seeded,
                evidence.into(),
                "Draw all random numbers from the seed.",
            );
        }
        if self.ledger.saved.is_revised {
            let evidence =
                "the saved replications were not all made for these candidates and this goal";
            let remedy = format!("For a proof, start afresh with another {SEED}.");
            self.end_proof(Assumption::Planned, evidence.into(), &remedy);
        }
        if self.field.measure.is_some_and(Measure::is_average) {
            let evidence = "a run's mean need not be the long-run average";
            self.end_proof(
                Assumption::Settled,
                evidence.into(),
                &format!("For a proof, use {HORIZON}."),
            );
        }
    }

    /// Tests that a replication kept to the ranges, and was not cut short.
    pub(crate) fn inspect(&mut self, at: Replication) {
        for metric in 0..self.field.metrics.len() {
            let name = &self.field.metrics[metric];
            let output = self.ledger.output(at.candidate, at.index, name);
            if let Some((value, (least, most))) = output.zip(self.goal.metrics[metric].range)
                && !(least..=most).contains(&value)
            {
                let [value, least, most] = [value, least, most].map(numbers::number);
                let (place, name) = (self.place(at), safe(name));
                let evidence =
                    format!("{place} gave {value} for `{name}`, outside [{least}, {most}]");
                self.refuted.push(Refuted::new(Assumption::Range, evidence, APPROXIMATE.into()));
                self.forget_range(metric);
            }
        }
        for (mark, option) in [(OUTLASTED, EPISODE_LIMIT), (TRUNCATED, HORIZON)] {
            if self.ledger.output(at.candidate, at.index, mark).is_some() {
                let evidence = format!("the episode of {} was cut before its end", self.place(at));
                let remedy = format!("For a proof, say how many steps count with {option}.");
                self.end_proof(Assumption::Finished, evidence, &remedy);
            }
        }
    }

    /// A metric that never varies may come from one draw, with a seed of the program's own. Says
    /// whether that has just ended the proof.
    pub(crate) fn doubt_constants(&mut self) -> bool {
        // A simulation in which nothing at all varies gets no verdict of any kind.
        if self.field.is_seeded_by_kwik || self.field.environment.is_none() && self.never_varies() {
            return false;
        }
        let is_constant = |&metric: &usize| {
            let mut all = (0..self.field.designs.len()).map(|it| self.race.outputs(it, metric));
            all.clone().any(|outputs| outputs.len() > 1)
                && all.all(|outputs| outputs.iter().all(|it| *it == outputs[0]))
        };
        (0..self.field.metrics.len()).find(is_constant).is_some_and(|metric| {
            let name = safe(&self.field.metrics[metric]);
            let evidence = format!("each candidate gave the same `{name}` for every seed");
            self.end_proof(Assumption::Seeded, evidence, "kwik cannot tell that from a fixed seed.")
        })
    }

    pub(crate) fn place(&self, at: Replication) -> String {
        place_of(&self.field.designs[at.candidate].name, at)
    }

    /// Gives up every range, and so every bound. False if there was none.
    fn end_proof(&mut self, assumption: Assumption, evidence: String, remedy: &str) -> bool {
        let has_range = self.goal.metrics.iter().any(|it| it.range.is_some());
        if has_range {
            self.refuted.push(Refuted::new(
                assumption,
                evidence,
                format!("{APPROXIMATE} {remedy}"),
            ));
            (0..self.field.metrics.len()).for_each(|metric| self.forget_range(metric));
        }
        has_range
    }

    fn forget_range(&mut self, metric: usize) {
        self.race.forget_range(metric);
        self.goal.metrics[metric].range = None;
    }
}
