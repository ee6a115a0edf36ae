//! What a certificate says of a declared structure: what it assumes, whether it fits, the chances
//! of its dice, and which dice or variables add most to the width.

use kwik_report::{IntervalPlot, Page, Summary, numbers, safe};
use kwik_rmax::Structured;
use serde::Serialize;

use super::certified::Certified;

const FACES_HEADER: [&str; 5] = ["die", "face", "estimate", "lower", "upper"];
/// More faces than this, over all the dice, are left to the JSON and the report.
const FACES_PRINTED: usize = 24;
const DICE_PLOTTED: usize = 8;
const SOURCES_SHOWN: usize = 5;

const DICE_NAMED: usize = 5;

impl Certified<'_> {
    /// What is taken on trust, as sentences that each begin with a space.
    pub(super) fn structure_assumptions(&self) -> String {
        let Some(structure) = self.experience.structure() else { return String::new() };
        if structure.variables() > 0 {
            return format!(
                " It takes your word for the rewards, that no state is missing, be it one that ends an \
                 episode, and that each of the {} moves independently, given the action and its parents.",
                numbers::plural(structure.variables() as u64, "variable")
            );
        }
        let mut text = " It takes your word that the structure has every outcome that can happen, \
                        with its reward and any probability that it gives."
            .to_owned();
        let names = self.labels.dice().iter().map(|die| format!("`{}`", safe(&die.name)));
        let dice = match structure.dice() {
            0 => return text,
            1 => format!("the die {}", names.collect::<String>()),
            2..=DICE_NAMED => format!("each of the dice {}", names.collect::<Vec<_>>().join(", ")),
            many => format!("each of the {} dice", numbers::count(many as u64)),
        };
        text += &format!(
            " Rolls of {dice} must be independent, with the same chances wherever it is rolled."
        );
        if self.experience.recorded_rolls().iter().flatten().any(|&rolls| rolls > 0) {
            text += " The rolls given must be a fair sample, and none may also be behind a \
                     transition that is counted.";
        }
        text
    }
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct DieFigures {
    die: String,
    rolls: u64,
    share: f64,
    faces: Vec<FaceFigures>,
}

#[derive(Clone, Debug, Serialize)]
struct FaceFigures {
    face: String,
    estimate: Option<f64>,
    lower: f64,
    upper: f64,
}

#[derive(Clone, Debug, Serialize)]
pub(super) struct VariableFigures {
    variable: usize,
    share: f64,
}

/// The dice or the variables that add most to the width.
pub(super) struct WidthSources {
    pub(super) noun: &'static str,
    pub(super) header: &'static [&'static str],
    pub(super) rows: Vec<Vec<String>>,
}

impl Certified<'_> {
    pub(super) fn dice(&self) -> Vec<DieFigures> {
        let dice = self.certificate.shared_distributions().iter().zip(self.labels.dice());
        dice.map(|(die, labels)| DieFigures {
            die: labels.name.clone(),
            rolls: die.samples,
            share: die.share,
            faces: (die.chances.iter().zip(&labels.faces))
                .map(|(it, face)| FaceFigures {
                    face: face.clone(),
                    estimate: it.estimate,
                    lower: it.lower,
                    upper: it.upper,
                })
                .collect(),
        })
        .collect()
    }

    pub(super) fn variables(&self) -> Vec<VariableFigures> {
        let variables = self.experience.structure().map_or(0, |it| it.variables());
        let shared = self.certificate.shared_distributions().iter().take(variables).enumerate();
        shared.map(|(variable, it)| VariableFigures { variable, share: it.share }).collect()
    }

    /// `None` unless dice or variables account for most of the width.
    pub(super) fn width_sources(&self) -> Option<WidthSources> {
        let dice =
            self.dice().into_iter().map(|it| (it.share, vec![it.die, numbers::count(it.rolls)]));
        let variables =
            self.variables().into_iter().map(|it| (it.share, vec![it.variable.to_string()]));
        let mut parts: Vec<_> = dice.chain(variables).filter(|part| part.0 > 0.0).collect();
        if parts.iter().map(|part| part.0).sum::<f64>() < 0.5 {
            return None;
        }
        parts.sort_by(|a, b| b.0.total_cmp(&a.0));
        let rows = parts.into_iter().take(SOURCES_SHOWN);
        let rows =
            rows.map(|(share, cells)| [cells, vec![numbers::percent(share)]].concat()).collect();
        Some(if self.dice().is_empty() {
            WidthSources { noun: "variables", header: &["variable", "share of the width"], rows }
        } else {
            WidthSources { noun: "dice", header: &["die", "rolls", "share of the width"], rows }
        })
    }

    pub(super) fn summarise_dice(&self, summary: &mut Summary) {
        let rows = face_rows(&self.dice());
        if (1..=FACES_PRINTED).contains(&rows.len()) {
            summary.gap().line("The chance of each face:").gap().table(&FACES_HEADER, rows);
        }
    }

    pub(super) fn describe_dice(&self, page: &mut Page) {
        let dice = self.dice();
        if dice.is_empty() {
            return;
        }
        page.section("The dice").paragraph("These intervals hold together with the certificate.");
        for die in dice.iter().take(DICE_PLOTTED) {
            let mut plot = IntervalPlot::new("chance");
            for FaceFigures { face, estimate, lower, upper } in &die.faces {
                estimate.inspect(|&estimate| plot.add(face, "", estimate, *lower, *upper));
            }
            let caption = format!(
                "From {}. The dot is the frequency seen.",
                numbers::plural(die.rolls, "roll")
            );
            page.chart(format!("The chance of each face of {}", die.die), caption, &plot);
        }
        page.table(&FACES_HEADER, face_rows(&dice));
    }
}

fn face_rows(dice: &[DieFigures]) -> Vec<Vec<String>> {
    let row = |die: &DieFigures, face: &FaceFigures| {
        // Four places, with the bounds rounded outward.
        let shown =
            |chance: f64, round: fn(f64) -> f64| format!("{:.4}", round(chance * 1e4) / 1e4);
        let estimate = face.estimate.map_or("unseen".into(), |it| shown(it, f64::round));
        let (lower, upper) = (shown(face.lower, f64::floor), shown(face.upper, f64::ceil));
        vec![die.die.clone(), face.face.clone(), estimate, lower, upper]
    };
    dice.iter().flat_map(|die| die.faces.iter().map(move |face| row(die, face))).collect()
}
