//! CSV and TSV: finding the header and the separator, then reading the rows.

use std::{cmp::Reverse, iter};

use itertools::Itertools;
use strum::IntoEnumIterator;

use super::{cells::Cells, rows::Rows, stream::Stream};
use crate::{
    details::Field,
    source::{
        Message, Rejection,
        field_path::FieldPath,
        field_set::FieldSet,
        fields::{Fields, Kind},
        names::{list_names, looks_like_a_name, same_name},
        time,
        values::Detail,
    },
};

const SEPARATORS: [u8; 4] = *b",;\t|";
/// For a table of one column, where a comma is only a comma. No UTF-8 text has this byte.
const NO_SEPARATOR: u8 = 0xff;
/// How far down a header is looked for.
const PREVIEW_ROWS: usize = 50;
/// Fewer sentences than this may all have the same number of commas by chance.
const ROWS_BEYOND_CHANCE: usize = 10;
/// What a column of text is usually called.
const NAMES_FOR_TEXT: &str = "abstract answer body comment content description feedback headline \
    input message msg post prompt query question review sentence summary text title tweet utterance";

#[derive(Debug, thiserror::Error)]
enum HeaderError {
    #[error(transparent)]
    NoColumn(#[from] NoColumn),
    #[error("{0}; choose one with --text-field, or add --input-format text if it has no header")]
    NoTextColumn(NoColumn),
    #[error(
        "no row near the top names a column {0:?}; choose another with --text-field, add a header \
         row, or add --input-format text if each line is a message"
    )]
    NoHeader(String),
    #[error("{0}; outcomes need an id, so call its column \"id\" or name it with --id-field")]
    NoIdColumn(NoColumn),
    #[error("no row near the top names a column {0:?}; outcomes need a header such as id,label")]
    NoHeaderWithId(String),
    #[error("several columns are named {0:?}; rename one")]
    RepeatedColumn(String),
}

#[derive(Debug, thiserror::Error)]
#[error("there is no column {name:?}; the columns are {present}")]
struct NoColumn {
    name: String,
    present: String,
}

pub(super) fn read(stream: &mut Stream, rows: &mut Rows) -> anyhow::Result<()> {
    let previews = Preview::all(stream);
    let top_rows = || previews.iter().flat_map(|preview| &preview.rows);
    rows.fields.settle(|path| top_rows().any(|row| has_column(row, path)));
    let Some((preview, position)) = find_header(&previews, &rows.fields) else {
        return Err(no_header(&previews, &rows.fields).into());
    };
    let header = &preview.rows[position];
    let columns = Columns::new(header, &rows.fields)?;
    rows.field_tally.seen = columns.details.iter().map(|&(field, _)| field).collect();
    let separator = if header.len() == 1 { NO_SEPARATOR } else { preview.separator };
    let mut above_data = position + 1;
    let mut cells = Cells::default();
    while let Some((line, _)) = stream.next_row(|bytes, end| cells.read(bytes, separator, end))? {
        if cells.filled() == 0 {
            continue;
        }
        // Files that were joined end to end repeat their header.
        if above_data > 0 || (cells.len() > 1 && cells == *header) {
            above_data = above_data.saturating_sub(1);
            continue;
        }
        rows.take(line, |fields, out| {
            columns.read(&cells, fields, out).map(|()| FieldSet::default())
        })?;
    }
    Ok(())
}

/// Whether a file whose name does not tell is a table, and not lines of text.
pub(super) fn is_table(stream: &Stream, fields: &Fields) -> bool {
    let previews = Preview::all(stream);
    if let Some((preview, position)) = find_header(&previews, fields) {
        return preview.heads_columns(position) || (position == 0 && preview.rows[0].len() == 1);
    }
    // A table without the wanted column must be refused, not read as sentences.
    previews.iter().any(Preview::is_too_regular_for_prose)
}

/// The first rows that are not empty, as one separator splits them.
struct Preview {
    separator: u8,
    rows: Vec<Cells>,
}

