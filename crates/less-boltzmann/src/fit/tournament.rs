//! Contests between pairs of names: the Bradley–Terry model, and a ranking from it.

use std::ops::Range;

use ndarray::Array2;

use super::ranks::{Gap, rank_intervals};
use super::sandwich::{self, add_outer_product};
use super::{Candidates, Fit, Fitter, StdErrors};
use crate::choices::total;
use crate::prediction::quantile;
use crate::{Choices, Error, check, cholesky};

/// Newman's iteration only finds where Newton's method starts, so it need not finish.
const MOST_SWEEPS: usize = 50;
const SETTLED: f64 = 1e-9;

/// A fit to contests, from [`Fitter::rank`].
#[derive(Debug, Clone, PartialEq)]
#[non_exhaustive]
pub struct Ranking {
    /// The fit.
    pub fit: Fit,
    /// Each name's log strength, about their mean.
    pub scores: Vec<f64>,
    /// Each name's best and worst rank, counted from 1.
    pub ranks: Vec<[usize; 2]>,
    /// The names that have no finite score without an added tie: alone or as a group, they never
    /// lost to the rest or never won.
    pub one_sided: Vec<usize>,
}

impl Fitter {
    /// Fits contests between names, and bounds every name's rank. The bounds all hold together with
    /// probability about `1 - delta`: that rests on a large-sample approximation.
    ///
    /// Each situation has two rows, and `names` numbers the name in each from 0. The last features
    /// must be a dummy for each name but the first. A situation's choices are contests that ended
    /// alike: wins for one row or, if both have a share, ties.
    ///
    /// Without a prior, each [one-sided](Ranking::one_sided) name gets one more tie, spread over its
    /// contests. The strength of LESS plays no part.
    ///
    /// # Errors
    /// As [`fit`](Self::fit), and if there is not one name a row or a feature for each. Without a
    /// prior, [`Error::Unconnected`].
    pub fn rank(&self, choices: &Choices, names: &[usize], delta: f64) -> Result<Ranking, Error> {
        let options = choices.options();
        check::length("names", options.rows(), names.len())?;
        let last = names.iter().copied().max().unwrap_or(0);
        check::at_least("features for the names", last, options.features())?;
        let (delta, first) = (check::delta(delta)?, options.features() - last);
        let contests = Contests { choices, names: options.by_position(names), count: last + 1 };

        let mut counts = choices.counts().to_vec();
        let mut record = contests.record(&counts);
        let (groups, mut chains) = (record.groups(), vec![None; last + 1]);
        let (mut candidates, mut one_sided) = (Candidates::new(self.model, options)?, Vec::new());
        if self.prior.is_none() {
            let main = groups[record.hub()];
            let names: Vec<usize> = (0..=last).filter(|&name| groups[name] != main).collect();
            if !names.is_empty() {
                return Err(Error::Unconnected { names });
            }
            one_sided = record.one_sided();
            one_sided.iter().for_each(|&name| chains[name] = Some(record.chains(name)));
            if !one_sided.is_empty() {
                contests.add_ties(&one_sided, &record, &mut counts);
                record = contests.record(&counts);
            }
            candidates.start[first..].copy_from_slice(&record.constants());
        }
        let mut solution = candidates.best(choices, &counts, self.precision())?;
        let weights = solution.maximum.parameters.clone();
        let classical = solution.maximum.information.inverse();
        let residuals = contests.residuals(&weights, &counts);
        let robust = match self.std_errors {
            StdErrors::ByPerson => {
                Some(sandwich::by_person(&solution.likelihood(choices, &counts, false), &weights)?)
            }
            StdErrors::Classical if residuals.decisive == 1.0 => None,
            _ => Some(residuals.products),
        };
        let robust = robust.map(|meat| cholesky::sandwich(&classical, &meat));

        let mut scores = [&[0.0], &weights[first..]].concat();
        let mean = total(&scores) / scores.len() as f64;
        scores.iter_mut().for_each(|score| *score -= mean);
        let persons = (self.std_errors == StdErrors::ByPerson).then(|| choices.persons());
        let judging = persons.map(|_| contests.judging(delta));
        // An added tie is no evidence, so real results must lead from one name to the other.
        let can_claim = |ahead: usize, behind: usize| match (&chains[ahead], &chains[behind]) {
            (Some([below, _]), _) => below[behind],
            (_, Some([_, above])) => above[ahead],
            _ => true,
        };
        let gap = |a: usize, b: usize| {
            let (i, j) = (first + a - 1, (b > 0).then(|| first + b - 1));
            let of = |matrix: &Array2<f64>| {
                matrix[[i, i]] + j.map_or(0.0, |j| matrix[[j, j]] - 2.0 * matrix[[i, j]])
            };
            // A sandwich is noisy for names with few contests, so it only ever widens.
            let by_contest = residuals.decisive * of(&classical);
            let widening = judging.as_ref().map_or(1.0, |it| it.widening[a].max(it.widening[b]));
            let variance = widening * by_contest.max(robust.as_ref().map_or(0.0, of));
            let least = residuals.information[a].min(residuals.information[b]);
            let own_share = (least * of(&classical)).recip().min(1.0) * by_contest / variance;
            (groups[a] == groups[b] && widening.is_finite()).then_some(Gap { variance, own_share })
        };
        let freedom = judging.as_ref().map(|it| it.freedom);
        let ranks = rank_intervals(&scores, gap, can_claim, freedom, delta);

        if !one_sided.is_empty() {
            solution.maximum.log_likelihood =
                choices.log_likelihood(&weights, vec![0.0; counts.len()]);
        }
        let covariance = robust.filter(|_| self.std_errors != StdErrors::Classical);
        let fit = Fit::new(
            solution.model,
            solution.maximum,
            &covariance.unwrap_or(classical),
            false,
            persons,
        )?;
        Ok(Ranking { fit, scores, ranks, one_sided })
    }
}

