//! A model's binary files, decoded as they are unpacked so that none is held twice.

use std::io::{self, Read};
use std::ops::RangeInclusive;

/// How many items are unpacked at a time.
const CHUNK: usize = 1 << 13;

/// How a number is stored.
#[derive(Clone, Copy)]
pub(super) enum Number {
    Double,
    Signed,
    Unsigned,
    /// A signed numerator and then an unsigned denominator, in so many bytes together.
    Rational(usize),
}

/// What a file's items are.
#[derive(Clone, Copy)]
pub(super) enum Layout {
    Bytes,
    /// Of 64 bits each. One too large for a table is read as `u32::MAX`.
    Indices,
    Numbers(Number),
}

/// A file's layout, and the sizes in bytes that it may have.
pub(super) struct Shape {
    pub(super) layout: Layout,
    pub(super) sizes: RangeInclusive<u64>,
}

/// A file's items, in the list that its layout names. A file that was left out has none.
#[derive(Default)]
pub(super) struct Column {
    pub(super) bytes: Vec<u8>,
    pub(super) indices: Vec<u32>,
    pub(super) numbers: Vec<f64>,
}

impl Layout {
    fn item_bytes(self) -> usize {
        match self {
            Self::Bytes => 1,
            Self::Numbers(Number::Rational(bytes)) => bytes,
            Self::Indices | Self::Numbers(_) => 8,
        }
    }

    pub(super) fn of(self, items: u64) -> Shape {
        let size = items * self.item_bytes() as u64;
        Shape { layout: self, sizes: size..=size }
    }

    pub(super) fn up_to(self, bytes: u64) -> Shape {
        Shape { layout: self, sizes: 0..=bytes }
    }

    /// Reads `size` bytes, which must be whole items.
    pub(super) fn read(self, file: &mut impl Read, size: u64) -> io::Result<Column> {
        let (mut column, width) = (Column::default(), self.item_bytes());
        let items = size as usize / width;
        match self {
            Self::Bytes => column.bytes.reserve_exact(items),
            Self::Indices => column.indices.reserve_exact(items),
            Self::Numbers(_) => column.numbers.reserve_exact(items),
        }
        let mut buffer = vec![0; items.clamp(1, CHUNK) * width];
        for start in (0..size).step_by(buffer.len()) {
            let chunk = &mut buffer[..(size - start).min((CHUNK * width) as u64) as usize];
            file.read_exact(chunk)?;
            let words = chunk.as_chunks::<8>().0.iter().map(|&word| u64::from_le_bytes(word));
            match self {
                Self::Bytes => column.bytes.extend(&*chunk),
                Self::Indices => {
                    column.indices.extend(words.map(|it| u32::try_from(it).unwrap_or(u32::MAX)));
                }
                Self::Numbers(Number::Double) => column.numbers.extend(words.map(f64::from_bits)),
                Self::Numbers(Number::Signed) => {
                    column.numbers.extend(words.map(|it| it.cast_signed() as f64));
                }
                Self::Numbers(Number::Unsigned) => column.numbers.extend(words.map(|it| it as f64)),
                Self::Numbers(Number::Rational(_)) => {
                    column.numbers.extend(chunk.chunks(width).map(rational));
                }
            }
        }
        Ok(column)
    }
}

fn rational(bytes: &[u8]) -> f64 {
    let size = |bytes: &[u8], flip: u64| {
        let digits = bytes.as_chunks::<8>().0.iter().rev().map(|&it| u64::from_le_bytes(it) ^ flip);
        digits.fold(0.0, |high, low| high * 2_f64.powi(64) + low as f64)
    };
    match bytes.split_at(bytes.len() / 2) {
        // In two's complement, a negative number's size is its flipped bits plus 1.
        (above @ [.., 0x80..=0xff], below) => -(size(above, u64::MAX) + 1.0) / size(below, 0),
        (above, below) => size(above, 0) / size(below, 0),
    }
}