impl Preview {
    fn all(stream: &Stream) -> [Self; 4] {
        SEPARATORS.map(|separator| {
            let mut rest = stream.ahead();
            let rows = iter::from_fn(|| {
                let mut cells = Cells::default();
                let length = cells.read(rest, separator, stream.at_end()).filter(|&n| n > 0)?;
                rest = &rest[length..];
                Some(cells)
            });
            let rows = rows.filter(|row| row.filled() > 0).take(PREVIEW_ROWS).collect();
            Self { separator, rows }
        })
    }

    fn is_too_regular_for_prose(&self) -> bool {
        let rows = &self.rows;
        let [first, _, _, ..] = &rows[..] else { return false };
        let has_header = || {
            first.iter().all(is_identifier)
                || (rows.len() >= ROWS_BEYOND_CHANCE && could_be_names(first, rows))
        };
        first.iter().filter(|cell| !cell.is_empty()).count() > 1
            && rows.iter().map(Cells::len).all_equal()
            && (self.separator == b'\t' || has_header())
    }

    /// Whether the rows below this one have its width. A sentence can have ", text," in it too.
    fn heads_columns(&self, position: usize) -> bool {
        let (header, body) = (&self.rows[position], &self.rows[position + 1..]);
        let fits = |row: &&Cells| row.len() >= header.filled() && row.filled() <= header.len();
        header.filled() > 1 && body.iter().filter(fits).count() * 3 > body.len() * 2
    }
}

/// The first row that names the text column and heads several; failing that, the first to name it.
fn find_header<'p>(previews: &'p [Preview], fields: &Fields) -> Option<(&'p Preview, usize)> {
    let names_text = |row: &Cells| has_column(row, &fields.anchor);
    previews
        .iter()
        .flat_map(|preview| preview.rows.iter().positions(names_text).map(move |at| (preview, at)))
        .min_by_key(|&(preview, at)| {
            (!preview.heads_columns(at), at, Reverse(preview.rows[at].len()))
        })
}

fn no_header(previews: &[Preview], fields: &Fields) -> HeaderError {
    // The likeliest header is the first full row of the commonest width.
    let candidates = previews.iter().filter_map(|Preview { rows, .. }| {
        let widths = rows.iter().map(Cells::filled).filter(|&width| width > 1).counts();
        let (width, count) = widths.into_iter().max_by_key(|&(width, count)| (count, width))?;
        let row = rows.iter().find(|row| row.filled() == width)?;
        (count * 2 > rows.len()).then_some((count, (row, &rows[..])))
    });
    let likeliest = candidates.max_by_key(|&(count, _)| count).map(|(_, found)| found);
    let first = previews[0].rows.first().map(|row| (row, &previews[0].rows[..]));
    let header = likeliest.or(first).filter(|(row, rows)| looks_like_a_header(row, rows));
    match (header.map(|(row, _)| no_column(&fields.anchor, row)), fields.kind) {
        (Some(missing), Kind::Messages) => HeaderError::NoTextColumn(missing),
        (Some(missing), Kind::Outcomes) => HeaderError::NoIdColumn(missing),
        (None, Kind::Messages) => HeaderError::NoHeader(fields.anchor.name.clone()),
        (None, Kind::Outcomes) => HeaderError::NoHeaderWithId(fields.anchor.name.clone()),
    }
}

/// Whether the row may be quoted in an error. Short phrases could be messages, so they need a
/// column of numbers or dates below to show that they are not. So could a word with no other column.
fn looks_like_a_header(row: &Cells, rows: &[Cells]) -> bool {
    if row.filled() == 1 && !names(row).any(|name| is_a_name_for_text(&name)) {
        return false;
    }
    let is_number = |cell: &[u8]| cell.first().is_some_and(u8::is_ascii_digit);
    let heads_numbers = |column| {
        let below = rows.iter().filter(|other| other.get(column).is_some_and(is_number));
        !row.get(column).is_some_and(is_number) && below.count() * 2 >= rows.len()
    };
    could_be_names(row, rows)
        && (row.iter().all(is_identifier) || (0..row.len()).any(heads_numbers))
}

