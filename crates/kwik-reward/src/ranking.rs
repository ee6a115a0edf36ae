//! The ranking that contests between names give, in words, charts and JSON.

use kwik_report::{IntervalPlot, LineChart, Series, numbers};
use kwik_runtime::Context;
use serde::Serialize;

use crate::account::{Account, confidence, quoted};
use crate::data::Survey;
use crate::options::{JSON, PERSON};

/// So many names are printed, and drawn with their labels.
const MOST_SHOWN: usize = 60;

/// A name's place in a ranking.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Ranked {
    /// The name.
    pub name: String,
    /// Its log strength, about the mean of all. A lead of 1 is odds of e to 1.
    pub score: f64,
    /// The best rank that it may have, where 1 is the top. The intervals of all names hold together
    /// with probability about `1 - delta`.
    pub best_rank: usize,
    /// The worst.
    pub worst_rank: usize,
}

pub(crate) struct Ranking {
    /// From the highest score to the lowest.
    pub(crate) places: Vec<Ranked>,
    /// What to say of the names that have no finite score of their own.
    one_sided: Option<String>,
    delta: f64,
}

impl Ranking {
    pub(crate) fn new(
        found: &less_boltzmann::Ranking,
        names: &[String],
        delta: f64,
        context: &Context,
    ) -> Self {
        let place = |((name, &score), &[best_rank, worst_rank]): ((&String, &f64), &[usize; 2])| {
            Ranked { name: name.clone(), score, best_rank, worst_rank }
        };
        let mut places: Vec<_> =
            names.iter().zip(&found.scores).zip(&found.ranks).map(place).collect();
        places.sort_by(|a, b| b.score.total_cmp(&a.score));
        let one_sided: Vec<&str> = found.one_sided.iter().map(|&name| &*names[name]).collect();
        let one_sided = (!one_sided.is_empty()).then(|| {
            format!(
                "{} never lost to the rest or never won, alone or as a group. One tie is added for each \
                 such name, which keeps its score finite, so go by its ranks and not its score.",
                quoted(&one_sided)
            )
        });
        one_sided.iter().for_each(|text| context.warning(text));
        Self { places, one_sided, delta }
    }

    pub(crate) fn finding(&self) -> String {
        let (top, confidence) = (&self.places[0], confidence(self.delta));
        let (name, all) = (quoted(&[&top.name]), numbers::count(self.places.len() as u64));
        if top.worst_rank == 1 {
            return format!(
                "{name} is first of the {all} names, at about {confidence} confidence."
            );
        }
        format!(
            "{name} has the highest score. At about {confidence} confidence its rank is from 1 to {}, \
             and {} of the {all} names could be first.",
            numbers::count(top.worst_rank as u64),
            numbers::count(self.places.iter().filter(|place| place.best_rank == 1).count() as u64)
        )
    }

    pub(crate) fn tell(&self, account: &mut Account, survey: &Survey, has_prior: bool) {
        let numbered = || (1_u32..).zip(&self.places);
        let ends = |place: &Ranked| (place.best_rank as f64, place.worst_rank as f64);
        let together = format!(
            "All the intervals hold together, at about {} confidence.",
            confidence(self.delta)
        );
        let mut plot = IntervalPlot::new("rank").beside(None);
        for (rank, place) in numbered().take(MOST_SHOWN) {
            plot.add(&place.name, "", rank.into(), ends(place).0, ends(place).1);
        }
        let is_cut = self.places.len() > MOST_SHOWN;
        if is_cut {
            let band = numbered().map(|(rank, place)| (rank.into(), ends(place).0, ends(place).1));
            let by_score = numbered().map(|(rank, _)| (rank.into(), rank.into()));
            let chart = LineChart::new("names, from the highest score", "rank")
                .with(Series::band("best to worst rank", band))
                .with(Series::line("rank by score", by_score));
            account.chart("The ranks of all names", &together, &chart);
        }
        let title = if is_cut { format!("The first {MOST_SHOWN} names") } else { "Ranks".into() };
        account.chart(&title, &format!("A dot is the rank by score. {together}"), &plot);

        let header = ["rank", "name", "score", "best rank", "worst rank"];
        let rows = numbered().map(|(rank, Ranked { name, score, best_rank, worst_rank })| {
            vec![
                rank.to_string(),
                name.clone(),
                format!("{score:.4}"),
                best_rank.to_string(),
                worst_rank.to_string(),
            ]
        });
        account.page.table(&header, rows.clone());
        account.summary.gap().table(&header, rows.take(MOST_SHOWN));
        if is_cut {
            account
                .summary
                .gap()
                .paragraph(format!("These are the first {MOST_SHOWN} names; {JSON} gives all."));
        }
        self.one_sided.iter().for_each(|text| account.paragraph(text));
        let independent = if survey.has_persons {
            let judges = numbers::count(survey.choices.persons() as u64);
            format!(
                "that the {judges} judges are an independent sample of those whose ranking you want"
            )
        } else {
            format!(
                "that the contests are independent; if a judge or a prompt recurs, name its column with {PERSON}"
            )
        };
        account.paragraph(format!(
            "A score is a Bradley–Terry log strength, about the mean of all, and a tie is half a win each. \
             {together} That is a large-sample approximation, not a guarantee. It assumes that one score \
             a name explains who wins, and {independent}.{}",
            if has_prior { " The scores and ranks also rest on the prior." } else { "" }
        ));
    }
}
