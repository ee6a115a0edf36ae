//! How a table is arranged: a row an option, or a row a situation with columns for each option.

use kwik_runtime::{Result, ensure, usage};
use kwik_table::{Column, Interner, Role, Table, label};

use super::contest::Contest;
use crate::account::quoted;
use crate::options::WIDE;

/// What may stand between a feature's name and an option's.
const JOINERS: [char; 4] = ['_', '.', '-', ' '];

pub(super) enum Shape {
    Long,
    Wide(Vec<Alternative>),
    Pairs(Contest),
}

/// An option of a wide table.
pub(super) struct Alternative {
    pub(super) name: String,
    /// What the table may write in place of the name.
    pub(super) code: String,
}

impl Alternative {
    pub(super) fn is_called(&self, text: &str) -> bool {
        self.name.eq_ignore_ascii_case(text) || self.code.eq_ignore_ascii_case(text)
    }
}

impl Shape {
    /// Each option is `name` or `name=code`.
    pub(super) fn wide(options: &[String]) -> Result<Self> {
        ensure!(
            options.len() > 1,
            usage!("{WIDE} needs two or more options, as in {}", WIDE.set_to("car,bus"))
        );
        let mut alternatives: Vec<Alternative> = Vec::new();
        for option in options {
            let (name, code) = option.split_once('=').unwrap_or((option, option));
            let [name, code] = [name, code].map(|text| label(text.trim()).into_owned());
            ensure!(
                !name.is_empty()
                    && !code.is_empty()
                    && !alternatives
                        .iter()
                        .any(|other| other.is_called(&name) || other.is_called(&code)),
                usage!(
                    "each option in {WIDE} needs a name and a code of its own, unlike {}",
                    quoted(&[option])
                )
            );
            alternatives.push(Alternative { name, code });
        }
        Ok(Self::Wide(alternatives))
    }

    /// How many options a row of the table holds.
    pub(super) fn slots(&self) -> usize {
        match self {
            Self::Long => 1,
            Self::Wide(alternatives) => alternatives.len(),
            Self::Pairs(_) => 2,
        }
    }

    /// What each slot's columns have in their names.
    fn tags(&self) -> Vec<[&str; 2]> {
        match self {
            Self::Long => Vec::new(),
            Self::Wide(all) => all.iter().map(|one| [one.name.as_str(), &one.code]).collect(),
            Self::Pairs(contest) => contest.tags.to_vec(),
        }
    }

    /// Each slot's own column for a variable, or else the one that they share. A slot may lack one.
    pub(super) fn find(&self, table: &Table, variable: &str) -> Option<Vec<Option<Column>>> {
        let joined = |tag: &str| {
            table
                .find(&format!("{variable}{tag}"))
                .or_else(|| table.find(&format!("{tag}{variable}")))
        };
        let own: Vec<_> =
            self.tags().into_iter().map(|tags| tags.into_iter().find_map(joined)).collect();
        if own.iter().any(Option::is_some) {
            return Some(own);
        }
        table.find(variable).map(|shared| vec![Some(shared); self.slots()])
    }

    /// The variables that several slots have a column for, and the names of the other columns.
    pub(super) fn variables<'a>(&self, table: &'a Table) -> (Vec<String>, Vec<&'a str>) {
        let mut tags: Vec<&str> = self.tags().into_iter().flatten().collect();
        tags.sort_by_key(|tag| std::cmp::Reverse(tag.len()));
        let (mut variables, mut claimed, mut rest) = (Interner::default(), Vec::new(), Vec::new());
        for (column, _) in table.others().into_iter().filter(|&(_, role)| role == Role::Feature) {
            let name = table.name(column);
            let several = |stem| {
                let columns: Vec<Column> = self.find(table, stem)?.into_iter().flatten().collect();
                (columns.contains(&column) && columns.len() > 1).then_some((stem, columns))
            };
            if claimed.contains(&column) {
                continue;
            }
            match tags.iter().filter_map(|tag| stem(name, tag)).find_map(several) {
                Some((stem, columns)) => {
                    variables.intern(stem);
                    claimed.extend(columns);
                }
                None => rest.push(name),
            }
        }
        (variables.labels().map(String::from).collect(), rest)
    }
}

/// What is left of a column's name without the tag at its start or its end.
pub(super) fn stem<'a>(name: &'a str, tag: &str) -> Option<&'a str> {
    let at_end = name.split_at_checked(name.len().checked_sub(tag.len())?);
    let at_start = name.split_at_checked(tag.len()).map(|(tag, stem)| (stem, tag));
    let (stem, _) =
        at_end.into_iter().chain(at_start).find(|(_, end)| end.eq_ignore_ascii_case(tag))?;
    Some(stem.trim_matches(JOINERS)).filter(|stem| !stem.is_empty())
}
