//! The comparison to ask about next, from the answers so far.

use std::collections::BTreeMap;
use std::path::PathBuf;

use kwik_report::{numbers, safe};
use kwik_runtime::{Context, Input, Located, Output, Result, ensure, invalid, option_names, usage};
use kwik_table::{Column, Interner, Name, Row, label_order};
use less_boltzmann::Interview;
use ndarray::Axis;
use serde::{Deserialize, Serialize};
use smart_default::SmartDefault;

use crate::account::{Account, quoted, short, told_by_account};
use crate::data::{self, Contest, Names, WINNER, count, watch_answers};
use crate::options::{self, DEFAULT_DELTA, DELTA, DataOptions, PRIOR, REPORT};
use crate::weights::{self, Estimate};

option_names!(ANSWERS = "answers", EPSILON = "epsilon");

/// So many posterior draws, times `delta`, go against an option that is just sure enough.
const CONTRARY_DRAWS: f64 = 200.0;
/// Less would take too many draws, and trust the prior too far.
const LEAST_DELTA: f64 = 1e-4;

/// The options of [`ask`].
#[derive(Clone, Debug, PartialEq, Deserialize, SmartDefault)]
#[cfg_attr(feature = "clap", derive(clap::Args))]
#[serde(default, deny_unknown_fields)]
#[non_exhaustive]
pub struct AskOptions {
    /// The answers so far: winner and loser, or situation, option and chosen
    #[cfg_attr(feature = "clap", arg(long, value_name = "CHOICES.csv"))]
    pub answers: Option<Input>,
    /// More answers, each the names of a winner and a loser
    #[serde(skip)]
    #[cfg_attr(feature = "clap", arg(skip))]
    pub told: Vec<(String, String)>,
    /// Columns that the reward depends on; a:b is a product [default: all the others]
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub features: Vec<String>,
    /// Features that hold words or codes: each gets a dummy for every level but the first
    #[cfg_attr(feature = "clap", arg(long, value_name = "A,B", value_delimiter = ','))]
    pub categorical: Vec<String>,
    /// Column that names each option [default: option, or else its number]
    #[cfg_attr(feature = "clap", arg(long, value_name = "COLUMN"))]
    pub option: Option<String>,
    /// Standard deviation of a normal prior on each weight, in the weight's own units [default: the
    /// features matter equally, and together spread the rewards by 3]
    #[cfg_attr(feature = "clap", arg(long, value_name = "SD"))]
    #[cfg_attr(feature = "clap", arg(value_parser = options::parse::positive))]
    #[cfg_attr(feature = "clap", arg(allow_negative_numbers = true))]
    pub prior: Option<f64>,
    /// Count an option as best also if no other's reward is more than this above it
    #[cfg_attr(feature = "clap", arg(long, default_value_t, hide_default_value = true))]
    #[cfg_attr(feature = "clap", arg(allow_negative_numbers = true))]
    pub epsilon: f64,
    /// Chance that a named option is not best
    #[default(DEFAULT_DELTA)]
    #[cfg_attr(feature = "clap", arg(long, default_value_t = DEFAULT_DELTA))]
    #[cfg_attr(feature = "clap", arg(value_parser = options::parse::delta))]
    pub delta: f64,
    /// Seed of the draws from the posterior
    #[cfg_attr(feature = "clap", arg(long, default_value_t))]
    pub seed: u64,
    /// Write a self-contained page with charts
    #[cfg_attr(feature = "clap", arg(long, value_name = "FILE.html"))]
    pub report: Option<PathBuf>,
}

/// The next question, or the best option.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct AskResult {
    /// The options to compare next, until the best is known.
    pub pair: Option<[String; 2]>,
    /// The best option, once its probability reaches `1 - delta`.
    pub best: Option<String>,
    /// The option that is most likely to be best.
    pub favourite: String,
    /// The posterior probability that it is. This rests on the prior, and is no guarantee.
    pub probability: f64,
    /// How many answers there are.
    pub answers: u64,
    /// The chance that a named option is not best.
    pub delta: f64,
    /// How far below the highest reward the best option may be.
    pub epsilon: f64,
    /// Each feature's weight, by Laplace's approximation to the posterior.
    pub weights: BTreeMap<String, Estimate>,
    #[serde(skip)]
    account: Account,
}

