//! A trial's result in sentences, in a summary and on a page.

use kwik_evaluate::Assessment;
use kwik_findings::figures::{
    HOW_TO_READ, ask_for_range, between, confidence, plot, sentence, shown, table, toward_zero,
};
use kwik_findings::refuted;
use kwik_report::numbers::{count, percent, plural, rough_count, significant};
use kwik_report::{Page, Summary, safe};
use kwik_runtime::JobResult;
use kwik_task::option_names::FEATURES;

use crate::drawing;
use crate::result::{Group, Range, TrialResult};

/// With more actions than this, a table of the leaves gives only the chosen one's outcome.
const ARMS_TABULATED: usize = 6;
const GAPS_NAMED: usize = 5;
const WITHDRAWN: &str =
    "No bound or estimate is given, since the data refutes what they would rest on.";

impl TrialResult {
    /// For the policy at 0 and the baseline at 1.
    fn name(&self, index: usize) -> String {
        let usual = match (index, &self.improvement, self.rule()) {
            (1, ..) => "the baseline",
            (_, None, _) => "this policy",
            (_, _, Some(_)) => "the rule",
            _ => "the best candidate",
        };
        self.names[index].clone().unwrap_or(usual.into())
    }

    fn unit(&self) -> &'static str {
        if self.persons < self.rows { "person" } else { "row" }
    }

    pub(crate) fn quantity(&self) -> String {
        let noun = if self.scale.minimize { "cost" } else { "reward" };
        format!("{noun} of a decision{}", self.whose())
    }

    /// Persons with many rows count for no more, so this is not the mean over all decisions.
    fn whose(&self) -> &'static str {
        if self.persons < self.rows { " for the average person" } else { "" }
    }

    fn claim(&self) -> String {
        let (found, policy) = (&self.evaluation, self.name(0));
        let verb = if self.scale.minimize { "costs" } else { "earns" };
        let other = found.baseline.as_ref().and_then(shown).filter(|_| !self.is_the_baseline());
        let other = other.map_or(String::new(), |it| format!(", and {} about {it}", self.name(1)));
        let earnings = match shown(&found.policy) {
            _ if self.is_withdrawn() => return WITHDRAWN.into(),
            Some(own) => format!("{policy} {verb} about {own} a decision{}{other}.", self.whose()),
            None => format!("too little was seen to estimate what {policy} {verb}."),
        };
        format!("{} {}{}", sentence(earnings), sentence(self.proof(verb)), self.outlook())
    }

    fn proof(&self, verb: &str) -> String {
        let (found, least, most) = (&self.evaluation, self.scale.least, self.scale.most);
        let (policy, baseline) = (self.name(0), self.name(1));
        let is_binary = self.scale.range == Range::Binary;
        let proviso = if is_binary { " if rewards can only be 0 or 1" } else { "" };
        let sure = format!("with {} confidence{proviso}", confidence(self.delta));
        if self.is_the_baseline() {
            return format!("no rule was found that does better than {baseline}.");
        } else if self.scale.range == Range::Seen {
            return format!(
                "nothing is proved, since nothing limits a reward. {}",
                ask_for_range(None)
            );
        }
        let Some(gain) = found.gain else {
            let (range, none) = (between(&found.policy, (least, most)), "no bound is proved.");
            return range.map_or(none.into(), |range| format!("it {verb} {range}, {sure}."));
        };
        let settled = |word: &str, verb: &str, least: f64| {
            let least = toward_zero(least);
            format!("{policy} is {word} than {baseline}: it {verb} at least {least}, {sure}.")
        };
        let range = between(&gain, (least - most, most - least));
        let range = range.map_or(String::new(), |it| format!(" The gain is {it}, {sure}."));
        match (found.better(), &self.improvement) {
            (Some(true), _) if self.scale.minimize => settled("better", "saves", gain.lower),
            (Some(true), _) => settled("better", "gains", gain.lower),
            (_, Some(_)) => format!("no rule was proved better than {baseline}.{range}"),
            (Some(false), _) => settled("worse", "loses", -gain.upper),
            _ => format!("whether {policy} is better than {baseline} is unknown.{range}"),
        }
    }

    fn outlook(&self) -> String {
        let gain = self.evaluation.gain.filter(|_| !self.is_the_baseline());
        let Some(estimate) = gain.as_ref().and_then(shown) else { return String::new() };
        let more = self.more_needed().map_or(String::new(), |(aim, more)| {
            let more = rough_count(more as u64);
            let premise = match Some(aim) == gain.and_then(|it| it.value()) {
                true => "that is right".into(),
                false => format!("it is really as high as {}", significant(aim, 2)),
            };
            format!(" If {premise}, about {more} more {}s would settle it.", self.unit())
        });
        format!(" The estimated gain is {estimate}.{more}")
    }

    /// What goes before the rule's lines.
    fn introduction(&self, groups: &[Group<'_>]) -> String {
        let is_settled = self.rule().is_some() || self.is_the_baseline();
        let unproved = if is_settled { "" } else { " It is only a candidate." };
        match groups {
            [only] if self.features.is_empty() => format!(
                "The best single action seems to be `{}`.{unproved} To look for a rule that treats \
                 people differently, list {FEATURES}.",
                safe(only.action)
            ),
            [only] => format!(
                "One action seems best for everyone: `{}`. No rule that treats people differently \
                 did clearly better.{unproved}",
                safe(only.action)
            ),
            _ => format!(
                "This is the rule.{unproved} A blank or a category that a test does not name takes \
                 its `else` branch."
            ),
        }
    }

    fn heading(&self) -> String {
        let (rows, actions) =
            (plural(self.rows as u64, "row"), plural(self.offered as u64, "action"));
        let mut text = format!("From {rows} with {actions}.");
        if self.persons < self.rows {
            let (persons, name) = (plural(self.persons as u64, "person"), safe(&self.person));
            text += &format!(" `{name}` names {persons}, and each counts once.");
        }
        if self.improvement.is_some() && !self.is_withdrawn() {
            let held_out = plural(self.findings.persons as u64, self.unit());
            text += &format!(" The figures come from {held_out} that were held out.");
        }
        if self.is_weighted && !self.is_withdrawn() {
            let effective = count(self.findings.effective.round() as u64);
            text += &format!(" The effective sample size is {effective}.");
        }
        text
    }

    /// What the logs do not cover, for the policy at 0 or the baseline at 1.
    fn uncovered(&self, index: usize) -> Option<String> {
        let mut gaps = self.gaps();
        gaps.retain(|gap| gap.of_baseline == (index == 1));
        let share = Some(gaps.iter().map(|gap| gap.share).sum::<f64>()).filter(|&it| it > 0.0)?;
        let named = gaps.iter().filter_map(|gap| gap.action).take(GAPS_NAMED);
        let which = match Vec::from_iter(named.map(|it| format!("`{}`", safe(it)))).join(", ") {
            named if named.is_empty() => "never or almost never takes there".into(),
            named => format!("never could take there, such as {named}"),
        };
        Some(format!(
            "In about {} of rows, {} takes an action that the log {which}. The bounds allow for any \
             reward in those.",
            percent((share + 1e-9).min(1.0)),
            self.name(index)
        ))
    }

    pub(crate) fn assumptions(&self) -> String {
        let independent = format!("the {}s are independent draws from one population", self.unit());
        let declared = format!("rewards are from {} to {}", self.scale.least, self.scale.most);
        let all = [
            (true, independent.as_str()),
            (true, "their number did not depend on the rewards"),
            (
                self.is_weighted,
                "each action was drawn with its stated chance, among actions that are all known",
            ),
            (self.is_weighted, "the features and the policy were settled before that draw"),
            (
                self.is_weighted && self.persons < self.rows,
                "an action changes neither a person's other rows nor their number",
            ),
            (self.scale.range == Range::Declared, &declared),
            (self.scale.range == Range::Binary, "every reward is 0 or 1, as in the logs"),
        ];
        let all = Vec::from_iter(all.into_iter().filter_map(|(holds, it)| holds.then_some(it)));
        let is_given = self.improvement.is_none() && self.is_weighted;
        let chosen =
            if is_given { " The policy must have been chosen without these logs." } else { "" };
        format!(
            "This assumes that {}.{chosen} Each further try, with other options or more rows, is \
             another chance of a wrong bound.",
            all.join("; that ")
        )
    }

    fn figures(&self) -> Vec<(String, Assessment)> {
        let found = &self.evaluation;
        let names = [self.name(0), self.name(1), "gain".into()].map(|it| it.replace('`', ""));
        let all = names.into_iter().zip([Some(found.policy), found.baseline, found.gain]);
        all.filter_map(|(name, it)| Some((name, it?))).collect()
    }

    /// A sentence, a header and rows.
    fn leaf_table(&self, groups: &[Group<'_>]) -> (String, Vec<String>, Vec<Vec<String>>) {
        let is_wide = self.offered <= ARMS_TABULATED;
        let arms =
            if is_wide { self.actions[..self.offered].to_vec() } else { vec!["mean".into()] };
        let rows = groups.iter().map(|group| {
            let who = Some(group.conditions.join(", ")).filter(|it| !it.is_empty());
            let first = [who.unwrap_or("everyone".into()), count(group.rows), group.action.into()];
            let arms = group.arms.iter().filter(|arm| is_wide || arm.action == group.action);
            first.into_iter().chain(arms.map(|arm| drawing::mean(arm.mean))).collect()
        });
        let text = format!(
            "The mean {} under {} action, in the rows held out. These are not bounds.",
            self.quantity(),
            if is_wide { "each" } else { "the rule's" }
        );
        (text, [["who", "rows", "gets"].map(String::from).to_vec(), arms].concat(), rows.collect())
    }
}

impl JobResult for TrialResult {
    fn summary(&self) -> Summary {
        let (mut summary, groups) = (Summary::new(), self.groups());
        summary.paragraph(self.claim()).gap();
        refuted::summarise(&self.refuted, &mut summary);
        if let Some(candidate) = self.improvement.as_ref().filter(|_| !self.is_withdrawn()) {
            summary.paragraph(self.introduction(&groups)).gap();
            if groups.len() > 1 {
                candidate.rule.lines().iter().for_each(|it| _ = summary.line(format!("  {it}")));
                summary.gap();
            }
            let (text, header, rows) = self.leaf_table(&groups);
            summary.paragraph(text).gap().table(&header, rows).gap();
        }
        summary.paragraph(self.heading()).gap();
        if !self.is_withdrawn() {
            let (header, rows) = table(&self.figures());
            summary.table(&header, rows).gap();
        }
        (0..2).filter_map(|it| self.uncovered(it)).for_each(|it| _ = summary.paragraph(it).gap());
        summary.paragraph(self.assumptions());
        summary
    }

    fn page(&self) -> Option<Page> {
        let title = if self.improvement.is_some() { "kwik certify" } else { "kwik evaluate" };
        let (mut page, figures) = (Page::new(title, self.claim()), self.figures());
        page.paragraph(self.heading());
        refuted::describe(&self.refuted, &mut page);
        if let Some(candidate) = self.improvement.as_ref().filter(|_| !self.is_withdrawn()) {
            let groups = self.groups();
            let (text, header, rows) = self.leaf_table(&groups);
            page.section("The rule").paragraph(self.introduction(&groups));
            page.figure("Who gets what", text, drawing::tree(&candidate.rule.tree, &groups));
            page.table(&header, rows);
        }
        if !self.is_withdrawn() {
            let (values, gain) = figures.split_at(figures.len().min(2));
            page.section("The figures");
            for (title, axis, rows) in
                [("The gain", "gain in the", gain), ("The value", "mean", values)]
            {
                let plot = plot(format!("{axis} {}", self.quantity()), rows);
                plot.iter().for_each(|plot| _ = page.chart(title, HOW_TO_READ, plot));
            }
            let (header, rows) = table(&figures);
            page.table(&header, rows);
        }
        (0..2).filter_map(|it| self.uncovered(it)).for_each(|it| _ = page.paragraph(it));
        page.section("Assumptions").paragraph(self.assumptions());
        Some(page)
    }
}