struct Contests<'a> {
    choices: &'a Choices,
    /// By position.
    names: Vec<usize>,
    count: usize,
}

/// How the contests went, beside what the fit expects.
struct Residuals {
    /// Of each name's score, if all the others were known.
    information: Vec<f64>,
    /// The sum of the outer products of each contest's gradient.
    products: Array2<f64>,
    /// The share that were not ties. Ties shrink the variance of an outcome at least that much.
    decisive: f64,
}

/// How many judges the errors by person rest on.
struct Judging {
    freedom: usize,
    /// What each name's variances are multiplied by, as fewer judges saw it. It is infinite for one.
    widening: Vec<f64>,
}

/// A few persons may judge most contests. This many would tell as much if all judged equally often.
fn effective_judges(judged: impl Iterator<Item = f64>) -> f64 {
    let (sum, squares) = judged.fold((0.0, 0.0), |(sum, squares), n| (sum + n, squares + n * n));
    (sum * sum / squares + 0.25).floor()
}

impl Contests<'_> {
    /// Each contest's two positions.
    fn pairs(&self) -> impl Iterator<Item = (usize, usize)> {
        let is_contest = |span: &Range<usize>| span.len() == 2;
        self.choices.options().spans().filter(is_contest).map(|span| (span.start, span.start + 1))
    }

    fn record(&self, counts: &[f64]) -> Record {
        let mut wins = Array2::<f64>::zeros((self.count, self.count));
        for (a, b) in self.pairs() {
            wins[[self.names[a], self.names[b]]] += counts[a];
            wins[[self.names[b], self.names[a]]] += counts[b];
        }
        let rivals = |name: usize| {
            let all =
                (0..self.count).map(|rival| (rival, [wins[[name, rival]], wins[[rival, name]]]));
            all.filter(|(_, [won, lost])| won + lost > 0.0).collect()
        };
        Record((0..self.count).map(rivals).collect())
    }

    fn add_ties(&self, names: &[usize], record: &Record, counts: &mut [f64]) {
        let mut shares = vec![0.0; self.count];
        names.iter().for_each(|&name| shares[name] = 0.5 / total(&record.totals(name)));
        for (a, b) in self.pairs() {
            let half = (counts[a] + counts[b]) * (shares[self.names[a]] + shares[self.names[b]]);
            (counts[a], counts[b]) = (counts[a] + half, counts[b] + half);
        }
    }

    /// `fitted` are the counts with any added ties.
    fn residuals(&self, weights: &[f64], fitted: &[f64]) -> Residuals {
        let (options, counts) = (self.choices.options(), self.choices.counts());
        let mut products = Array2::zeros((weights.len(), weights.len()));
        let (mut information, mut ties, mut gaps) = (vec![0.0; self.count], 0.0, Vec::new());
        for (a, b) in self.pairs().filter(|&(a, b)| counts[a] + counts[b] > 0.0) {
            gaps.clear();
            gaps.extend(options.reward_features().side_by_side(a, b).map(|(k, [a, b])| (k, a - b)));
            let lead: f64 = gaps.iter().map(|&(k, gap)| weights[k] * gap).sum();
            let (chance, played) = (1.0 / (1.0 + (-lead).exp()), counts[a] + counts[b]);
            for position in [a, b] {
                information[self.names[position]] +=
                    (fitted[a] + fitted[b]) * chance * (1.0 - chance);
            }
            let square = (counts[a] - played * chance).powi(2) / self.choices.made(a..b + 1);
            add_outer_product(&mut products, square, &gaps);
            ties += if counts[a] > 0.0 && counts[b] > 0.0 { played } else { 0.0 };
        }
        Residuals { information, products, decisive: 1.0 - ties / (total(counts) + 1.0) }
    }

    fn judging(&self, delta: f64) -> Judging {
        let (persons, counts) =
            (self.choices.person_numbers().unwrap_or_default(), self.choices.counts());
        let (mut judged, mut seen) = (vec![0.0; self.choices.persons()], Vec::new());
        for (a, b) in self.pairs() {
            for chosen in [a, b].into_iter().filter(|&it| counts[it] > 0.0) {
                judged[persons[chosen]] += counts[chosen];
                seen.extend([a, b].map(|it| ((self.names[it], persons[chosen]), counts[chosen])));
            }
        }
        seen.sort_by_key(|it| it.0);
        let all = effective_judges(judged.into_iter()).max(2.0);
        // Student's point for the strictest claim, and the bias of a sandwich from so many judges.
        let tail = delta / (self.count * self.count) as f64;
        let margin = |it: f64| quantile(tail, Some(it as usize - 1)).powi(2) * it / (it - 1.0);
        let mut widening = vec![f64::INFINITY; self.count];
        for of_name in seen.chunk_by(|a, b| a.0.0 == b.0.0) {
            let by_judge = of_name.chunk_by(|a, b| a.0 == b.0);
            let own = effective_judges(by_judge.map(|same| same.iter().map(|it| it.1).sum()));
            if own >= 2.0 {
                widening[of_name[0].0.0] = margin(own.min(all)) / margin(all);
            }
        }
        Judging { freedom: all as usize - 1, widening }
    }
}

