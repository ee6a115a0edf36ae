//! Laying out text, and keeping users' text harmless.

use std::borrow::Cow;

use comfy_table::{CellAlignment, LineStyle, TableStyle};

use crate::say;

const PARAGRAPH_WIDTH: usize = 96;
const LONGEST_LABEL: usize = 80;

/// A label fit for one line of a message: control characters are spelled out, and a very long
/// label is cut.
pub(crate) fn safe(label: &str) -> Cow<'_, str> {
    match label.char_indices().nth(LONGEST_LABEL) {
        Some((end, _)) => format!("{}…", escape(&label[..end], steers_terminal)).into(),
        None => escape(label, steers_terminal),
    }
}

pub(super) fn escape_controls(text: &str) -> Cow<'_, str> {
    escape(text, |character| steers_terminal(character) && !matches!(character, '\n' | '\t'))
}

/// Control characters, and the marks that reverse the direction of the text after them.
fn steers_terminal(character: char) -> bool {
    character.is_control() || matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

fn escape(text: &str, unwanted: impl Fn(char) -> bool) -> Cow<'_, str> {
    if !text.contains(&unwanted) {
        return text.into();
    }
    let mut escaped = String::new();
    for character in text.chars() {
        if unwanted(character) {
            escaped.extend(character.escape_default());
        } else {
            escaped.push(character);
        }
    }
    escaped.into()
}

/// Prints prose, wrapped at a fixed width so that it reads the same everywhere.
pub(crate) fn paragraph(text: impl AsRef<str>) {
    let words: Vec<_> = text.as_ref().split_whitespace().collect();
    let layout = textwrap::Options::new(PARAGRAPH_WIDTH)
        .word_splitter(textwrap::WordSplitter::NoHyphenation)
        .break_words(false);
    say!("{}", textwrap::fill(&words.join(" "), layout));
}

/// Prints names and values, with the values aligned.
pub(crate) fn fields<'a>(fields: impl IntoIterator<Item = (&'a str, String)>) {
    let fields: Vec<_> = fields.into_iter().collect();
    let width = fields.iter().map(|(name, _)| name.chars().count()).max().unwrap_or(0);
    for (name, value) in fields {
        say!("  {name:width$}  {value}");
    }
}

/// Prints a table. Columns of numbers are aligned on the right.
pub(crate) fn table(header: &[impl AsRef<str>], rows: impl IntoIterator<Item = Vec<String>>) {
    let rows: Vec<_> = rows.into_iter().collect();
    let one_line = |cell: &str| escape(cell, steers_terminal).into_owned();
    let mut table = comfy_table::Table::new();
    table
        .load_style(TableStyle::new().header_separator(LineStyle::none().fill('─')))
        .set_header(header.iter().map(|name| one_line(name.as_ref())))
        .add_rows(rows.iter().map(|row| row.iter().map(|cell| one_line(cell))));
    for (index, column) in table.column_iter_mut().enumerate() {
        if looks_numeric(rows.iter().filter_map(|row| row.get(index))) {
            column.set_cell_alignment(CellAlignment::Right);
        }
    }
    say!("{}", table.trim_fmt());
}

/// Whether most of a column's cells begin like a number.
pub(crate) fn looks_numeric<'a>(cells: impl Iterator<Item = &'a String>) -> bool {
    let (mut numbers, mut words) = (0, 0);
    for cell in cells {
        match cell.trim_start_matches(['-', '+', '±', '<', '>', ' ']).chars().next() {
            Some('0'..='9') => numbers += 1,
            Some(_) => words += 1,
            None => {}
        }
    }
    numbers > 0 && numbers >= words
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn labels_cannot_steer_the_terminal() {
        assert_eq!(safe("a\u{1b}[2J\nb\u{202e}"), r"a\u{1b}[2J\nb\u{202e}");
        assert_eq!(safe("café 表"), "café 表");
        assert_eq!(safe(&"é".repeat(500)), "é".repeat(LONGEST_LABEL) + "…");
        assert_eq!(escape_controls("a\r\tb\n"), "a\\r\tb\n");
    }
}
