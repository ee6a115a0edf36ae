//! A rule in the user's own names: printed, saved and applied to new rows.

use std::path::Path;

use kwik_report::{OptionName, numbers, safe};
use kwik_runtime::{Context, Input, Output, Result};
use kwik_table::{Column, Name, Row, Table, Writer};
use kwik_uplift::{Test, Tree};
use serde::{Deserialize, Serialize};

use crate::spellings::Spellings;
use crate::values::number;

/// Of the saved file.
pub(crate) const KIND: &str = "rule";

/// A tree that gives an action to each row of a table.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Unchecked")]
pub struct Rule {
    pub(crate) tree: Tree<String>,
    /// Those that the tree tests.
    features: Vec<Described>,
    /// Of each one's categories.
    #[serde(skip)]
    spellings: Vec<Spellings>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct Described {
    pub(crate) name: String,
    /// Those that the log had, in the order of their bytes, or `None` for numbers.
    pub(crate) categories: Option<Vec<String>>,
}

#[derive(Deserialize)]
struct Unchecked {
    tree: Tree<String>,
    features: Vec<Described>,
}

impl TryFrom<Unchecked> for Rule {
    type Error = String;

    fn try_from(Unchecked { tree, mut features }: Unchecked) -> Result<Self, String> {
        for (name, test) in tree.tests() {
            let own = features.iter().find(|it| it.name == *name);
            if own.is_none_or(|it| it.categories.is_some() != matches!(test, Test::OneOf(_))) {
                return Err(format!("its features do not allow its test of `{}`", safe(name)));
            }
        }
        features.iter_mut().filter_map(|it| it.categories.as_mut()).for_each(|it| it.sort());
        Ok(Self::over(features, tree))
    }
}

/// What a test asks of its feature, such as "<= 45", or the opposite.
pub(crate) fn condition(test: &Test<String>, passes: bool) -> String {
    let (sign, not) = if passes { ("<=", "") } else { (">", "not ") };
    let name = |it: &String| if it.is_empty() { "blank".into() } else { safe(it).to_string() };
    match test {
        Test::AtMostOrBlank(most) if passes => format!("<= {most} or is blank"),
        Test::AtMost(most) | Test::AtMostOrBlank(most) => format!("{sign} {most}"),
        Test::Blank => format!("is {not}blank"),
        Test::OneOf(all) => {
            format!("is {not}{}", Vec::from_iter(all.iter().map(name)).join(" or "))
        }
    }
}

/// The lines of `tree`, whose first test begins with `word`.
fn lines(tree: &Tree<String>, word: &str) -> Vec<String> {
    let (head, branch, rest) = match tree {
        Tree::Leaf { .. } => (if word == "if" { "everyone" } else { "else" }.into(), tree, vec![]),
        Tree::Split { feature, test, then, otherwise } => {
            let head = format!("{word} {} {}", safe(feature), condition(test, true));
            (head, &**then, lines(otherwise, "else if"))
        }
    };
    let Tree::Leaf { action } = branch else {
        let inner = lines(branch, "if").into_iter().map(|line| format!("    {line}"));
        return [format!("{head}:")].into_iter().chain(inner).chain(rest).collect();
    };
    [vec![format!("{head}: {}", safe(action))], rest].concat()
}

impl Rule {
    pub(crate) fn new(tree: &Tree, features: &[Described], arm: impl Fn(usize) -> String) -> Self {
        let category = |&feature: &u32, &category: &u32| {
            let categories = features[feature as usize].categories.as_deref();
            categories.map_or(String::new(), |it| it[category as usize].clone())
        };
        let name = |&feature: &u32| features[feature as usize].name.clone();
        let tree = tree.renamed(&name, &category, &|&it| arm(it as usize));
        let is_tested = |it: &&Described| tree.tests().iter().any(|test| *test.0 == it.name);
        Self::over(features.iter().filter(is_tested).cloned().collect(), tree)
    }

    fn over(features: Vec<Described>, tree: Tree<String>) -> Self {
        let spellings =
            |it: &Described| Spellings::new(it.categories.as_deref().unwrap_or_default());
        Self { spellings: features.iter().map(spellings).collect(), tree, features }
    }

    /// Reads what [`save`](Self::save) wrote.
    ///
    /// # Errors
    /// If the file holds no rule.
    pub fn load(path: &Path, context: &Context) -> Result<Self> {
        kwik_runtime::load(path, KIND, context)
    }

