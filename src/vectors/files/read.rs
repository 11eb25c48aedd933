//! Telling the formats apart.

use std::fs::File;
use std::io::{BufRead, BufReader, Cursor, Read};
use std::path::Path;

use flate2::bufread::MultiGzDecoder;

use super::error::ReadError;
use super::rows::{Header, Loaded};
use super::{binary, fasttext, text};

/// Enough for a header and the longest first row.
const PREVIEW_BYTES: u64 = text::MAX_LINE_BYTES;

/// Reads a vector file, gzipped or not. `watch` may wrap the open file, to show progress.
pub fn read<R: Read>(path: &Path, watch: impl FnOnce(File) -> R) -> Result<Loaded, ReadError> {
    let file = File::open(path).map_err(ReadError::Unopenable);
    file.and_then(|file| read_from(watch(file))).map_err(|error| error.at(path.display()))
}

pub fn read_from(input: impl Read) -> Result<Loaded, ReadError> {
    let mut input = BufReader::new(input);
    if input.fill_buf()?.starts_with(&[0x1F, 0x8B]) {
        read_any_format(&mut MultiGzDecoder::new(input))
    } else {
        read_any_format(&mut input)
    }
}

fn read_any_format(input: &mut dyn Read) -> Result<Loaded, ReadError> {
    let mut preview = Vec::new();
    input.take(PREVIEW_BYTES).read_to_end(&mut preview)?;
    let start = preview.strip_prefix("\u{FEFF}".as_bytes()).unwrap_or(&preview);
    let mut input = BufReader::with_capacity(1 << 16, Cursor::new(start).chain(input));

    if start.starts_with(&fasttext::MAGIC) {
        return fasttext::read(&mut input);
    }
    let first_line = start.split_inclusive(|&byte| byte == b'\n').next().unwrap_or_default();
    match Header::parse(first_line).map_err(|error| error.at("line 1"))? {
        Some(header) if is_binary(&start[first_line.len()..], header.dimensions) => {
            binary::read(&mut input, header)
        }
        header => text::read(&mut input, header),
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
