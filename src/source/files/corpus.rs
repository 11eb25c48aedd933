//! Reading a corpus: its files, and each file by its format.

use std::{
    cmp::Ordering,
    fs::File,
    io::{self, IsTerminal, Read},
    path::Path,
};

use anyhow::{Context, bail, ensure};
use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

use super::{
    FileSettings,
    detect::detect,
    folder,
    format::FileFormat,
    json,
    name::{STANDARD_INPUT, name_of},
    not_text::refuse_baseline,
    parquet,
    rows::{AmbiguousDate, Rows},
    stream::{self, Content, Stream},
    table,
};
use crate::{
    details::{Details, Field},
    source::{
        DateOrder, Message, ReadReport, extract,
        fields::{Fields, Kind},
    },
};

/// Gives `each` the messages of a file, of a folder's files, or of standard input for `-`.
///
/// With a required time field every message has a time; with none, none has. Skipped rows are reported on
/// standard error. A file of mostly malformed rows is an error, and so is a corpus with no message.
pub fn read_corpus(
    path: &Path,
    settings: &FileSettings,
    each: &mut dyn FnMut(Message),
) -> anyhow::Result<ReadReport> {
    let report = read_files(path, settings, &settings.fields()?, each)?;
    match report {
        ReadReport { messages: 1.., .. } => Ok(report),
        ReadReport { rows: 0, .. } => bail!("{}: no messages: it has no rows", name_of(path)),
        ReadReport { filtered: 0, .. } => {
            bail!("{}: no messages: every text is empty; check --text-field", name_of(path))
        }
        _ => bail!("{}: no messages: no row passes the filter; check its value", name_of(path)),
    }
}

/// Gives `each` the outcomes of a file, of a folder's files, or of standard input for `-`.
///
/// Each has an id, and either another field or a fault. Rows with only an id count as filtered.
/// The settings for text, times, the filter and the format are the traffic's, and do not apply.
pub fn read_outcomes(
    path: &Path,
    settings: &FileSettings,
    each: &mut dyn FnMut(Details),
) -> anyhow::Result<ReadReport> {
    let fields = settings.outcome_fields()?;
    let report = read_files(path, settings, &fields, &mut |outcome| each(outcome.details))?;
    ensure!(report.rows > 0, "{}: no outcomes: it has no rows", name_of(path));
    Ok(report)
}

fn read_files(
    path: &Path,
    settings: &FileSettings,
    fields: &Fields,
    each: &mut dyn FnMut(Message),
) -> anyhow::Result<ReadReport> {
    let is_folder = path != STANDARD_INPUT && path.is_dir();
    let files = if is_folder { folder::corpus_files(path)? } else { vec![path.to_owned()] };
    let mut report = ReadReport::default();
    for path in &files {
        let file = CorpusFile { path, settings };
        report.add(&file.read(fields, each).with_context(|| name_of(path))?);
    }
    Ok(report)
}

struct CorpusFile<'a> {
    path: &'a Path,
    settings: &'a FileSettings,
}

impl CorpusFile<'_> {
    fn read(&self, fields: &Fields, each: &mut dyn FnMut(Message)) -> anyhow::Result<ReadReport> {
        let mut rows = Rows::new(fields.clone(), self.settings, each);
        if let Err(error) = self.scan(&mut rows) {
            // Only a file can be read again, and only before any of it has been handed on.
            let can_start_over = rows.report().messages == 0 && self.is_regular();
            if error.is::<AmbiguousDate>()
                && can_start_over
                && let Some(order) = self.evident_date_order(fields)
            {
                return self.read(&fields.with_date_order(order), each);
            }
            return Err(error);
        }
        let mut report = rows.finish(&name_of(self.path))?;
        if fields.kind == Kind::Outcomes && report.rows > 0 {
            ensure!(
                !report.fields_seen.is_empty(),
                "it has ids, but no labels or predictions; call a column \"label\", or name one with \
                 --label-field or --prediction-field"
            );
            report.fields_seen.insert(Field::Id);
        }
        Ok(report)
    }

    /// The order under which more dates exist: one 13/04/2020 settles a whole file.
    fn evident_date_order(&self, fields: &Fields) -> Option<DateOrder> {
        let messages = |order| {
            let mut discard = drop;
            let mut rows = Rows::new(fields.with_date_order(order), self.settings, &mut discard);
            self.scan(&mut rows).map_or(0, |()| rows.report().messages)
        };
        match messages(DateOrder::Dmy).cmp(&messages(DateOrder::Mdy)) {
            Ordering::Greater => Some(DateOrder::Dmy),
            Ordering::Less => Some(DateOrder::Mdy),
            Ordering::Equal => None,
        }
    }

    fn scan(&self, rows: &mut Rows) -> anyhow::Result<()> {
        let progress = self.progress_bar()?;
        let source: Box<dyn Read> = if self.path == STANDARD_INPUT {
            ensure!(
                !io::stdin().is_terminal(),
                "it is a terminal; pipe a corpus in, or name a file"
            );
            Box::new(io::stdin())
        } else {
            Box::new(File::open(self.path).context("cannot open it")?)
        };
        match stream::unpack(Box::new(progress.wrap_read(source)))? {
            Content::Parquet { compressed: false, .. } if self.is_regular() => {
                parquet::read(File::open(self.path)?, rows, &progress)
            }
            Content::Parquet { mut bytes, .. } => {
                // Parquet is read from its end.
                let mut copy = tempfile::tempfile().context("cannot make a temporary file")?;
                io::copy(&mut bytes, &mut copy).context("cannot copy it to a temporary file")?;
                parquet::read(copy, rows, &progress)
            }
            Content::Text(bytes) => {
                self.scan_text(Stream::new(bytes, self.settings.encoding)?, rows)
            }
        }
    }

    fn scan_text(&self, mut stream: Stream, rows: &mut Rows) -> anyhow::Result<()> {
        refuse_baseline(stream.ahead())?;
        if stream.is_blank() {
            return Ok(());
        }
        let chosen = self.settings.input_format.filter(|_| rows.fields.kind == Kind::Messages);
        match chosen.unwrap_or_else(|| detect(self.path, &stream, &rows.fields)) {
            FileFormat::Json => json::read(&mut stream, rows),
            FileFormat::Csv => table::read(&mut stream, rows),
            FileFormat::Parquet => bail!("this is not a Parquet file; check how it was made"),
            FileFormat::Text => {
                if let Some(field) = rows.fields.required_paths().nth(1) {
                    bail!(
                        "this is plain text, so it has no field {:?}; if it is a table or JSON, \
                         say so with --input-format",
                        field.name
                    );
                }
                while let Some((number, line)) = stream.next_line()? {
                    rows.take(number, |fields, out| extract::from_text(fields, line, out))?;
                }
                Ok(())
            }
        }
    }

    fn is_regular(&self) -> bool {
        self.path != STANDARD_INPUT && self.path.is_file()
    }

    fn progress_bar(&self) -> anyhow::Result<ProgressBar> {
        let (bar, template) = if self.is_regular() {
            (ProgressBar::new(self.path.metadata()?.len()), "{msg} {wide_bar} {percent}% {eta}")
        } else {
            (ProgressBar::no_length(), "{msg} {bytes}")
        };
        Ok(bar
            .with_style(ProgressStyle::with_template(template)?)
            .with_message(name_of(self.path))
            .with_finish(ProgressFinish::AndClear))
    }
}