/// Each name's rivals, with its wins and losses against each.
struct Record(Vec<Vec<(usize, [f64; 2])>>);

impl Record {
    /// A name's wins and losses.
    fn totals(&self, name: usize) -> [f64; 2] {
        [0, 1].map(|side| self.0[name].iter().map(|rival| rival.1[side]).sum())
    }

    /// A name that has both won and lost often, and so stands in the main body.
    fn hub(&self) -> usize {
        let fewer = |name| self.totals(name).into_iter().fold(f64::INFINITY, f64::min);
        (0..self.0.len())
            .map(|name| (fewer(name), name))
            .fold((-1.0, 0), |a, b| if b.0 > a.0 { b } else { a })
            .1
    }

    /// Marks with `start` each unmarked name that a chain of such `links` leads to from it.
    fn mark(&self, start: usize, links: fn([f64; 2]) -> bool, marks: &mut [Option<usize>]) {
        let mut waiting = vec![start];
        marks[start].get_or_insert(start);
        while let Some(name) = waiting.pop() {
            for &(rival, record) in &self.0[name] {
                if marks[rival].is_none() && links(record) {
                    marks[rival] = Some(start);
                    waiting.push(rival);
                }
            }
        }
    }

    /// A mark for each name, which those share that are linked by contests.
    fn groups(&self) -> Vec<Option<usize>> {
        let mut groups = vec![None; self.0.len()];
        (0..self.0.len()).for_each(|name| self.mark(name, |_| true, &mut groups));
        groups
    }

    /// Whether a chain of wins or ties leads from `name` to each name, and from each to it.
    fn chains(&self, name: usize) -> [Vec<bool>; 2] {
        let links: [fn([f64; 2]) -> bool; 2] = [|[won, _]| won > 0.0, |[_, lost]| lost > 0.0];
        links.map(|links| {
            let mut marks = vec![None; self.0.len()];
            self.mark(name, links, &mut marks);
            marks.iter().map(Option::is_some).collect()
        })
    }

    /// The scores are finite just if chains of wins lead from every name to every other (Ford's
    /// condition). These are the names for which that fails, from the hub or to it.
    fn one_sided(&self) -> Vec<usize> {
        let [below, above] = self.chains(self.hub());
        (0..self.0.len()).filter(|&name| !(below[name] && above[name])).collect()
    }

    /// The log strength of each name less the first's, by the iteration of Newman (2023).
    fn constants(&self) -> Vec<f64> {
        let mut strengths = vec![1.0_f64; self.0.len()];
        for _ in 0..MOST_SWEEPS {
            let mut is_settled = true;
            for (name, rivals) in self.0.iter().enumerate() {
                let (mut above, mut below) = (0.0, 0.0);
                for &(rival, [won, lost]) in rivals {
                    let share = (strengths[name] + strengths[rival]).recip();
                    (above, below) = (above + won * strengths[rival] * share, below + lost * share);
                }
                let strength = (above / below).clamp(1e-100, 1e100);
                is_settled &= (strength / strengths[name] - 1.0).abs() < SETTLED;
                strengths[name] = strength;
            }
            if is_settled {
                break;
            }
        }
        strengths[1..].iter().map(|strength| (strength / strengths[0]).ln()).collect()
    }
}
