//! A rule as a picture: its tests from left to right, and a card of bars for each leaf.

use kwik_report::numbers::{count, plural, significant};
use kwik_uplift::Tree;
use maud::{Markup, html};

use crate::result::{Arm, Group};
use crate::rule::condition;

/// The width of a level, of its box and of a leaf's card, and the height of a line.
const LEVEL: usize = 160;
const BOX: usize = 136;
const CARD: usize = 320;
const LINE: usize = 19;
/// Where a card's bars begin, and the longest.
const BARS: (f64, f64) = (118.0, 100.0);
const ARMS_DRAWN: usize = 6;
const CHOSEN: &str = "#0b6bb5";
const FAINT: &str = "#5a6575";

pub(crate) fn mean(mean: f64) -> String {
    if mean.is_nan() { "-".into() } else { significant(mean, 3) }
}

pub(crate) fn tree(tree: &Tree<String>, groups: &[Group<'_>]) -> Markup {
    let levels = groups.iter().map(|it| it.conditions.len()).max().unwrap_or(0);
    let means = groups.iter().flat_map(drawn).map(|arm| arm.mean);
    let span = means.fold((0.0_f64, 0.0_f64), |span, it| (span.0.min(it), span.1.max(it)));
    let pitch = 42 + LINE * groups.first().map_or(0, |it| drawn(it).len());
    let drawing = Drawing { groups, cards: levels * LEVEL, pitch, span };
    let (width, height) = (drawing.cards + CARD + 2, groups.len() * pitch);
    html! {
        svg viewBox={ "-1 0 " (width) " " (height) } width=(width) font-size="13" role="img" {
            (drawing.node(tree, 0, 0).0)
        }
    }
}

/// The rule's own action and the commonest others, in their usual order.
fn drawn<'a>(group: &'a Group<'a>) -> Vec<&'a Arm<'a>> {
    let mut arms = Vec::from_iter(group.arms.iter().enumerate());
    arms.sort_by_key(|(_, arm)| (arm.action != group.action, std::cmp::Reverse(arm.rows)));
    arms.truncate(ARMS_DRAWN);
    arms.sort_by_key(|(place, _)| *place);
    arms.into_iter().map(|(_, arm)| arm).collect()
}

/// Text of at most `room` letters, which shows whole when it is pointed at.
fn fitted(text: &str, room: usize) -> Markup {
    let end = text.char_indices().nth(room - 1).filter(|_| text.chars().count() > room);
    html! { @if let Some((end, _)) = end { (text[..end]) "…" title { (text) } } @else { (text) } }
}

struct Drawing<'a> {
    groups: &'a [Group<'a>],
    /// How far right the cards stand, and how far apart.
    cards: usize,
    pitch: usize,
    /// What the bars cover.
    span: (f64, f64),
}

impl Drawing<'_> {
    /// A subtree whose leaves begin with the one at `first`, and the point that an edge runs to.
    fn node(&self, tree: &Tree<String>, level: usize, first: usize) -> (Markup, (usize, usize)) {
        let Tree::Split { feature, test, then, otherwise } = tree else {
            let top = first * self.pitch;
            return (self.card(&self.groups[first], top), (self.cards, top + self.pitch / 2));
        };
        let branches = [
            ("yes", self.node(then, level + 1, first)),
            ("else", self.node(otherwise, level + 1, first + then.leaves().len())),
        ];
        let (x, y) = (level * LEVEL, branches.iter().map(|(_, (_, end))| end.1).sum::<usize>() / 2);
        let middle = x + BOX / 2;
        let picture = html! {
            @for (answer, (picture, end)) in &branches {
                @let path = format!("M{middle} {y}V{}H{}", end.1, end.0);
                @let beside = if end.1 < y { end.1 - 5 } else { end.1 + 15 };
                path d=(path) fill="none" stroke=(FAINT) {}
                text x=(middle + 8) y=(beside) fill=(FAINT) { (answer) }
                (picture)
            }
            rect x=(x) y=(y - 22) width=(BOX) height="44" rx="8" fill="#f5f6f8" stroke=(FAINT) {}
            g text-anchor="middle" {
                text x=(middle) y=(y - 4) font-weight="600" { (fitted(feature, 17)) }
                text x=(middle) y=(y + 13) { (fitted(&condition(test, true), 20)) }
            }
        };
        (picture, (x, y))
    }

    fn card(&self, group: &Group<'_>, top: usize) -> Markup {
        let (least, span) = (self.span.0, (self.span.1 - self.span.0).max(f64::MIN_POSITIVE));
        let (place, right) = (|mean: f64| BARS.0 + BARS.1 * (mean - least) / span, CARD - 10);
        html! {
            g transform={ "translate(" (self.cards) " " (top) ")" } {
                rect y="5" width=(CARD) height=(self.pitch - 10) rx="8" fill="#fff" stroke=(CHOSEN) {}
                text x="10" y="25" font-weight="600" fill=(CHOSEN) { (fitted(group.action, 26)) }
                text x=(right) y="25" text-anchor="end" { (plural(group.rows, "row")) }
                @for (y, arm) in (45..).step_by(LINE).zip(drawn(group)) {
                    @let [from, to] = [arm.mean.min(0.0), arm.mean.max(0.0)].map(place);
                    @let colour = if arm.action == group.action { CHOSEN } else { "#b4bcc8" };
                    text x="10" y=(y) { (fitted(arm.action, 15)) }
                    rect x=(from) y=(y - 11) width=(to - from) height="13" fill=(colour) {}
                    text x=(to + 5.0) y=(y) { (mean(arm.mean)) }
                    text x=(right) y=(y) text-anchor="end" fill=(FAINT) { (count(arm.rows)) }
                }
            }
        }
    }
}
