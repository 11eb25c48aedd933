//! The binary word2vec format, and the reads that fastText's shares with it.

use std::io::{BufRead, ErrorKind, Read};

use anyhow::{Context, Result, anyhow, ensure};

use super::{CUT_SHORT, Header, Loaded, MAX_WORD_BYTES, Rows};

pub(super) fn read(input: &mut dyn BufRead, header: Header) -> Result<Loaded> {
    input.skip_until(b'\n')?;
    let mut rows = Rows::new(header.dimensions);
    let mut vector = vec![0.0; header.dimensions];
    for number in 1..=header.words {
        let mut add_row = || {
            let word = read_word(input, b' ')?;
            read_vector(input, &mut vector)?;
            // The original tool ends each vector with a newline; gensim does not.
            rows.push(word.trim_ascii_start(), &vector)
        };
        add_row().with_context(|| format!("word {number} of the header's {}", header.words))?;
    }
    let mut rest = Vec::new();
    input.take(16).read_to_end(&mut rest).context("cannot read the end of the file")?;
    ensure!(
        rest.trim_ascii().is_empty(),
        "the file goes on after the header's {} words of {} dimensions; correct the header",
        header.words,
        header.dimensions
    );
    rows.finish()
}

pub(super) fn read_word(input: &mut dyn BufRead, end: u8) -> Result<Vec<u8>> {
    let mut word = Vec::new();
    input.take(MAX_WORD_BYTES as u64).read_until(end, &mut word)?;
    ensure!(word.len() < MAX_WORD_BYTES, "the word has no end: the file is damaged");
    ensure!(word.pop() == Some(end), CUT_SHORT);
    Ok(word)
}

pub(super) fn read_vector(input: &mut dyn BufRead, vector: &mut [f32]) -> Result<()> {
    fill(input, bytemuck::cast_slice_mut(vector))?;
    vector.iter_mut().for_each(|value| *value = f32::from_le_bytes(value.to_ne_bytes()));
    Ok(())
}

pub(super) fn read_bytes<const N: usize>(input: &mut dyn BufRead) -> Result<[u8; N]> {
    let mut bytes = [0; N];
    fill(input, &mut bytes)?;
    Ok(bytes)
}

fn fill(input: &mut dyn BufRead, bytes: &mut [u8]) -> Result<()> {
    input.read_exact(bytes).map_err(|error| match error.kind() {
        ErrorKind::UnexpectedEof => anyhow!(CUT_SHORT),
        _ => error.into(),
    })
}
