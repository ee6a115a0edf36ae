//! A selection in a summary and on a page.

use kwik_findings::refuted;
use kwik_race::{Candidate, Estimate, Standing};
use kwik_report::{BarChart, IntervalPlot, Page, Summary, numbers, safe};
use kwik_runtime::JobResult;

use crate::result::SelectResult;
use crate::wording::shown;

const ROWS_PRINTED: usize = 15;
const APPROXIMATE: &str = "The dot is the estimate, and the line an approximate 95% interval.";

/// What a table says of each candidate. A number is the place of a metric.
#[derive(Clone, Copy)]
enum Column {
    Mean(usize),
    Interval(usize),
    Bounds(usize),
    Shortfall,
    ShortfallInterval,
    Replications,
    Status,
    DroppedAt,
}

impl SelectResult {
    /// The leader, then the plausible, the dropped and the infeasible, each by their shortfall.
    pub(crate) fn ranked(&self) -> Vec<usize> {
        let key = |place: usize| {
            let it = &self.selection.candidates[place];
            let class = (
                self.selection.leader != Some(place),
                matches!(it.standing, Standing::Infeasible(_)),
                it.standing != Standing::Open,
            );
            let value = it.metrics[0].value.map(|it| if self.goal.minimize { it } else { -it });
            (class, it.shortfall.and_then(|it| it.value).or(value).unwrap_or(f64::INFINITY))
        };
        let mut ranked = Vec::from_iter(0..self.designs.len());
        ranked.sort_by(|&a, &b| key(a).0.cmp(&key(b).0).then(key(a).1.total_cmp(&key(b).1)));
        ranked
    }

    /// The header and the rows, of the candidates' names and these columns.
    fn table(&self, columns: &[Column]) -> (Vec<String>, Vec<Vec<String>>) {
        let title = |column: &Column| match *column {
            Column::Mean(0) => self.noun(),
            Column::Mean(metric) => safe(&self.metrics[metric]).into(),
            Column::Interval(_) | Column::ShortfallInterval => "approximate 95%".into(),
            Column::Bounds(_) => "bounds".into(),
            Column::Shortfall => "worse by".into(),
            Column::Replications => "replications".into(),
            Column::Status => "status".into(),
            Column::DroppedAt => "out after".into(),
        };
        let row = |place: usize| {
            let it = &self.selection.candidates[place];
            let cell = |column: &Column| match *column {
                Column::Mean(metric) => shown(&it.metrics[metric]),
                Column::Interval(metric) => it.metrics[metric].approximate.map(numbers::span),
                Column::Bounds(metric) => it.metrics[metric].bounds.map(numbers::span),
                Column::Shortfall => it.shortfall.as_ref().and_then(shown),
                Column::ShortfallInterval => {
                    it.shortfall.and_then(|it| it.approximate).map(numbers::span)
                }
                Column::Replications => Some(numbers::count(it.replications as u64)),
                Column::Status => Some(self.status(place).into()),
                Column::DroppedAt => it.dropped_at.map(numbers::count),
            };
            let cells = columns.iter().map(|column| cell(column).unwrap_or_default());
            [safe(&self.designs[place].name).into()].into_iter().chain(cells).collect()
        };
        (
            ["candidate".into()].into_iter().chain(columns.iter().map(title)).collect(),
            self.ranked().into_iter().map(row).collect(),
        )
    }

    fn figures_of(&self, metric: usize) -> Vec<Column> {
        let bounds =
            self.selection.candidates[0].metrics[metric].bounds.map(|_| Column::Bounds(metric));
        [Column::Mean(metric), Column::Interval(metric)].into_iter().chain(bounds).collect()
    }

    fn add_table(&self, page: &mut Page, columns: &[Column]) {
        let (header, rows) = self.table(columns);
        page.table(&header, rows);
    }

