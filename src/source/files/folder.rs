//! Which of a folder's files are its corpus.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use walkdir::{DirEntry, WalkDir};

use super::{format, name::name_of};
use crate::source::names::list_names;

/// What comes with a data set and is not data.
const NOTES: [&str; 10] = [
    "readme",
    "license",
    "licence",
    "copying",
    "notice",
    "changelog",
    "citation",
    "source",
    "dataset_info",
    "dataset_infos",
];

/// The data files in and under a folder, in order of name. Those left out are reported.
pub(super) fn corpus_files(folder: &Path) -> anyhow::Result<Vec<PathBuf>> {
    let entries = WalkDir::new(folder)
        .follow_links(true)
        .sort_by(|a, b| a.file_name().cmp(b.file_name()))
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry));
    let mut files = Vec::new();
    for entry in entries {
        let entry = entry.with_context(|| format!("{}: cannot list it", name_of(folder)))?;
        if entry.file_type().is_file() {
            files.push(entry.path().to_owned());
        }
    }
    let (data, others): (Vec<_>, Vec<_>) = files.into_iter().partition(|path| is_data(path));
    if !others.is_empty() {
        let names = others.iter().map(|path| path.strip_prefix(folder).unwrap_or(path));
        let names = list_names(names.map(Path::to_string_lossy));
        tracing::warn!("{}: left out {names}; name a file to read it", name_of(folder));
    }
    ensure!(!data.is_empty(), "{}: no text, JSON, CSV or Parquet file is in it", name_of(folder));
    Ok(data)
}

/// Also Spark's `_SUCCESS`, and the `~$` lock of an open spreadsheet.
fn is_hidden(entry: &DirEntry) -> bool {
    entry.file_name().to_string_lossy().starts_with(['.', '_', '~'])
}

fn is_data(path: &Path) -> bool {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy().to_lowercase();
    let extension = format::extension(path);
    // No extension, as in `part-00000`, or a number, as in `requests.log.1`.
    let is_unnamed = extension.bytes().all(|byte| byte.is_ascii_digit());
    let is_note = NOTES.contains(&stem.as_str()) && matches!(&*extension, "" | "txt" | "json");
    !is_note && (is_unnamed || format::by_extension(&extension).is_some())
}
