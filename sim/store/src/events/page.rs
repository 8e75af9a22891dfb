//! The bytes of a page, in the encodings of the Parquet specification.
//!
//! Our columns are mostly null, and our ids are dictionary indices already, so this takes much less CPU time than the
//! library's Arrow writer. `benches/events` in this crate measures the two. The library still lays out the file and
//! does all the reading, so every round trip checks this module against it.

use std::fmt::Display;
use std::io::Write;
use std::iter;

const DELTA_BLOCK: usize = 128;

#[derive(Default)]
pub struct PageBody(Vec<u8>);

impl PageBody {
    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// They open a data page: a bit for each row, set unless it is null.
    pub fn definition_levels(&mut self, rows: usize, present: &[u16]) {
        self.with_length(|body| {
            body.packed_run_header(rows);
            let start = body.0.len();
            // The busiest columns have a value in every row.
            let full_bytes = if present.len() == rows { rows / 8 } else { 0 };
            body.0.resize(start + full_bytes, u8::MAX);
            body.0.resize(start + rows.div_ceil(8), 0);
            let bits = &mut body.0[start..];
            for row in &present[8 * full_bytes..] {
                bits[usize::from(row / 8)] |= 1 << (row % 8);
            }
        });
    }

    pub fn plain_booleans(&mut self, flags: impl Iterator<Item = bool>) {
        self.bit_pack(flags.map(u64::from), 1);
    }

    pub fn plain_doubles(&mut self, floats: impl Iterator<Item = f64>) {
        self.0.extend(floats.flat_map(f64::to_le_bytes));
    }

    /// These also make up a dictionary page.
    pub fn plain_strings(&mut self, texts: impl Iterator<Item = impl Display>) {
        for text in texts {
            self.with_length(|body| write!(body.0, "{text}").expect("a vector takes any bytes"));
        }
    }

    /// `RLE_DICTIONARY` indices, as one bit-packed run.
    pub fn dictionary_indices(&mut self, positions: &[u32]) {
        let width = width_of(positions.iter().fold(1, |bits, position| bits | position).into());
        self.0.push(width);
        if !positions.is_empty() {
            self.packed_run_header(positions.len());
            let end = self.0.len() + positions.len().div_ceil(8) * usize::from(width);
            self.bit_pack(positions.iter().map(|&position| position.into()), width);
            self.0.resize(end, 0);
        }
    }

    /// `DELTA_BINARY_PACKED` integers, with one miniblock to a block.
    pub fn delta_binary_packed(&mut self, integers: &[u32]) {
        for count in [DELTA_BLOCK, 1, integers.len()] {
            self.varint(count as u64);
        }
        self.zigzag(integers.first().map_or(0, |&first| first.into()));
        let later = integers.get(1..).unwrap_or_default();
        let deltas: Vec<_> = iter::zip(integers, later).map(|(&a, &b)| i64::from(b) - i64::from(a)).collect();
        for block in deltas.chunks(DELTA_BLOCK) {
            let least = block.iter().copied().min().unwrap_or_default();
            let excesses = block.iter().map(|delta| (delta - least) as u64);
            let width = width_of(excesses.clone().fold(0, |bits, excess| bits | excess));
            self.zigzag(least);
            self.0.push(width);
            let end = self.0.len() + DELTA_BLOCK / 8 * usize::from(width);
            self.bit_pack(excesses, width);
            self.0.resize(end, 0);
        }
    }

    /// The low `width` bits of each value, least significant first, up to a whole byte.
    fn bit_pack(&mut self, values: impl Iterator<Item = u64>, width: u8) {
        let (mut word, mut used) = (0u64, 0);
        for value in values {
            word |= value << used;
            used += width;
            if used >= 64 {
                self.0.extend_from_slice(&word.to_le_bytes());
                used -= 64;
                word = value >> (width - used);
            }
        }
        self.0.extend_from_slice(&word.to_le_bytes()[..used.div_ceil(8).into()]);
    }

    fn packed_run_header(&mut self, values: usize) {
        self.varint((values.div_ceil(8) as u64) << 1 | 1);
    }

    fn with_length(&mut self, write: impl FnOnce(&mut Self)) {
        self.0.extend_from_slice(&[0; 4]);
        let start = self.0.len();
        write(self);
        let length = u32::try_from(self.0.len() - start).expect("no text is gigabytes long");
        self.0[start - 4..start].copy_from_slice(&length.to_le_bytes());
    }

    fn zigzag(&mut self, value: i64) {
        self.varint((value << 1 ^ value >> 63) as u64);
    }

    fn varint(&mut self, mut value: u64) {
        while value >= 0x80 {
            self.0.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.0.push(value as u8);
    }
}

fn width_of(bits: u64) -> u8 {
    (u64::BITS - bits.leading_zeros()) as u8
}