    /// A line for each candidate, beside any `level`.
    fn plot(
        &self,
        title: String,
        level: Option<f64>,
        of: impl Fn(&Candidate) -> Option<Estimate>,
    ) -> IntervalPlot {
        let mut plot = IntervalPlot::new(title).beside(level);
        for place in self.ranked() {
            let found = of(&self.selection.candidates[place]).unwrap_or_default();
            let (least, most) = found.approximate.unwrap_or((f64::NAN, f64::NAN));
            let mark = if self.status(place) == "infeasible" { " (infeasible)" } else { "" };
            if let Some(value) = found.value {
                plot.add(&format!("{}{mark}", self.designs[place].name), "", value, least, most);
            }
        }
        plot
    }
}

impl JobResult for SelectResult {
    fn summary(&self) -> Summary {
        let mut columns = self.figures_of(0);
        columns.extend(self.selection.leader.map(|_| Column::Shortfall));
        columns.extend(self.constrained().filter(|&metric| metric > 0).map(Column::Mean));
        columns.extend([Column::Replications, Column::Status]);
        let (mut summary, (header, rows)) = (Summary::new(), self.table(&columns));
        summary.paragraph(self.claim()).gap();
        refuted::summarise(&self.refuted, &mut summary);
        summary.paragraph(self.heading()).gap();
        let hidden = rows.len().saturating_sub(ROWS_PRINTED);
        summary.table(&header, rows.into_iter().take(ROWS_PRINTED));
        if hidden > 0 {
            summary.line(format!("and {} more", numbers::count(hidden as u64)));
        }
        for paragraph in self.remarks().into_iter().chain([self.assumptions()]) {
            summary.gap().paragraph(paragraph);
        }
        summary
    }

    fn page(&self) -> Option<Page> {
        let (mut page, found, noun) =
            (Page::new("kwik select", self.claim()), &self.selection, self.noun());
        page.paragraph(self.heading()).highlights([
            ("best", self.best().map_or("none".into(), |name| safe(name).into())),
            ("plausible", format!("{} of {}", found.plausible.len(), self.designs.len())),
            ("replications", numbers::count(self.replications)),
        ]);
        refuted::describe(&self.refuted, &mut page);
        page.section("The candidates");
        if let Some(leader) = found.leader.filter(|_| self.designs.len() > 1) {
            let plot = self.plot(format!("worse by, in mean {noun}"), Some(0.0), |it| it.shortfall);
            let caption = format!(
                "{APPROXIMATE} Each difference is measured on the seeds that the two shared. Left of zero is better."
            );
            page.chart(
                format!("The difference from {}", safe(&self.designs[leader].name)),
                caption,
                &plot,
            );
        }
        let plot = self.plot(format!("mean {noun}"), None, |it| Some(it.metrics[0]));
        page.chart(format!("The mean {noun}"), APPROXIMATE, &plot);
        let shortfalls = [Column::Shortfall, Column::ShortfallInterval];
        self.add_table(&mut page, &[&self.figures_of(0)[..], &shortfalls].concat());
        self.remarks().into_iter().for_each(|remark| _ = page.paragraph(remark));
        for metric in self.constrained() {
            let (limits, name) = (self.goal.metrics[metric], safe(&self.metrics[metric]));
            let plot =
                self.plot(format!("mean {name}"), limits.at_most.or(limits.at_least), |it| {
                    Some(it.metrics[metric])
                });
            page.section(format!("The constraint: {}", self.constraint(metric)));
            page.chart(
                format!("The mean {name}"),
                format!("{APPROXIMATE} The upright line is the limit."),
                &plot,
            );
            self.add_table(&mut page, &[&self.figures_of(metric)[..], &[Column::Status]].concat());
        }
        let mut bars = BarChart::new("replications of all candidates so far");
        for place in self.ranked() {
            let dropped_at = found.candidates[place].dropped_at.unwrap_or(self.replications);
            bars.add(&self.designs[place].name, "", dropped_at as f64);
        }
        let caption = "A bar ends where its candidate was beaten or found infeasible, which the table calls \"out after\".";
        page.section("The race").chart("When each was dropped", caption, &bars);
        self.add_table(&mut page, &[Column::Status, Column::Replications, Column::DroppedAt]);
        page.section("Assumptions").paragraph(self.assumptions());
        Some(page)
    }
}
