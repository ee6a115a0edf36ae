//! Numbers under either decimal mark, with or without their thousands set apart.

use std::fmt;
use std::str::FromStr;

/// What sets a number's fraction apart.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl fmt::Display for DecimalMark {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(if *self == Self::Point { "point" } else { "comma" })
    }
}

impl FromStr for DecimalMark {
    type Err = &'static str;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        match name {
            "point" => Ok(Self::Point),
            "comma" => Ok(Self::Comma),
            _ => Err("expected point or comma"),
        }
    }
}

impl DecimalMark {
    /// The finite number that `cell` is under this mark.
    pub(crate) fn parse(self, cell: &str) -> Option<f64> {
        self.parse_plain(cell).or_else(|| self.parse_formatted(&crate::usual_width(cell)))
    }

    /// As [`DecimalMark::parse`], for a number as programs write it.
    pub(crate) fn parse_plain(self, cell: &str) -> Option<f64> {
        let value = match self {
            Self::Point => cell.parse::<f64>().ok(),
            Self::Comma if cell.contains('.') => None,
            Self::Comma => cell.replace(',', ".").parse().ok(),
        };
        value.filter(|value| value.is_finite())
    }

    fn parse_formatted(self, cell: &str) -> Option<f64> {
        let (mark, other) = if self == Self::Point { ('.', ',') } else { (',', '.') };
        let (cell, is_percent) = cell.strip_suffix('%').map_or((cell, false), |cell| (cell, true));
        let unsigned = cell.strip_prefix(['-', '\u{2212}']);
        let mut plain = String::with_capacity(cell.len() + 3);
        plain.extend(unsigned.map(|_| '-'));
        let cell = unsigned.or_else(|| cell.strip_prefix('+')).unwrap_or(cell).trim_end();
        let (whole, rest) = cell.split_at(cell.find([mark, 'e', 'E']).unwrap_or(cell.len()));
        let mut groups = whole.split([other, ' ', '\u{a0}', '\u{202f}', '\u{2009}', '\'', '’']);
        let first = groups.next()?;
        let leads_groups = (1..=3).contains(&first.len()) && !first.starts_with('0');
        plain.push_str(first);
        for group in groups {
            (leads_groups && group.len() == 3).then(|| plain.push_str(group))?;
        }
        if rest.contains(other) || !first.bytes().all(|byte| byte.is_ascii_digit()) {
            return None;
        }
        plain.extend(rest.chars().map(|character| match character {
            '\u{2212}' => '-',
            character if character == mark => '.',
            character => character,
        }));
        // Moving the point in the text keeps 33.3% exactly equal to 0.333.
        plain.push_str(if is_percent { "e-2" } else { "" });
        Self::Point.parse_plain(&plain)
    }
}

/// What a cell is while the file's decimal mark is not known.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Parsed {
    /// The same under either mark, as 12 is.
    Either(f64),
    /// A number under one mark only, as 0,5 is.
    Only(DecimalMark, f64),
    /// A different number under each, as 1,234 is.
    Ambiguous {
        point: f64,
        comma: f64,
    },
    NotANumber,
}

pub(crate) fn read(cell: &str) -> Parsed {
    if let Ok(whole) = cell.parse::<i32>() {
        return Parsed::Either(whole.into());
    }
    match (DecimalMark::Point.parse(cell), DecimalMark::Comma.parse(cell)) {
        (Some(point), Some(comma)) if point == comma => Parsed::Either(point),
        (Some(point), Some(comma)) => Parsed::Ambiguous { point, comma },
        (Some(value), None) => Parsed::Only(DecimalMark::Point, value),
        (None, Some(value)) => Parsed::Only(DecimalMark::Comma, value),
        (None, None) => Parsed::NotANumber,
    }
}

/// Whether the cell is a finite number under either decimal mark.
pub fn is_number(cell: &str) -> bool {
    read(cell) != Parsed::NotANumber
}