    /// Writes it as JSON.
    ///
    /// # Errors
    /// If `path` cannot be written, or holds other work.
    pub fn save(&self, path: &Path, context: &Context) -> Result<()> {
        kwik_runtime::save(&Output::claim(OptionName::new("path"), path, context)?, KIND, self)
    }

    /// The columns that it needs.
    pub fn features(&self) -> impl Iterator<Item = &str> {
        self.features.iter().map(|it| it.name.as_str())
    }

    /// The rule as `if` and `else`.
    pub fn lines(&self) -> Vec<String> {
        lines(&self.tree, "if")
    }

    pub(crate) fn columns(&self, table: &Table) -> Result<Vec<Column>> {
        self.features().map(|name| Ok(table.column(name)?)).collect()
    }

    /// The row's action, and the place of any feature that has a category new to the rule.
    pub(crate) fn action(&self, row: &Row<'_>, at: &[Column]) -> Result<(&str, Option<usize>)> {
        let (mut cells, mut new) = (Vec::with_capacity(at.len()), None);
        for (Described { name, categories }, &column) in self.features.iter().zip(at) {
            let Some(known) = categories.as_ref().filter(|_| !row.is_missing(column)) else {
                cells.push((name, number(row, column)?, "".into()));
                continue;
            };
            let mut own = row.label(column)?;
            if known.binary_search_by(|it| it.as_str().cmp(&own)).is_err() {
                let found = self.spellings[cells.len()].find(&own);
                match found.map_err(|doubt| row.error(column, doubt.to_string()))? {
                    Some(usual) => own = usual.into(),
                    None => new = Some(cells.len()),
                }
            }
            cells.push((name, f64::NAN, own));
        }
        let passes = |name: &String, test: &Test<String>| {
            cells.iter().any(|cell| cell.0 == name && test.passes(cell.1, |it| *it == cell.2))
        };
        Ok((self.tree.action(&passes), new))
    }

    /// The action for each row of `rows`.
    ///
    /// # Errors
    /// If a column is missing, or holds text where the rule tests a number.
    pub fn predict(&self, rows: &Input, context: &Context) -> Result<Vec<&str>> {
        let mut actions = Vec::new();
        let keep = |_: &Row<'_>, action| {
            actions.push(action);
            Ok(())
        };
        self.apply(self.open(rows, context)?, keep, context)?;
        Ok(actions)
    }

    /// The table `rows` as CSV, with a last column `action`, or `rule_action` if it has one.
    ///
    /// # Errors
    /// As [`predict`](Self::predict).
    pub fn annotate(&self, rows: &Input, context: &Context) -> Result<Vec<u8>> {
        let table = self.open(rows, context)?;
        let (columns, mut own) = (table.columns(), String::from("action"));
        while table.find(&own).is_some() {
            own.insert_str(0, "rule_");
        }
        let names = columns.iter().map(|&column| table.name(column)).chain([own.as_str()]);
        let mut writer = Writer::new(Vec::new(), &Vec::from_iter(names))?;
        let write = |row: &Row<'_>, action: &str| {
            let cells = columns.iter().map(|&column| row.text(column));
            cells.chain([action]).try_for_each(|cell| writer.label(cell))?;
            Ok(writer.end_row()?)
        };
        self.apply(table, write, context)?;
        Ok(writer.finish()?)
    }

    fn open(&self, rows: &Input, context: &Context) -> Result<Table> {
        rows.open(&Vec::from_iter(self.features().map(Name::required)), context)
    }

    fn apply<'a>(
        &'a self,
        mut table: Table,
        mut take: impl FnMut(&Row<'_>, &'a str) -> Result<()>,
        context: &Context,
    ) -> Result<()> {
        let (columns, mut news, mut first) = (self.columns(&table)?, 0, String::new());
        while let Some(row) = table.next_row()? {
            let (action, new) = self.action(&row, &columns)?;
            if let Some(place) = new.filter(|_| news == 0) {
                let [cell, name] = [row.text(columns[place]), &self.features[place].name].map(safe);
                first = format!("`{cell}` for `{name}` ({})", row.location());
            }
            news += u64::from(new.is_some());
            take(&row, action)?;
        }
        if news > 0 {
            context.warning(format!(
                "a category that the rule never saw takes its `else` branch; {} had one, first {first}",
                numbers::plural(news, "row")
            ));
        }
        Ok(())
    }
}
