//! Numbers under either decimal mark, with or without their thousands set apart.

/// Each is exact, as is a whole number of that many digits.
const POWERS_OF_TEN: [f64; 16] =
    [1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15];

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub(crate) enum DecimalMark {
    /// 1,234.5
    Point,
    /// 1.234,5
    Comma,
}

impl DecimalMark {
    pub(super) fn name(self) -> &'static str {
        match self {
            Self::Point => "point",
            Self::Comma => "comma",
        }
    }

    /// The finite number that `cell` is under this mark.
    #[inline]
    pub(super) fn parse(self, cell: &str) -> Option<f64> {
        self.parse_plain(cell).or_else(|| self.parse_formatted(cell))
    }

    /// As [`DecimalMark::parse`], for a number as programs write it.
    #[inline]
    pub(super) fn parse_plain(self, cell: &str) -> Option<f64> {
        self.parse_short(cell.as_bytes()).or_else(|| {
            let value = match self {
                Self::Point => cell.parse::<f64>().ok(),
                Self::Comma if cell.contains('.') => None,
                Self::Comma => cell.replace(',', ".").parse().ok(),
            };
            value.filter(|value| value.is_finite())
        })
    }

    /// Most cells are a few digits round a mark, and one exact division rounds those correctly.
    #[inline]
    fn parse_short(self, cell: &[u8]) -> Option<f64> {
        let mark = if self == Self::Point { b'.' } else { b',' };
        let is_negative = *cell.first()? == b'-';
        let unsigned = &cell[usize::from(is_negative)..];
        if unsigned.len() >= POWERS_OF_TEN.len() || !unsigned.last()?.is_ascii_digit() {
            return None;
        }
        let (mut digits, mut decimals) = (0_i64, 0);
        for (index, &byte) in unsigned.iter().enumerate() {
            if byte.is_ascii_digit() {
                digits = 10 * digits + i64::from(byte - b'0');
            } else if byte == mark && decimals == 0 {
                decimals = unsigned.len() - 1 - index;
            } else {
                return None;
            }
        }
        let size = digits as f64 / POWERS_OF_TEN[decimals];
        Some(f64::from_bits(size.to_bits() | u64::from(is_negative) << 63))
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
pub(super) enum Reading {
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

#[inline]
pub(super) fn read(cell: &str) -> Reading {
    if let Ok(whole) = cell.parse::<i32>() {
        return Reading::Either(whole.into());
    }
    match (DecimalMark::Point.parse(cell), DecimalMark::Comma.parse(cell)) {
        (Some(point), Some(comma)) if point == comma => Reading::Either(point),
        (Some(point), Some(comma)) => Reading::Ambiguous { point, comma },
        (Some(value), None) => Reading::Only(DecimalMark::Point, value),
        (None, Some(value)) => Reading::Only(DecimalMark::Comma, value),
        (None, None) => Reading::NotANumber,
    }
}

pub(super) fn is_number(cell: &str) -> bool {
    read(cell) != Reading::NotANumber
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::seeded(5000))]

        #[test]
        fn plain_numbers_are_read_as_the_standard_library_reads_them(
            text in r"-?[0-9]{0,9}\.?[0-9]{0,9}|[-+.0-9e]{0,5}",
        ) {
            let expected = text.parse().ok().filter(|value: &f64| value.is_finite()).map(f64::to_bits);
            prop_assert_eq!(DecimalMark::Point.parse_plain(&text).map(f64::to_bits), expected);
            let text = text.replace('.', ",");
            prop_assert_eq!(DecimalMark::Comma.parse_plain(&text).map(f64::to_bits), expected);
        }
    }
}
