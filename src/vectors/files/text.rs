//! One word and its numbers a line: word2vec text and fastText `.vec` with a header, GloVe without.

use std::io::{BufRead, Read};

use anyhow::{Context, Result, bail, ensure};

use super::{CUT_SHORT, Header, Loaded, NO_VECTORS, PREVIEW_BYTES, Rows, checked_dimensions};

pub(super) fn read(input: &mut dyn BufRead, header: Option<Header>) -> Result<Loaded> {
    let mut rows = header.map(|header| Rows::new(header.dimensions));
    let (mut line, mut vector) = (Vec::new(), Vec::new());
    let (mut number, mut found) = (0_u64, 0);
    while next_line(input, &mut line).with_context(|| format!("line {}", number + 1))? {
        number += 1;
        if line.trim_ascii().is_empty() || (number == 1 && header.is_some()) {
            continue;
        }
        found += 1;
        let mut add_row = || {
            let rows = match &mut rows {
                Some(rows) => rows,
                None => rows.insert(Rows::new(dimensions_of_first_row(&line)?)),
            };
            let word = parse_row(&line, rows.matrix.columns(), &mut vector)?;
            rows.push(word, &vector)
        };
        add_row().with_context(|| format!("line {number}"))?;
    }
    if let Some(Header { words, .. }) = header {
        ensure!(
            found >= words,
            "line {number}: it ends after {found} of the header's {words} words: {CUT_SHORT}"
        );
        ensure!(
            found == words,
            "line 1: the header says {words} words, but there are {found}; correct the header"
        );
    }
    rows.context(NO_VECTORS)?.finish()
}

fn next_line(input: &mut dyn BufRead, line: &mut Vec<u8>) -> Result<bool> {
    line.clear();
    let length = input.take(PREVIEW_BYTES).read_until(b'\n', line).context("cannot read on")?;
    ensure!(
        (length as u64) < PREVIEW_BYTES,
        "it is over 1 MiB long; check that this is a vector file"
    );
    Ok(length > 0)
}

fn dimensions_of_first_row(line: &[u8]) -> Result<usize> {
    let values = fields(line).skip(1).filter(|field| number(field).is_some()).count();
    ensure!(
        values > 0 && fields(line).last().and_then(number).is_some(),
        "this is neither a header nor a word followed by numbers; \
         give a word2vec, GloVe or fastText file"
    );
    checked_dimensions(values as u64)
}

/// Fills `vector` and returns the word. Errors quote nothing: the file may be a corpus, given by
/// mistake.
pub(super) fn parse_row<'a>(
    line: &'a [u8],
    dimensions: usize,
    vector: &mut Vec<f32>,
) -> Result<&'a [u8]> {
    // Read from the right, since a few words of GloVe's own files hold spaces.
    let mut word = line.trim_ascii();
    vector.clear();
    while let Some(space) = word.iter().rposition(u8::is_ascii_whitespace) {
        let Some(value) = number(&word[space + 1..]) else { break };
        vector.push(value);
        word = word[..space].trim_ascii_end();
    }
    vector.reverse();
    if vector.len() == dimensions {
        return Ok(word);
    }
    let found = fields(line).count().saturating_sub(1);
    if found == dimensions {
        bail!("value {} is not a number; correct or remove the row", dimensions - vector.len());
    }
    bail!("the row has {found} values, not {dimensions}: it is ragged, or the file is cut short")
}

fn fields(line: &[u8]) -> impl Iterator<Item = &[u8]> {
    line.split(u8::is_ascii_whitespace).filter(|field| !field.is_empty())
}

fn number(field: &[u8]) -> Option<f32> {
    str::from_utf8(field).ok()?.parse().ok()
}
