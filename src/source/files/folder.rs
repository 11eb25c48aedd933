//! Which of a folder's files are its corpus.

use std::path::Path;

use anyhow::{Context, ensure};
use walkdir::{DirEntry, WalkDir};

use super::{format, lake, name::name_of, partition::DataFile};
use crate::source::names::list_names;

/// What comes with a data set and is not data.
const NOTES: [&str; 11] = [
    "readme",
    "license",
    "licence",
    "copying",
    "notice",
    "changelog",
    "citation",
    "source",
    "dataset_dict",
    "dataset_info",
    "dataset_infos",
];

/// The data files in and under a folder, in order of name. Those left out are reported.
pub(super) fn corpus_files(folder: &Path) -> anyhow::Result<Vec<DataFile>> {
    if let Some(files) = lake::enclosing_table_files(folder).with_context(|| name_of(folder))? {
        return Ok(files);
    }
    let mut entries = WalkDir::new(folder)
        .follow_links(true)
        .sort_by(|a, b| a.file_name().cmp(b.file_name()))
        .into_iter()
        .filter_entry(|entry| entry.depth() == 0 || !is_hidden(entry));
    let (mut data, mut others) = (Vec::new(), Vec::new());
    while let Some(entry) = entries.next() {
        let entry = entry.with_context(|| format!("{}: cannot list it", name_of(folder)))?;
        let path = entry.path();
        if entry.file_type().is_dir()
            && let Some(files) = lake::table_files(path).with_context(|| name_of(path))?
        {
            if entry.depth() == 0 {
                return Ok(files);
            }
            data.extend(files);
            entries.skip_current_dir();
        } else if entry.file_type().is_file() && is_data(path) {
            data.push(DataFile::at(path.to_owned()));
        } else if entry.file_type().is_file() {
            others.push(path.strip_prefix(folder).unwrap_or(path).to_string_lossy().into_owned());
        }
    }
    let name = name_of(folder);
    if !others.is_empty() {
        tracing::warn!("{name}: left out {}; name a file to read it", list_names(others));
    }
    ensure!(!data.is_empty(), "{name}: no text, JSON, CSV or Parquet file is in it");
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