told_by_account!(AskResult);

/// Picks the comparison among a table of options that would tell most about the reward, or names the
/// best option if the answers so far make it sure enough.
///
/// # Errors
/// If an option is out of range, a table cannot be read, or an answer names no option of the table.
pub fn ask(input: &Input, options: &AskOptions, context: &Context) -> Result<AskResult> {
    let AskOptions { features, categorical, option, prior, epsilon, delta, seed, .. } =
        options.clone();
    options::check_delta(delta)?;
    ensure!(
        delta >= LEAST_DELTA,
        usage!("{DELTA} must be at least {LEAST_DELTA} here, not {delta:?}")
    );
    ensure!(
        epsilon == 0.0 || options::is_positive(epsilon),
        usage!("{EPSILON} must be 0 or positive, not {epsilon:?}")
    );
    prior.map(|deviation| options::check_positive(PRIOR, deviation)).transpose()?;
    let report = Output::claim_if(REPORT, options.report.as_deref(), context)?;
    let offers = data::read_options(
        input,
        &DataOptions { features, categorical, option, ..DataOptions::default() },
        None,
        context,
    )?;
    let (rows, labels) = in_order(&offers.names)?;

    let mut interview = Interview::new(offers.options.to_features().select(Axis(0), &rows))?;
    if let Some(deviation) = prior {
        interview = interview.with_prior(deviation)?;
    }
    let file = &offers.names.file;
    let answers = options.answers.as_ref().map(|input| read_answers(input, &labels, file, context));
    let mut answers = answers.transpose()?.unwrap_or_default();
    for (winner, loser) in &options.told {
        answers.push(contest(winner, loser, &labels, file)?);
    }
    answers.iter().try_for_each(|answer| interview.tell(answer))?;

    let _busy = context.busy("weighing the answers");
    let belief = interview.belief()?;
    let favourite =
        belief.favourite(epsilon, (CONTRARY_DRAWS / delta.min(DEFAULT_DELTA)) as usize, seed)?;
    let name = |option| labels.label(option).unwrap_or_default().to_owned();
    let pair = if favourite.probability < 1.0 - delta { belief.question() } else { None };
    let named = weights::named(&offers.names.layout.weights(), belief.estimates(), delta)?;
    let (pair, best) = (pair.map(|pair| pair.map(name)), name(favourite.option));
    let mut result = AskResult {
        account: Account::new(
            format!("The next question about {file}"),
            finding(pair.as_ref(), &best, favourite.probability, epsilon),
        ),
        best: pair.is_none().then(|| best.clone()),
        pair,
        favourite: best,
        probability: favourite.probability,
        answers: answers.iter().flatten().map(|(_, count)| count).sum::<f64>().round() as u64,
        delta,
        epsilon,
        weights: named.iter().cloned().collect(),
    };
    result.tell(&named, rows.len());
    result.account.write(report)?;
    Ok(result)
}

/// The rows in the order of their names, so that the order in the table decides nothing.
fn in_order(names: &Names) -> Result<(Vec<usize>, Interner)> {
    let mut rows: Vec<usize> = (0..names.options.of_row.len()).collect();
    rows.sort_by(|&a, &b| label_order(names.options.get(a), names.options.get(b)));
    let mut labels = Interner::default();
    for (place, label) in rows.iter().map(|&row| names.options.get(row)).enumerate() {
        ensure!(
            labels.intern(label) == place,
            invalid!(
                "{}: {} is named twice; list each option once, as one set",
                names.file,
                quoted(&[label])
            )
        );
    }
    Ok((rows, labels))
}

