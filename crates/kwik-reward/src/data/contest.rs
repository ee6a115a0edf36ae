//! A table of pairs: who met in each row, and how it ended.

use std::borrow::Cow;

use kwik_report::safe;
use kwik_runtime::unread::Meaning;
use kwik_runtime::{Result, ensure};
use kwik_table::{Column, Row, Table, boolean, is_number, label};

use super::response::count;

/// The usual names of the two sides' columns, each with its short form.
const SIDES: [[[&str; 2]; 2]; 6] = [
    [["left"; 2], ["right"; 2]],
    [["model_a", "a"], ["model_b", "b"]],
    [["player_a", "a"], ["player_b", "b"]],
    [["team1"; 2], ["team2"; 2]],
    [["home"; 2], ["away"; 2]],
    [["white"; 2], ["black"; 2]],
];
/// What the column of winners may be called. The second comes with a column of flags for each side.
pub(crate) const WINNER: [&str; 2] = ["winner", "winner_model_a"];
const TIES: [&str; 11] = [
    "tie", "tied", "draw", "drawn", "1/2-1/2", "0.5", "0,5", "both", "bothbad", "neither", "equal",
];

pub(crate) struct Contest {
    /// The columns of the two names.
    pub(crate) sides: [Column; 2],
    /// What each side's columns have in their names.
    pub(super) tags: [[&'static str; 2]; 2],
    outcome: Outcome,
    times: Option<Column>,
    /// Yes for a tie.
    flags: Vec<Column>,
    /// Words or scores, of which some mean a tie.
    results: Vec<Column>,
}

enum Outcome {
    /// The pairs are still to be played.
    Open,
    /// The sides are the winner and the loser.
    First,
    /// The winner's side or name. A side has no short form if that is also somebody's name.
    Named { column: Column, has_short_forms: bool },
    /// A yes for the side that won.
    Flagged([Column; 2]),
}

/// The two names of a row, and their wins. A tie is half a win each.
pub(super) type Played<'a> = ([Cow<'a, str>; 2], [f64; 2]);

impl Contest {
    /// If the table is one of pairs. `chosen` is its column of choices, if it should have one.
    pub(crate) fn find(table: &Table, chosen: Option<Column>) -> Option<Self> {
        let pair = |names: [&str; 2]| Some([table.find(names[0])?, table.find(names[1])?]);
        let ordered = [["winner"; 2], ["loser"; 2]];
        let (sides, tags) = [ordered]
            .into_iter()
            .chain(SIDES)
            .find_map(|tags| Some((pair(tags.map(|tag| tag[0]))?, tags)))?;
        let flags = pair([WINNER[1], "winner_model_b"]);
        let outcome = match (chosen, flags) {
            (None, _) => Outcome::Open,
            (Some(column), _) if tags == ordered => {
                (column == sides[0]).then_some(Outcome::First)?
            }
            (Some(column), Some(flags)) if column == flags[0] => Outcome::Flagged(flags),
            (Some(column), _) => {
                // A long table may have counts for choices, and features that are called like sides.
                let is_count = |cell: &String| is_number(cell) || boolean(cell).is_some();
                let may_be_long = table.find(WINNER[0]) != Some(column)
                    || table.find("option").or(table.find("situation")).is_some();
                if may_be_long && table.cells_in_sight(column).iter().all(is_count) {
                    return None;
                }
                let mut names = sides.iter().flat_map(|&side| table.cells_in_sight(side));
                let has_short_forms =
                    !names.any(|name| tags.iter().any(|tag| name.eq_ignore_ascii_case(tag[1])));
                Outcome::Named { column, has_short_forms }
            }
        };
        let all = |names: &mut dyn Iterator<Item = &str>| {
            names
                .filter_map(|name| table.find(name))
                .filter(|&column| Some(column) != chosen)
                .collect()
        };
        Some(Self {
            sides,
            tags,
            outcome,
            times: table.find("count"),
            flags: all(&mut Meaning::Tie.names().chain(["winner_tie"])),
            results: all(
                &mut ["result", "outcome", "verdict", "decision", "status", "score"].into_iter()
            ),
        })
    }

    /// Whether the columns are `winner` and `loser`, and not two sides.
    pub(super) fn is_ordered(&self) -> bool {
        matches!(self.outcome, Outcome::First)
    }

    /// Those that say how a row counts.
    pub(crate) fn columns(&self) -> Vec<Column> {
        self.times.iter().chain(&self.flags).chain(&self.results).copied().collect()
    }

    /// `None` if a name met itself, which arenas allow and which tells nothing.
    pub(crate) fn read<'a>(&self, row: &Row<'a>) -> Result<Option<Played<'a>>> {
        let names = [row.label(self.sides[0])?, row.label(self.sides[1])?];
        let is_open = matches!(self.outcome, Outcome::Open);
        if names[0] == names[1] && !is_open {
            ensure!(!self.is_ordered(), row.line_error("the winner is also the loser"));
            return Ok(None);
        }
        let mut is_tie = self.results.iter().any(|&column| says_tie(row.text(column)));
        for &column in &self.flags {
            is_tie |= says_tie(row.text(column)) || row.flag(column)?;
        }
        let winner = match self.outcome {
            _ if is_tie => None,
            Outcome::Open | Outcome::First => Some(0),
            Outcome::Named { column, has_short_forms } => {
                self.winner(row, column, &names, has_short_forms)?
            }
            Outcome::Flagged([first, second]) => {
                let (first, second) = (row.flag(first)?, row.flag(second)?);
                ensure!(
                    first != second,
                    row.line_error("just one side must be marked as the winner, or else a tie")
                );
                Some(usize::from(second))
            }
        };
        let times = self.times.map_or(Ok(1.0), |column| count(row, column))?;
        Ok(Some((
            names,
            [0, 1].map(|side| times * winner.map_or(0.5, |won| f64::from(won == side))),
        )))
    }

    /// The side that won, or `None` for a tie.
    fn winner(
        &self,
        row: &Row,
        column: Column,
        names: &[Cow<str>; 2],
        has_short_forms: bool,
    ) -> Result<Option<usize>> {
        let text = row.text(column);
        let by_tag =
            |form: usize| self.tags.iter().position(|tag| letters(tag[form]).eq(letters(text)));
        let by_name = || {
            let name = row.label(column).unwrap_or_else(|_| label(text));
            names.iter().position(|other| *other == name)
        };
        let side = by_tag(0).or_else(by_name).or_else(|| by_tag(1).filter(|_| has_short_forms));
        let side = side.or_else(|| ["1-0", "0-1"].iter().position(|&result| result == text));
        let [first, second] = self.tags.map(|tag| tag[0]);
        ensure!(
            side.is_some() || says_tie(text),
            row.error(
                column,
                format_args!(
                    "expected `{first}`, `{second}`, the winner's name or `tie`, found `{}`",
                    safe(text)
                )
            )
        );
        Ok(side)
    }
}

/// Without case, or what joins words.
fn letters(text: &str) -> impl Iterator<Item = u8> {
    text.bytes().filter(|byte| !b" _-.".contains(byte)).map(|byte| byte.to_ascii_lowercase())
}

/// By its first word, as in `tie (bothbad)`, `tie-both-good` or `both_bad`.
fn says_tie(text: &str) -> bool {
    TIES.iter().any(|tie| {
        text.split_at_checked(tie.len()).is_some_and(|(start, rest)| {
            start.eq_ignore_ascii_case(tie) && !rest.starts_with(char::is_alphanumeric)
        })
    })
}
