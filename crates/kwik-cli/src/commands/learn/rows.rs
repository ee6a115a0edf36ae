//! Reading the data: each row's group, inputs and label.

use anyhow::anyhow;

use super::recipe::{Reading, Recipe};
use super::value::{Input, Value};
use crate::table::{Column, Row, Table};

pub(super) struct Rows {
    table: Table,
    layout: Layout,
}

struct Layout {
    by: Option<Column>,
    inputs: Vec<Column>,
    target: Option<Column>,
    input_reading: Reading,
    label_reading: Reading,
}

pub(super) struct DataRow<'a> {
    pub(super) input: Input,
    pub(super) row: Row<'a>,
    layout: &'a Layout,
}

impl Rows {
    pub(super) fn new(table: Table, recipe: &Recipe) -> anyhow::Result<Self> {
        let layout = Layout {
            by: recipe.by.as_deref().map(|name| table.column(name)).transpose()?,
            inputs: recipe
                .inputs
                .iter()
                .map(|name| table.column(name))
                .collect::<Result<_, _>>()?,
            target: table.find(&recipe.target),
            input_reading: recipe.input_reading(),
            label_reading: recipe.label_reading(),
        };
        let mut columns = foldhash::HashSet::default();
        for &column in layout.by.iter().chain(&layout.inputs).chain(&layout.target) {
            if !columns.insert(column) {
                let name = crate::print::safe(table.name(column));
                return Err(crate::usage!(
                    "`{name}` is named twice among --target, --by and --inputs"
                ));
            }
        }
        Ok(Self { table, layout })
    }

    pub(super) fn file(&self) -> &str {
        self.table.file()
    }

    pub(super) fn next(&mut self) -> anyhow::Result<Option<DataRow<'_>>> {
        let (layout, is_first) = (&self.layout, self.table.rows() == 0);
        let Some(row) = self.table.next_row()? else { return Ok(None) };
        let group = layout.by.map(|column| row.label(column)).transpose()?.unwrap_or_default();
        let inputs =
            layout.inputs.iter().map(|&column| read_cell(row, column, layout.input_reading));
        let inputs = inputs.collect::<Result<_, _>>().map_err(|error| {
            if is_first { anyhow!("{error:#}; --inputs chooses the input columns") } else { error }
        })?;
        Ok(Some(DataRow { input: (group.into(), inputs), row, layout }))
    }
}

impl DataRow<'_> {
    /// The label, unless the row is a query.
    pub(super) fn label(&self) -> anyhow::Result<Option<Value>> {
        let column = self.layout.target.filter(|&column| !is_query(self.row, column));
        column.map(|column| read_cell(self.row, column, self.layout.label_reading)).transpose()
    }
}

pub(super) fn is_query(row: Row<'_>, target: Column) -> bool {
    row.is_missing(target) || row.text(target) == "?"
}

pub(super) fn read_cell(row: Row<'_>, column: Column, reading: Reading) -> anyhow::Result<Value> {
    Ok(match reading {
        Reading::Number => Value::Number(row.number(column)?),
        Reading::Flip => Value::Number(f64::from(match row.text(column) {
            side if side.eq_ignore_ascii_case("heads") => true,
            side if side.eq_ignore_ascii_case("tails") => false,
            _ => row.boolean(column)?,
        })),
        Reading::Text => Value::Text(row.label(column)?.into()),
        Reading::NumberOrText => Value::guess(&row.label(column)?, || row.number(column).ok()),
    })
}
