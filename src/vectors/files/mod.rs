//! Vector files: word2vec text and binary, GloVe text, and fastText `.vec` and `.bin`.
//!
//! The contents decide the format, not the name. Memory grows with the rows that are really there
//! and never from what a header claims.

mod binary;
mod fasttext;
mod text;
mod write;

use std::collections::HashSet;
use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};
use flate2::bufread::MultiGzDecoder;

use super::{Matrix, WordVectors};
pub use write::{Encoding, write};

pub const MAX_DIMENSIONS: usize = 16_384;
const MAX_WORD_BYTES: usize = 4096;
/// Enough for a header and the longest first row.
const PREVIEW_BYTES: u64 = 1 << 20;

/// The vectors of a file, and what had to be forgiven to read it.
#[derive(Debug)]
pub struct Loaded {
    pub vectors: WordVectors,
    /// Words that were not UTF-8. Their bad bytes became U+FFFD.
    pub repaired_words: usize,
    /// Rows left out because an earlier row has the same word.
    pub repeated_words: usize,
}

/// Reads a vector file, gzipped or not. `watch` may wrap the open file, to show progress.
pub fn read<R: Read>(path: &Path, watch: impl FnOnce(File) -> R) -> Result<Loaded> {
    let file = File::open(path).context("cannot open the vector file");
    file.and_then(|file| read_from(watch(file))).with_context(|| path.display().to_string())
}

pub fn read_from(input: impl Read) -> Result<Loaded> {
    let mut input = BufReader::new(input);
    if input.fill_buf().context("cannot read the vector file")?.starts_with(&[0x1F, 0x8B]) {
        read_any_format(&mut MultiGzDecoder::new(input))
    } else {
        read_any_format(&mut input)
    }
}

fn read_any_format(input: &mut dyn Read) -> Result<Loaded> {
    let mut preview = Vec::new();
    input.take(PREVIEW_BYTES).read_to_end(&mut preview).context("cannot read the vector file")?;
    let start = preview.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&preview);
    let mut input = BufReader::with_capacity(1 << 16, Cursor::new(start).chain(input));

    if start.starts_with(&fasttext::MAGIC) {
        return fasttext::read(&mut input);
    }
    let first_line = start.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    match Header::parse(first_line)? {
        Some(header) if is_binary(&start[first_line.len()..], header.dimensions) => {
            binary::read(&mut input, header)
        }
        header => text::read(&mut input, header),
    }
}

/// The first line of a word2vec file. GloVe files have none.
#[derive(Clone, Copy)]
struct Header {
    words: u64,
    dimensions: usize,
}

impl Header {
    fn parse(line: &[u8]) -> Result<Option<Self>> {
        let line = String::from_utf8_lossy(line);
        let numbers: Vec<_> = line.split_ascii_whitespace().map(str::parse::<u64>).collect();
        let [Ok(words), Ok(dimensions)] = numbers[..] else { return Ok(None) };
        Ok(Some(Self { words, dimensions: checked_dimensions(dimensions).context("line 1")? }))
    }
}

fn checked_dimensions(dimensions: u64) -> Result<usize> {
    match usize::try_from(dimensions) {
        Ok(dimensions @ 1..=MAX_DIMENSIONS) => Ok(dimensions),
        _ => bail!(
            "vectors of {dimensions} dimensions are outside the range of 1 to {MAX_DIMENSIONS}; \
             check that this is a vector file"
        ),
    }
}

/// Both word2vec formats have the same header; only the first vector tells them apart.
fn is_binary(body: &[u8], dimensions: usize) -> bool {
    let first_row = body.split(|&byte| byte == b'\n').next().unwrap_or_default();
    if text::parse_row(first_row, dimensions, &mut Vec::new()).is_ok() {
        return false;
    }
    // It may still be text with a bad first row, and then the error should say so.
    let Some(space) = body.iter().position(|&byte| byte == b' ') else { return false };
    let vector = &body[space..body.len().min(space + 1 + 4 * dimensions)];
    vector.iter().any(|byte| byte.is_ascii_control() && !byte.is_ascii_whitespace())
        || str::from_utf8(vector).is_err_and(|error| error.error_len().is_some())
}

/// Collects a file's rows, whatever its format.
struct Rows {
    words: Vec<String>,
    matrix: Matrix,
    seen: HashSet<u128>,
    repaired_words: usize,
    repeated_words: usize,
}

impl Rows {
    fn new(dimensions: usize) -> Self {
        Self {
            words: Vec::new(),
            matrix: Matrix::empty(dimensions),
            seen: HashSet::new(),
            repaired_words: 0,
            repeated_words: 0,
        }
    }

    fn push(&mut self, word: &[u8], vector: &[f32]) -> Result<()> {
        if let Some(column) = vector.iter().position(|value| !value.is_finite()) {
            bail!("value {} is infinite or NaN; train or export the vectors again", column + 1);
        }
        let text = String::from_utf8_lossy(word);
        self.repaired_words += usize::from(text.as_bytes() != word);
        if self.seen.insert(xxhash_rust::xxh3::xxh3_128(text.as_bytes())) {
            self.words.push(text.into_owned());
            self.matrix.push(vector);
        } else {
            self.repeated_words += 1;
        }
        Ok(())
    }

    fn finish(self) -> Result<Loaded> {
        let Self { words, matrix, repaired_words, repeated_words, .. } = self;
        ensure!(!words.is_empty(), NO_VECTORS);
        Ok(Loaded { vectors: WordVectors::new(words, matrix), repaired_words, repeated_words })
    }
}

const NO_VECTORS: &str = "the file holds no vectors";
const CUT_SHORT: &str = "the file is cut short or its header is wrong; copy or export it again";
