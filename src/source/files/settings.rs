//! The command-line options for reading files.

use encoding_rs::Encoding;

use super::format::FileFormat;
use crate::source::{
    Admission, DateOrder, Filter,
    fields::{DEFAULT_MAX_MESSAGE_BYTES, DEFAULT_TEXT_FIELD, Fields},
};

// Not a doc comment: clap would show it as the description of each command that takes these.
#[derive(Clone, Debug, Default, clap::Args)]
#[command(next_help_heading = "Input")]
pub struct FileSettings {
    /// The column or JSON path that holds the text [default: text]
    #[arg(long, value_name = "NAME")]
    pub text_field: Option<String>,

    /// The column or JSON path that holds each message's time
    #[arg(long, value_name = "NAME")]
    pub time_field: Option<String>,

    /// Whether a file or a JSON row without the time field gives undated messages.
    #[arg(skip)]
    pub time_is_optional: bool,

    #[arg(skip)]
    pub admission: Admission,

    /// Keep only the texts whose FIELD has one of these values, as in lang=en,de
    #[arg(long, value_name = "FIELD=VALUES")]
    pub filter: Option<Filter>,

    /// The files' format [default: by their names and first lines]
    #[arg(long, value_name = "FORMAT", ignore_case = true)]
    pub input_format: Option<FileFormat>,

    /// The encoding of files with no byte-order mark, such as windows-1252 [default: utf-8]
    #[arg(long, value_name = "NAME", value_parser = encoding)]
    pub encoding: Option<&'static Encoding>,

    /// How to read dates such as 03/04/2020
    #[arg(long, value_name = "ORDER", ignore_case = true)]
    pub date_order: Option<DateOrder>,

    /// Skip texts longer than this [default: 1048576]
    #[arg(long, value_name = "BYTES")]
    pub max_message_bytes: Option<usize>,
}

impl FileSettings {
    pub(super) fn fields(&self) -> anyhow::Result<Fields> {
        let fields = Fields::new(
            self.text_field.as_deref().unwrap_or(DEFAULT_TEXT_FIELD),
            self.time_field.as_deref(),
            self.filter.as_ref(),
            self.date_order,
            self.max_message_bytes.unwrap_or(DEFAULT_MAX_MESSAGE_BYTES),
        )?;
        Ok(Fields { time_is_optional: self.time_is_optional, ..fields })
    }
}

fn encoding(label: &str) -> Result<&'static Encoding, &'static str> {
    Encoding::for_label_no_replacement(label.as_bytes())
        .ok_or("unknown encoding; try windows-1252, windows-1251, shift_jis, gbk or utf-16le")
}
