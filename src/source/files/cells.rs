//! Splitting a table's row into cells.
//!
//! This is RFC 4180 with two changes, for ordinary files that no setting of the csv crate reads.
//! Spaces may come before an opening quote, as in `1, "Yes, please"`. And a cell counts as quoted
//! only if its closing quote ends it: much TSV has no quoting, which cannot be known until a
//! message starts with a quotation mark and would swallow the rows after it.

use memchr::{memchr, memchr_iter, memchr3};

use super::stream::line_break;

/// More than a spreadsheet has. The last cell takes in any further ones.
const MAX_CELLS: usize = 20_000;

/// The cells of one row.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(super) struct Cells {
    bytes: Vec<u8>,
    ends: Vec<usize>,
}

enum Quoting {
    /// The cell's text ends at `close`, and the cell at `end`.
    Quoted {
        close: usize,
        end: usize,
    },
    Bare,
}

impl Cells {
    /// Reads the row that `input` starts with and returns its length, or `None` if it may go on.
    pub fn read(&mut self, input: &[u8], separator: u8, at_end: bool) -> Option<usize> {
        let length = self.split(input, separator, at_end, quoting)?;
        match separator == b'\t' && self.swallows_rows() {
            true => self.split(input, separator, at_end, |_, _, _| Some(Quoting::Bare)),
            false => Some(length),
        }
    }

    /// Whether each line within its quotes has the tabs of a whole row. Then the marks were text.
    fn swallows_rows(&self) -> bool {
        let count = |byte| memchr_iter(byte, &self.bytes).count();
        let tabs = count(b'\t');
        tabs > 0 && tabs == count(b'\n') * (self.len() - 1)
    }

    fn split(
        &mut self,
        input: &[u8],
        separator: u8,
        at_end: bool,
        quoting: impl Fn(&[u8], u8, bool) -> Option<Quoting>,
    ) -> Option<usize> {
        self.bytes.clear();
        self.ends.clear();
        let mut rest = input;
        loop {
            rest = &rest[spaces(rest)..];
            let end = match quoting(rest, separator, at_end)? {
                Quoting::Quoted { close, end } => {
                    self.push_unescaped(&rest[1..close]);
                    end
                }
                Quoting::Bare => {
                    let end = memchr3(separator, b'\n', b'\r', rest).unwrap_or(rest.len());
                    self.bytes.extend_from_slice(&rest[..end]);
                    end
                }
            };
            self.ends.truncate(MAX_CELLS - 1);
            self.ends.push(self.bytes.len());
            rest = &rest[end..];
            match rest.strip_prefix(&[separator]) {
                Some(next) => rest = next,
                None => return Some(input.len() - rest.len() + line_break(rest, at_end)?),
            }
        }
    }

    /// Undoubles quotes, and writes line breaks the same whichever system saved the file.
    fn push_unescaped(&mut self, mut text: &[u8]) {
        while let Some(at) = memchr::memchr2(b'"', b'\r', text) {
            self.bytes.extend_from_slice(&text[..at]);
            let (byte, length) = match text[at..] {
                [b'"', ..] => (b'"', 2),
                [_, b'\n', ..] => (b'\n', 2),
                _ => (b'\n', 1),
            };
            self.bytes.push(byte);
            text = &text[at + length..];
        }
        self.bytes.extend_from_slice(text);
    }

    pub fn len(&self) -> usize {
        self.ends.len()
    }

    pub fn get(&self, column: usize) -> Option<&[u8]> {
        let end = *self.ends.get(column)?;
        let start = column.checked_sub(1).map_or(0, |previous| self.ends[previous]);
        Some(self.bytes[start..end].trim_ascii())
    }

    pub fn iter(&self) -> impl Iterator<Item = &[u8]> {
        (0..self.len()).filter_map(|column| self.get(column))
    }

    /// The number of cells up to the last that is not empty.
    pub fn filled(&self) -> usize {
        (1..=self.len()).rfind(|count| self.get(count - 1) != Some(b"")).unwrap_or(0)
    }
}

/// How the cell that `input` starts with is written, or `None` if later bytes decide it.
fn quoting(input: &[u8], separator: u8, at_end: bool) -> Option<Quoting> {
    if !input.starts_with(b"\"") {
        return Some(Quoting::Bare);
    }
    let mut from = 1;
    loop {
        let Some(distance) = memchr(b'"', &input[from..]) else {
            return at_end.then_some(Quoting::Bare);
        };
        let close = from + distance;
        if input.get(close + 1) == Some(&b'"') {
            from = close + 2;
            continue;
        }
        let end = close + 1 + spaces(&input[close + 1..]);
        return match input.get(end) {
            None => at_end.then_some(Quoting::Quoted { close, end }),
            Some(next) if [separator, b'\n', b'\r'].contains(next) => {
                Some(Quoting::Quoted { close, end })
            }
            Some(_) => Some(Quoting::Bare),
        };
    }
}

fn spaces(bytes: &[u8]) -> usize {
    bytes.iter().take_while(|&&byte| byte == b' ').count()
}

#[cfg(test)]
mod tests {
    use itertools::Itertools;
    use proptest::prelude::*;

    use super::*;

    proptest! {
        #![proptest_config(crate::testing::seeded())]

        #[test]
        fn quoted_cells_come_back_as_written(texts in prop::collection::vec("a[a\",\n ]{0,6}a", 1..5)) {
            let row = texts.iter().map(|text| format!("\"{}\"", text.replace('"', "\"\""))).join(",");
            let mut cells = Cells::default();
            prop_assert_eq!(cells.read(row.as_bytes(), b',', true), Some(row.len()));
            prop_assert!(cells.iter().eq(texts.iter().map(String::as_bytes)));
        }

        #[test]
        fn a_row_that_the_csv_crate_wrote_has_its_cells(texts in prop::collection::vec("[a\",;\n]{0,6}", 1..5)) {
            let mut writer = csv::Writer::from_writer(Vec::new());
            writer.write_record(&texts).unwrap();
            let (row, mut cells) = (writer.into_inner().unwrap(), Cells::default());
            prop_assert_eq!(cells.read(&row, b',', true), Some(row.len()));
            prop_assert!(cells.iter().eq(texts.iter().map(|text| text.trim().as_bytes())));
        }

        #[test]
        fn a_row_is_the_same_wherever_a_chunk_ends(input in "[a\",\r\n ]{1,16}", cut in 0..16_usize) {
            let (mut whole, mut early) = (Cells::default(), Cells::default());
            let length = whole.read(input.as_bytes(), b',', true);
            prop_assert!(length > Some(0));
            let chunk = &input.as_bytes()[..cut.min(input.len())];
            if let Some(early_length) = early.read(chunk, b',', false) {
                prop_assert_eq!((Some(early_length), early), (length, whole));
            }
        }
    }
}
