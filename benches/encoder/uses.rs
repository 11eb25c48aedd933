//! The uses that every engine encodes.

use std::{
    env,
    fs::File,
    io::{BufRead, BufReader},
    path::{Path, PathBuf},
};

use anyhow::{Context, ensure};
use lexdrift::encoder::Passage;
use regex::Regex;
use serde::{Deserialize, Serialize};
use tempfile::NamedTempFile;

#[derive(Deserialize, Serialize)]
pub struct Use {
    pub text: String,
    #[serde(default)]
    pub span: Option<(usize, usize)>,
}

pub fn news(year: u32) -> anyhow::Result<PathBuf> {
    let data = env::var("LEXDRIFT_DATA").context("set LEXDRIFT_DATA to the evaluation data")?;
    Ok(Path::new(&data).join(format!("news/{year}.jsonl")))
}

/// The first `count` uses of some common words in the news of 2019.
pub fn from_news(count: usize) -> anyhow::Result<Vec<Use>> {
    let path = news(2019)?;
    let file = File::open(&path).with_context(|| format!("cannot open {}", path.display()))?;
    let words = Regex::new(r"(?i)\b(music|story|film|city|police|remote|positive|spread)\b")?;

    let mut uses = Vec::new();
    for line in BufReader::new(file).lines() {
        let Use { text, .. } = serde_json::from_str(&line?)?;
        if let Some(span) = words.find(&text).map(|word| (word.start(), word.end())) {
            uses.push(Use { text, span: Some(span) });
        }
        if uses.len() == count {
            break;
        }
    }
    ensure!(uses.len() == count, "{} has only {} uses", path.display(), uses.len());
    Ok(uses)
}

pub fn passages(uses: &[Use]) -> Vec<Passage<'_>> {
    uses.iter().map(|u| Passage { text: &u.text, span: u.span.map(|(a, b)| a..b) }).collect()
}

/// Writes the uses where a script can read them.
pub fn write(uses: &[Use]) -> anyhow::Result<NamedTempFile> {
    let file = NamedTempFile::new()?;
    std::fs::write(file.path(), serde_json::to_vec(uses)?)?;
    Ok(file)
}