fn is_a_name_for_text(name: &str) -> bool {
    let is_usual = |part: &str| NAMES_FOR_TEXT.split(' ').any(|usual| same_name(part, usual));
    name.split('_').any(|part| is_usual(part.strip_suffix(['s', 'S']).unwrap_or(part)))
}

fn is_identifier(name: &[u8]) -> bool {
    !name.first().is_some_and(u8::is_ascii_digit)
        && name.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
}

/// A row of data gives itself away by a number, or by a cell that its column has again.
fn could_be_names(row: &Cells, rows: &[Cells]) -> bool {
    names(row).enumerate().filter(|(_, name)| !name.is_empty()).all(|(column, name)| {
        let alike = rows.iter().filter(|other| other.get(column) == row.get(column));
        looks_like_a_name(&name) && name.parse::<f64>().is_err() && alike.count() == 1
    })
}

fn no_column(field: &FieldPath, header: &Cells) -> NoColumn {
    let present = list_names(names(header).filter(|name| !name.is_empty()));
    NoColumn { name: field.name.clone(), present }
}

fn has_column(header: &Cells, field: &FieldPath) -> bool {
    names(header).any(|name| same_name(&name, &field.name))
}

fn names(row: &Cells) -> impl Iterator<Item = String> {
    row.iter().map(|cell| String::from_utf8_lossy(cell).into_owned())
}

/// Where the wanted fields are in a row.
struct Columns {
    count: usize,
    anchor: usize,
    time: Option<usize>,
    filter: Option<usize>,
    details: Vec<(Field, usize)>,
}

impl Columns {
    fn new(header: &Cells, fields: &Fields) -> Result<Self, HeaderError> {
        let find = |field: &FieldPath| {
            let exact = names(header).positions(|name| name == field.name).exactly_one().ok();
            let loose = names(header).positions(|name| same_name(&name, &field.name));
            match (exact, loose.at_most_one()) {
                (Some(column), _) | (None, Ok(Some(column))) => Ok(column),
                (None, Ok(None)) => Err(no_column(field, header).into()),
                (None, Err(_)) => Err(HeaderError::RepeatedColumn(field.name.clone())),
            }
        };
        let time = fields
            .time
            .as_ref()
            .filter(|time| !fields.time_is_optional || has_column(header, time));
        let details = Field::iter().filter_map(|field| {
            let path = fields.detail_path(field).filter(|path| has_column(header, path))?;
            Some(find(path).map(|column| (field, column)))
        });
        Ok(Self {
            count: header.len(),
            anchor: find(&fields.anchor)?,
            time: time.map(find).transpose()?,
            filter: fields.filter_path().map(find).transpose()?,
            details: details.try_collect()?,
        })
    }

    fn read(&self, row: &Cells, fields: &Fields, out: &mut Vec<Message>) -> Result<(), Rejection> {
        // An unquoted separator has cut some cell in two, and moved those after it.
        if row.filled() > self.count {
            return Err(Rejection::ExtraCells);
        }
        let cell = |column, missing| {
            str::from_utf8(row.get(column).ok_or(missing)?).map_err(|_| Rejection::NotUtf8)
        };
        if let Some((column, (_, filter))) = self.filter.zip(fields.filter.as_ref())
            && !filter.accepts(cell(column, Rejection::MissingFilterField)?)
        {
            return Ok(());
        }
        let detail = |field, column| Detail::from_bytes(field, row.get(column).unwrap_or_default());
        let mut message = match fields.kind {
            Kind::Messages => fields.message(cell(self.anchor, Rejection::MissingField)?)?,
            Kind::Outcomes => fields.outcome(detail(Field::Id, self.anchor))?,
        };
        if let Some(column) = self.time {
            let text = cell(column, Rejection::MissingTime)?;
            message.time = Some(time::from_text(text, fields.date_order)?);
        }
        for &(field, column) in &self.details {
            fields.set(&mut message.details, field, detail(field, column));
        }
        out.push(message);
        Ok(())
    }
}
