//! Reading the commands' inputs and writing their outputs.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use flate2::{Compression, write::GzEncoder};
use tempfile::NamedTempFile;

use super::print;
use crate::source::{FileSettings, read_corpus};
use crate::time::Time;
use crate::vectors::WordVectors;
use crate::vectors::corpus::{Corpus, CorpusBuilder, Dropped, SentenceFilter};
use crate::vectors::files::{self, Encoding};

/// Reads every path. `period_of` is given a message's path, by position, and its time.
pub fn load_corpus(
    paths: &[PathBuf],
    input: &FileSettings,
    filter: &SentenceFilter,
    period_of: impl Fn(usize, Option<Time>) -> i64,
) -> Result<Corpus> {
    if let (Some(min), Some(max)) = (filter.min_length, filter.max_length) {
        ensure!(
            min <= max,
            "--min-length {min} is above --max-length {max}, so nothing would be kept"
        );
    }
    let mut builder = CorpusBuilder::new(filter.clone());
    for (position, path) in paths.iter().enumerate() {
        read_corpus(path, input, &mut |message| {
            builder.add(period_of(position, message.time), &message.text);
        })?;
    }
    let corpus = builder.finish();
    let (kept, Dropped { duplicates, wrong_length }) = (corpus.sentences().len(), corpus.dropped());
    ensure!(kept > 0, "no sentence is left; check the text field, --min-length and --max-length");
    print::note(format!(
        "Kept {kept} sentences; left out {duplicates} as duplicates and {wrong_length} for their length."
    ));
    Ok(corpus)
}

pub fn load_vectors(path: &Path) -> Result<WordVectors> {
    let size = fs::metadata(path).map_or(0, |metadata| metadata.len());
    let loaded = files::read(path, |file| print::bar("Reading", size).wrap_read(file))?;
    for (count, remark) in [
        (loaded.repaired_words, "words that are not UTF-8, read with U+FFFD for the bad bytes"),
        (loaded.repeated_words, "rows left out because they repeat an earlier word"),
    ] {
        if count > 0 {
            print::note(format!("{}: {remark}: {count}.", path.display()));
        }
    }
    Ok(loaded.vectors)
}

/// A file to write when the work is done. It appears whole or not at all.
pub struct Output(PathBuf);

impl Output {
    /// Refuses, before the work starts, a path that is an input or cannot be written.
    pub fn check<'a>(path: &Path, inputs: impl IntoIterator<Item = &'a PathBuf>) -> Result<Self> {
        let real = |path: &Path| path.canonicalize().unwrap_or_else(|_| path.to_owned());
        let (output, shown) = (Self(real(path)), path.display());
        ensure!(!output.0.is_dir(), "{shown}: this is a folder; give the name of a file");
        ensure!(
            inputs.into_iter().all(|input| real(input) != output.0),
            "{shown}: writing here would replace another file of this command; choose another name"
        );
        if !output.is_stream() {
            output.draft().with_context(|| format!("{shown}: cannot write in its folder"))?;
        }
        Ok(output)
    }

    pub fn write(&self, fill: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        let fill_file = |file: &File| {
            let mut out = BufWriter::new(file);
            fill(&mut out).and_then(|()| out.flush())
        };
        let written = if self.is_stream() {
            File::create(&self.0).and_then(|file| fill_file(&file))
        } else {
            self.draft().and_then(|draft| {
                fill_file(draft.as_file())?;
                draft.persist(&self.0).map(drop).map_err(io::Error::from)
            })
        };
        written.with_context(|| format!("{}: cannot write the file", self.0.display()))
    }

    /// word2vec binary if the name ends in `.bin`, else text; a further `.gz` compresses it.
    pub fn write_vectors(&self, vectors: &WordVectors) -> Result<()> {
        let name = self.0.to_string_lossy().to_lowercase();
        let is_binary = name.trim_end_matches(".gz").ends_with(".bin");
        let encoding = if is_binary { Encoding::Binary } else { Encoding::Text };
        self.write(|out| {
            if !name.ends_with(".gz") {
                return files::write(vectors, encoding, out);
            }
            let mut compressed = GzEncoder::new(out, Compression::default());
            files::write(vectors, encoding, &mut compressed)?;
            compressed.try_finish()
        })
    }

    /// A pipe or a device must be written to, not replaced.
    fn is_stream(&self) -> bool {
        self.0.exists() && !self.0.is_file()
    }

    fn draft(&self) -> io::Result<NamedTempFile> {
        NamedTempFile::new_in(self.0.parent().unwrap_or(Path::new(".")))
    }
}