fn finding(pair: Option<&[String; 2]>, favourite: &str, probability: f64, epsilon: f64) -> String {
    let best = if epsilon > 0.0 {
        format!("within {} of the best", short(epsilon))
    } else {
        "the best".into()
    };
    // A share of draws cannot show certainty.
    let chance = if probability > 0.999 {
        "over 0.999".into()
    } else {
        format!("{:.3}", (probability * 1e3).floor() / 1e3)
    };
    let verdict = format!("{} is {best}, with probability {chance}.", quoted(&[favourite]));
    match pair {
        Some([one, other]) => format!(
            "Ask which is better: {} or {}. So far {verdict}",
            quoted(&[one]),
            quoted(&[other])
        ),
        None => format!("No more questions are needed: {verdict}"),
    }
}

impl AskResult {
    fn tell(&mut self, named: &[(String, Estimate)], options: usize) {
        let account = &mut self.account;
        account.fields(vec![
            ("options", numbers::count(options as u64)),
            ("answers", numbers::count(self.answers)),
        ]);
        if self.answers > 0 {
            weights::chart(account, &[("", named)], self.delta);
            account.table(
                &Estimate::HEADER[..5],
                named.iter().map(|(name, weight)| weight.row(name)[..5].to_vec()),
            );
        }
        if self.pair.is_some() {
            account.paragraph(format!(
                "Add the answer to a table of `winner,loser`, and give that as {ANSWERS}."
            ));
        }
        account.paragraph(
            "The probability is a posterior one, and no guarantee. It assumes that the reward is linear in \
             the features, that each weight has a normal prior, and that answers follow Boltzmann.",
        );
    }
}

/// Each option that was shown, with how often it was chosen.
type Answer = Vec<(usize, f64)>;

/// The answer that one option beat another.
fn contest(winner: &str, loser: &str, options: &Interner, source: &str) -> Result<Answer> {
    let find = |name| {
        options
            .get(&kwik_table::label(name))
            .ok_or_else(|| invalid!("{source} has no option `{}`", safe(name)))
    };
    let (winner, loser) = (find(winner)?, find(loser)?);
    ensure!(winner != loser, invalid!("the winner is also the loser"));
    Ok(vec![(winner, 1.0), (loser, 0.0)])
}

/// Reads pairs, or `situation,option,chosen`. `source` is where `options` came from.
fn read_answers(
    input: &Input,
    options: &Interner,
    source: &str,
    context: &Context,
) -> Result<Vec<Answer>> {
    let mut table = input.open(&[Name::required("winner").or(&["chosen", WINNER[1]])], context)?;
    let option = |row: &Row, column: Column| {
        let label = row.label(column)?;
        options.get(&label).ok_or_else(|| {
            row.error(column, format_args!("{source} has no option `{}`", safe(&label)))
        })
    };
    let (first, mut answers) = (table.column("winner")?, Vec::new());
    if let Some(contest) = Contest::find(&table, Some(first)) {
        let mut unread = watch_answers(&table, &contest.columns());
        while let Some(row) = table.next_row()? {
            let Some((_, wins)) = contest.read(&row)? else { continue };
            let [one, other] = contest.sides.map(|side| option(&row, side));
            unread.see(&row, None);
            answers.push([one?, other?].into_iter().zip(wins).collect());
        }
        unread.check()?;
        return Ok(answers);
    }
    let find =
        |name| table.column(name).at("answers have `winner,loser` or `situation,option,chosen`");
    let (situation, shown, mut situations) =
        (find("situation")?, find("option")?, Interner::default());
    let mut unread = watch_answers(&table, &[]);
    while let Some(row) = table.next_row()? {
        let id = situations.intern(&row.label(situation)?);
        unread.see(&row, Some(id));
        answers.resize(situations.len(), Vec::new());
        answers[id].push((option(&row, shown)?, count(&row, first)?));
    }
    unread.check()?;
    match situations.labels().zip(&answers).find(|(_, answer)| answer.len() < 2) {
        Some((label, _)) => Err(invalid!(
            "{}: situation {} has one row; list the options that lost too",
            table.file(),
            quoted(&[label])
        )),
        None => Ok(answers),
    }
}
