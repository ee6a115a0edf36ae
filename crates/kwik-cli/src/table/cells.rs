//! What the text of a cell means, numbers apart.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;

use crate::output::without_formula_guard;

/// One spelling for labels that look alike or that tools rewrite. Labels from flags go through
/// it too, so that they match those in files.
#[inline]
pub(crate) fn label(cell: &str) -> Cow<'_, str> {
    let cell = without_formula_guard(cell);
    // pandas writes 3 as 3.0 once a column has had a gap in it.
    let is_integer = |text: &&str| text.parse::<i64>().is_ok();
    composed(cell.strip_suffix(".0").filter(is_integer).unwrap_or(cell))
}

/// The name in a cell of the header.
pub(super) fn text(cell: &str) -> Cow<'_, str> {
    composed(without_formula_guard(cell))
}

/// Text with its accents composed and its no-break spaces plain.
#[inline]
fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.nfc().map(|character| if character == '\u{a0}' { ' ' } else { character }).collect()
}

/// How spreadsheets, pandas, R and databases write "no value".
pub(super) fn is_missing(cell: &str) -> bool {
    is_one_of(cell, &["", "na", "n/a", "#n/a", "<na>", "nan", "null"])
}

#[inline]
pub(super) fn boolean(cell: &str) -> Option<bool> {
    if let [digit @ (b'0' | b'1')] = cell.as_bytes() {
        Some(*digit == b'1')
    } else if is_one_of(cell, &["false", "no", "f", "n", "0.0", "0,0"]) {
        Some(false)
    } else if is_one_of(cell, &["true", "yes", "t", "y", "1.0", "1,0"]) {
        Some(true)
    } else {
        None
    }
}

fn is_one_of(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}
