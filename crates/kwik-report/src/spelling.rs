//! Naming an option or a job in a message, before it is known who will read it.
//!
//! A name is displayed between two invisible characters, so that it survives any formatting and
//! reads as a plain field name if nobody spells it.

use std::borrow::Cow;
use std::fmt::{self, Display};

pub(crate) const OPEN: char = '\u{2063}';
pub(crate) const CLOSE: char = '\u{2064}';
pub(crate) const MARKS: [char; 2] = [OPEN, CLOSE];

/// The name of an option, for use in `format!`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OptionName(&'static str);

impl OptionName {
    /// `name` is the option's field, with underscores.
    pub const fn new(name: &'static str) -> Self {
        Self(name)
    }

    /// As an `OptionName` is displayed, for a name that is known only at run time.
    pub fn borrowed(name: &str) -> String {
        format!("{OPEN}{name}{CLOSE}")
    }

    /// The option with a value: a number, a word, a placeholder in capitals, or several of those
    /// joined by commas.
    pub fn set_to(self, value: impl Display) -> String {
        format!("{OPEN}{}={value}{CLOSE}", self.0)
    }
}

impl Display for OptionName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{OPEN}{}{CLOSE}", self.0)
    }
}

/// The name of a job, such as `reward fit`, for use in `format!`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct JobName(&'static str);

impl JobName {
    /// `words` are those that follow `kwik` on a command line.
    pub const fn new(words: &'static str) -> Self {
        Self(words)
    }
}

impl Display for JobName {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{OPEN}kwik {}{CLOSE}", self.0)
    }
}

/// How a front end writes the names of options and jobs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Spelling {
    /// `--reward-range 0,1` and `kwik reward fit`.
    Flags,
    /// `reward_range=(0, 1)` and `kwik.reward.fit`.
    #[default]
    Keywords,
}

impl Spelling {
    /// `text` with every [`OptionName`] and [`JobName`] in it written this way.
    pub fn spell(self, text: &str) -> Cow<'_, str> {
        self.spell_within("`", text)
    }

    /// As [`spell`](Self::spell), with each keyword between two of `quote`.
    pub(crate) fn spell_within<'a>(self, quote: &str, text: &'a str) -> Cow<'a, str> {
        if !text.contains(OPEN) {
            return text.into();
        }
        let (mut spelled, mut rest) = (String::new(), text);
        while let Some((before, opened)) = rest.split_once(OPEN)
            && let Some((name, after)) = opened.split_once(CLOSE)
        {
            spelled += before;
            let is_in_code = spelled.matches('`').count() % 2 == 1;
            spelled += &match self {
                Self::Flags => as_flag(name),
                Self::Keywords if name.starts_with("kwik ") => name.replace(' ', "."),
                Self::Keywords if is_in_code => as_keyword(name),
                Self::Keywords => format!("{quote}{}{quote}", as_keyword(name)),
            };
            rest = after;
        }
        (spelled + rest).into()
    }
}

fn as_flag(name: &str) -> String {
    match name.split_once('=') {
        Some((name, value)) => format!("{} {value}", as_flag(name)),
        None if name.starts_with("kwik ") => name.into(),
        None => format!("--{}", name.replace('_', "-")),
    }
}

fn as_keyword(name: &str) -> String {
    let literal = |value: &str| {
        let is_placeholder = value.bytes().all(|byte| byte.is_ascii_uppercase());
        if is_placeholder || value.parse().is_ok_and(f64::is_finite) {
            value.to_owned()
        } else {
            format!("{value:?}")
        }
    };
    match name.split_once('=') {
        Some((name, values)) if values.contains(',') => {
            format!("{name}=({})", values.split(',').map(literal).collect::<Vec<_>>().join(", "))
        }
        Some((name, value)) => format!("{name}={}", literal(value)),
        None => name.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const RANGE: OptionName = OptionName::new("reward_range");

    #[test]
    fn each_front_end_spells_names_its_own_way() {
        for (text, flags, keywords) in [
            (format!("give {RANGE}"), "give --reward-range", "give `reward_range`"),
            (RANGE.set_to("LO,-1.5"), "--reward-range LO,-1.5", "`reward_range=(LO, -1.5)`"),
            (
                format!("`{}`", RANGE.set_to("a_b")),
                "`--reward-range a_b`",
                r#"`reward_range="a_b"`"#,
            ),
            (JobName::new("reward fit").to_string(), "kwik reward fit", "kwik.reward.fit"),
        ] {
            assert_eq!(Spelling::Flags.spell(&text), flags);
            assert_eq!(Spelling::Keywords.spell(&text), keywords);
        }
    }

    #[test]
    fn a_label_cannot_pass_for_an_option() {
        let label = RANGE.to_string();
        assert_eq!(Spelling::Flags.spell(&crate::safe(&label)), r"\u{2063}reward_range\u{2064}");
    }
}
