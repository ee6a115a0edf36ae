//! What the text of a cell means, numbers apart.

use std::borrow::Cow;

use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::decompose_compatible;

/// A spreadsheet saves TRUE and FALSE in its user's language.
const SPREADSHEET_BOOLEANS: [(&str, &str); 15] = [
    ("WAHR", "FALSCH"),
    ("VRAI", "FAUX"),
    ("VERDADERO", "FALSO"),
    ("VERDADEIRO", "FALSO"),
    ("VERO", "FALSO"),
    ("WAAR", "ONWAAR"),
    ("SANT", "FALSKT"),
    ("SAND", "FALSK"),
    ("SANN", "USANN"),
    ("TOSI", "EPÄTOSI"),
    ("PRAWDA", "FAŁSZ"),
    ("PRAVDA", "NEPRAVDA"),
    ("IGAZ", "HAMIS"),
    ("DOĞRU", "YANLIŞ"),
    ("ИСТИНА", "ЛОЖЬ"),
];

/// One spelling for labels that look alike or that tools rewrite. Labels from options go through
/// it too, so that they match those in files.
pub fn label(cell: &str) -> Cow<'_, str> {
    let is_word =
        cell.starts_with(char::is_alphabetic) && cell.is_ascii() && !cell.starts_with("np.");
    let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'_';
    if is_word || cell.bytes().all(is_plain) || is_plain_tuple(cell) {
        return cell.into();
    }
    rewritten(without_formula_guard(cell))
}

/// Digits in brackets, with a space after each comma and nowhere else.
fn is_plain_tuple(cell: &str) -> bool {
    let is_plain = |pair: &[u8]| {
        matches!(
            pair,
            [b'(' | b' ', b'0'..=b'9'] | [b'0'..=b'9', b'0'..=b'9' | b',' | b')'] | b", "
        )
    };
    cell.starts_with('(') && cell.as_bytes().windows(2).all(is_plain)
}

fn rewritten(cell: &str) -> Cow<'_, str> {
    let parts = cell.strip_prefix('(').and_then(|rest| rest.strip_suffix(')'));
    let tuple = parts.and_then(|parts| parts.split(',').map(integer).collect::<Option<Vec<_>>>());
    match tuple {
        Some(parts) => format!("({})", parts.join(", ")).into(),
        None => integer(cell).unwrap_or_else(|| composed(cell)),
    }
}

/// The whole number in pandas's `3.0`, R's `1e+05`, and NumPy's `np.int64(3)` and `3.000e+00`.
fn integer(text: &str) -> Option<Cow<'_, str>> {
    let text = text.trim();
    let call = text.strip_prefix("np.").and_then(|call| call.strip_suffix(')')?.split_once('('));
    let text = call.map_or(text, |(_, argument)| argument);
    let zeros = text.split_once('.').filter(|(_, fraction)| {
        !fraction.is_empty() && fraction.bytes().all(|digit| digit == b'0')
    });
    let digits = zeros.map_or(text, |(whole, _)| whole);
    if digits.parse::<i64>().is_ok() {
        return Some(if digits == "-0" { "0" } else { digits }.into());
    }
    // Programs write the exponent's sign. Without it, `1e5` may as well be a name.
    let number = text.contains("e+") || text.contains("E+");
    let number = number.then(|| text.parse::<f64>().ok())??;
    (number.fract() == 0.0 && number.abs() < 9e18).then(|| (number as i64).to_string().into())
}

/// The `3` of `3,0`.
pub(crate) fn before_zero_decimals(cell: &str) -> Option<&str> {
    let (whole, zeros) = cell.strip_suffix('0')?.split_once(',')?;
    (zeros.bytes().all(|digit| digit == b'0') && whole.parse::<i64>().is_ok()).then_some(whole)
}

/// The name in a cell of the header.
pub(crate) fn text(cell: &str) -> Cow<'_, str> {
    composed(without_formula_guard(cell))
}

/// Text with its accents composed and its no-break spaces plain.
fn composed(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return text.into();
    }
    text.nfc().map(|character| if character == '\u{a0}' { ' ' } else { character }).collect()
}

/// Text with the full-width and half-width forms of East Asian keyboards at their usual width.
pub fn usual_width(text: &str) -> Cow<'_, str> {
    let is_form = |character| matches!(character, '\u{3000}' | '\u{ff01}'..='\u{ffee}');
    if !text.contains(is_form) {
        return text.into();
    }
    let mut usual = String::new();
    text.chars().for_each(|character| match is_form(character) {
        true => decompose_compatible(character, |part| usual.push(part)),
        false => usual.push(character),
    });
    usual.nfc().collect()
}

/// Whether the cell says "no value", as spreadsheets, pandas, R and databases write it.
pub fn is_missing(cell: &str) -> bool {
    is_one_of(cell, &["", "na", "n/a", "#n/a", "<na>", "nan", "null"])
}

/// What the cell says, if it is true or false, yes or no, or 1 or 0.
pub fn boolean(cell: &str) -> Option<bool> {
    if let [digit @ (b'0' | b'1')] = cell.as_bytes() {
        Some(*digit == b'1')
    } else if is_one_of(cell, &["false", "no", "f", "n", "0.0", "0,0"]) {
        Some(false)
    } else if is_one_of(cell, &["true", "yes", "t", "y", "1.0", "1,0"]) {
        Some(true)
    } else {
        let is = |word: &str| cell.eq_ignore_ascii_case(word);
        let pair = SPREADSHEET_BOOLEANS.iter().find(|&&(yes, no)| is(yes) || is(no));
        pair.map(|&(yes, _)| is(yes))
    }
}

fn is_one_of(cell: &str, words: &[&str]) -> bool {
    words.iter().any(|word| cell.eq_ignore_ascii_case(word))
}

/// Looks past apostrophes, so that a label which has its own gets one more and keeps them.
fn starts_formula(label: &str) -> bool {
    // Spreadsheets in East Asian locales take the full-width signs too.
    let signs = ['=', '+', '-', '@', '＝', '＋', '－', '＠'];
    label.trim_start_matches('\'').trim_start().starts_with(signs)
}

/// A spreadsheet runs a cell that starts with `=`, `+`, `-` or `@` as a formula, so such a label
/// gets a leading apostrophe.
pub(crate) fn with_formula_guard(label: &str) -> Cow<'_, str> {
    let is_formula = starts_formula(label) && !label.parse().is_ok_and(f64::is_finite);
    if is_formula { format!("'{label}").into() } else { label.into() }
}

/// The label that [`with_formula_guard`] wrote as `cell`.
fn without_formula_guard(cell: &str) -> &str {
    cell.strip_prefix('\'').filter(|label| starts_formula(label)).unwrap_or(cell)
}
