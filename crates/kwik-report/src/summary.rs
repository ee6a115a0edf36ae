//! A result as plain text.

use comfy_table::{CellAlignment, LineStyle, TableStyle};

use crate::escape::{escape_controls, one_line};
use crate::numbers::looks_numeric;
use crate::spelling::Spelling;

/// Fixed, so that a summary reads the same everywhere.
const PARAGRAPH_WIDTH: usize = 96;

/// Paragraphs, fields and tables, laid out for a terminal when rendered.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Summary {
    blocks: Vec<Block>,
}

#[derive(Clone, Debug, PartialEq)]
enum Block {
    Line(String),
    Paragraph(String),
    Fields(Vec<(String, String)>),
    Table { header: Vec<String>, rows: Vec<Vec<String>> },
}

impl Summary {
    /// An empty summary.
    pub fn new() -> Self {
        Self::default()
    }

    /// Adds a line that is never wrapped.
    pub fn line(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Line(text.into()))
    }

    /// Adds an empty line, unless the summary ends in one.
    pub fn gap(&mut self) -> &mut Self {
        let last = self.blocks.iter().rfind(|block| **block != Block::Fields(Vec::new()));
        if last == Some(&Block::Line(String::new())) { self } else { self.line("") }
    }

    /// Adds prose, to be wrapped.
    pub fn paragraph(&mut self, text: impl Into<String>) -> &mut Self {
        self.push(Block::Paragraph(text.into()))
    }

    /// Adds names and values, with the values aligned.
    pub fn fields<'a>(&mut self, fields: impl IntoIterator<Item = (&'a str, String)>) -> &mut Self {
        self.push(Block::Fields(
            fields.into_iter().map(|(name, value)| (name.into(), value)).collect(),
        ))
    }

    /// Adds a table. Columns of numbers are aligned on the right.
    pub fn table(
        &mut self,
        header: &[impl AsRef<str>],
        rows: impl IntoIterator<Item = Vec<String>>,
    ) -> &mut Self {
        let header = header.iter().map(|name| name.as_ref().into()).collect();
        self.push(Block::Table { header, rows: rows.into_iter().collect() })
    }

    /// The text, each line with its newline. Nothing in it can steer a terminal.
    pub fn render(&self, spelling: Spelling) -> String {
        let text: String = self.blocks.iter().map(|block| block.render(spelling)).collect();
        escape_controls(&text).into_owned()
    }

    fn push(&mut self, block: Block) -> &mut Self {
        self.blocks.push(block);
        self
    }
}

impl Block {
    fn render(&self, spelling: Spelling) -> String {
        match self {
            Self::Line(text) => format!("{}\n", spelling.spell(text)),
            Self::Paragraph(text) => wrapped(&spelling.spell(text)) + "\n",
            Self::Fields(fields) => {
                let width = fields.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
                let lines =
                    fields.iter().map(|(name, value)| format!("  {name:width$}  {value}\n"));
                spelling.spell(&lines.collect::<String>()).into_owned()
            }
            Self::Table { header, rows } => tabulated(header, rows, spelling) + "\n",
        }
    }
}

fn wrapped(text: &str) -> String {
    let words: Vec<_> = text.split_whitespace().collect();
    let layout = textwrap::Options::new(PARAGRAPH_WIDTH)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    textwrap::fill(&words.join(" "), layout)
}

fn tabulated(header: &[String], rows: &[Vec<String>], spelling: Spelling) -> String {
    let shown = |cell: &String| one_line(&spelling.spell(cell)).into_owned();
    let mut table = comfy_table::Table::new();
    table
        .load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')))
        .set_header(header.iter().map(shown))
        .add_rows(rows.iter().map(|row| row.iter().map(shown)));
    for (index, column) in table.column_iter_mut().enumerate() {
        if looks_numeric(rows.iter().filter_map(|row| row.get(index))) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    table.trim_fmt()
}
