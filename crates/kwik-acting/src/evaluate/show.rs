//! An evaluation in a summary and on a page.

use kwik_evaluate::Assessment;
use kwik_findings::figures::{HOW_TO_READ, likely, plot, sentence, shown, table};
use kwik_findings::refuted;
use kwik_report::{Page, Summary, numbers};
use kwik_runtime::JobResult;
use kwik_task::objective::quantity;

use super::result::EvaluateResult;

const UNCOVERED: [&str; 3] = ["state", "action", "visits an episode"];
const ROWS_PRINTED: usize = 5;
const LEAVES_THE_LOGS: &str = "Here the policy leaves what the logs cover. The bounds allow for \
    anything there.";

impl EvaluateResult {
    fn rows(&self) -> Vec<(String, Assessment)> {
        let found = &self.evaluation;
        let baseline = found.baseline.map(|it| (self.name(1), it));
        let gain = found.gain.map(|it| ("gain".into(), it));
        [(self.name(0), found.policy)].into_iter().chain(baseline).chain(gain).collect()
    }

    fn has_bounds(&self) -> bool {
        !self.is_withdrawn && self.range.is_declared()
    }

    /// A chart of the approximate intervals, for want of bounds.
    fn chart_estimates(&self, title: String, rows: &[(String, Assessment)], page: &mut Page) {
        let mut rows = rows.to_vec();
        for (_, found) in &mut rows {
            (found.lower, found.upper) =
                likely(found.estimate).unwrap_or((found.lower, found.upper));
        }
        if let Some(plot) = plot(title.clone(), &rows) {
            let caption =
                "The dot is the estimate. The line is an approximate 95% interval, not a bound.";
            page.chart(sentence(title), caption, &plot);
        }
    }

    fn fields(&self) -> Vec<(&'static str, String)> {
        let mut fields = Vec::from_iter(self.episode_returns[0].as_ref().map(|it| it.field()));
        fields.extend(self.has_bounds().then(|| ("bounds from", self.basis())));
        let effective = self.logged().and_then(|logged| logged.effective_episodes);
        fields.extend(effective.map(|it| ("effective episodes", numbers::count(it as u64))));
        fields
    }

    fn uncovered(&self) -> Vec<Vec<String>> {
        let rows = self.logged().into_iter().flat_map(|logged| &logged.uncovered).map(|gap| {
            let action = gap.action.clone().unwrap_or_else(|| "(none given)".into());
            vec![gap.state.clone(), action, numbers::significant(gap.visits, 2)]
        });
        rows.collect()
    }

    /// A sentence, a header and rows.
    fn changes(&self) -> Option<(String, [String; 5], Vec<Vec<String>>)> {
        let differences = self.differences.as_ref().filter(|it| it.states > 0)?;
        let when = if self.range.objective().steps().is_some() { " at the first step" } else { "" };
        let text = format!(
            "The two differ{when} in {}, and in {} of the decisions seen. These states account for \
             the most:",
            numbers::plural(differences.states as u64, "state"),
            numbers::percent(differences.share)
        );
        let header = ["state".into(), "seen".into(), self.name(1), self.name(0), "changed".into()];
        let rows = differences.rows.iter().map(|row| {
            let (visits, change) = (numbers::count(row.visits), numbers::percent(row.change));
            vec![row.state.clone(), visits, row.baseline.clone(), row.policy.clone(), change]
        });
        Some((text, header, rows.collect()))
    }
}

impl JobResult for EvaluateResult {
    fn summary(&self) -> Summary {
        let mut summary = Summary::new();
        summary.paragraph(self.claim()).gap();
        refuted::summarise(&self.refuted, &mut summary);
        summary.paragraph(self.heading()).gap();
        let (header, figures) = table(&self.rows());
        summary.table(&header, figures).gap().fields(self.fields());
        if let Some((text, header, rows)) = self.changes() {
            summary.gap().paragraph(text).gap().table(&header, rows.into_iter().take(ROWS_PRINTED));
        }
        let uncovered = self.uncovered();
        if !uncovered.is_empty() {
            summary.gap().paragraph(LEAVES_THE_LOGS).gap();
            summary.table(&UNCOVERED, uncovered.into_iter().take(ROWS_PRINTED));
        }
        for paragraph in self.remarks().into_iter().chain([self.assumptions()]) {
            summary.gap().paragraph(paragraph);
        }
        summary
    }

    fn page(&self) -> Option<Page> {
        let title = if self.is_improvement() { "kwik certify" } else { "kwik evaluate" };
        let (mut page, rows) = (Page::new(title, self.claim()), self.rows());
        let estimates: Vec<_> = rows
            .iter()
            .filter_map(|(name, found)| Some((format!("{name}, estimated"), shown(found)?)))
            .collect();
        page.paragraph(self.heading());
        page.highlights(estimates.iter().map(|(name, figure)| (name.as_str(), figure.clone())));
        let (values, gain) = rows.split_at(rows.len().min(2));
        let quantity = quantity(self.objective());
        refuted::describe(&self.refuted, &mut page);
        page.section("The figures");
        if !self.range.is_declared() {
            self.chart_estimates(format!("gain in the expected {quantity}"), gain, &mut page);
            self.chart_estimates(format!("expected {quantity}"), values, &mut page);
        }
        if let Some(plot) = plot(format!("gain in the expected {quantity}"), gain) {
            let caption = "The policy is proved better if the whole line is to the right of zero.";
            page.chart("The gain", format!("{HOW_TO_READ} {caption}"), &plot);
        }
        if let Some(plot) = plot(format!("expected {quantity}"), values) {
            let overlap =
                " The two may overlap though a gain is proved: the gain is measured directly.";
            let caption = format!("{HOW_TO_READ}{}", if gain.is_empty() { "" } else { overlap });
            page.chart("What is to be expected of an episode", caption, &plot);
        }
        let (header, figures) = table(&rows);
        page.table(&header, figures);
        if let Some((name, text)) = self.episode_returns[0].as_ref().map(|it| it.field()) {
            page.paragraph(format!("Undiscounted {name}: {text}."));
        }
        if self.has_bounds() {
            page.paragraph(format!("The bounds come from {}.", self.basis()));
        }
        self.remarks().into_iter().for_each(|remark| _ = page.paragraph(remark));
        if let Some((text, header, rows)) = self.changes() {
            page.section("Where the two differ").paragraph(text);
            page.table(&header, rows);
        }
        let uncovered = self.uncovered();
        if !uncovered.is_empty() {
            page.section("What the logs do not cover").paragraph(LEAVES_THE_LOGS);
            page.table(&UNCOVERED, uncovered);
        }
        page.section("Assumptions").paragraph(self.assumptions());
        Some(page)
    }
}
