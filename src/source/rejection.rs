//! The reasons for which a record or a row is skipped.

/// Why a record gave no message. It carries nothing of the record, so it is safe to log.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Rejection {
    NotUtf8,
    NotJson,
    NotAvro,
    NotProtobuf,
    UnknownSchema,
    /// Only in files.
    ExtraCells,
    MissingField,
    MissingTime,
    MissingFilterField,
    NotText,
    Empty,
    Tombstone,
    TooLarge,
    BadTime,
    AmbiguousDate,
    FutureTime,
}

impl Rejection {
    /// Every reason that a Kafka record can have.
    pub const ALL: &[Self] = &[
        Self::NotUtf8,
        Self::NotJson,
        Self::NotAvro,
        Self::NotProtobuf,
        Self::UnknownSchema,
        Self::MissingField,
        Self::MissingTime,
        Self::MissingFilterField,
        Self::NotText,
        Self::Empty,
        Self::Tombstone,
        Self::TooLarge,
        Self::BadTime,
        Self::AmbiguousDate,
        Self::FutureTime,
    ];

    /// The value of a metric's `reason` label.
    pub fn label(self) -> &'static str {
        match self {
            Self::NotUtf8 => "not_utf8",
            Self::NotJson => "not_json",
            Self::NotAvro => "not_avro",
            Self::NotProtobuf => "not_protobuf",
            Self::UnknownSchema => "unknown_schema",
            Self::ExtraCells => "extra_cells",
            Self::MissingField => "missing_field",
            Self::MissingTime => "missing_time",
            Self::MissingFilterField => "missing_filter_field",
            Self::NotText => "not_text",
            Self::Empty => "empty",
            Self::Tombstone => "tombstone",
            Self::TooLarge => "too_large",
            Self::BadTime => "bad_time",
            Self::AmbiguousDate => "ambiguous_date",
            Self::FutureTime => "future_time",
        }
    }

    /// The reason in plain words.
    pub fn cause(self) -> &'static str {
        match self {
            Self::NotUtf8 => "not UTF-8",
            Self::NotJson => "not JSON",
            Self::NotAvro => "not Avro with Schema Registry framing",
            Self::NotProtobuf => "not Protobuf with Schema Registry framing",
            Self::UnknownSchema => "a schema id that the registry does not know",
            Self::ExtraCells => "more cells than the header has",
            Self::MissingField => "no text field",
            Self::MissingTime => "no time field",
            Self::MissingFilterField => "no field for the filter",
            Self::NotText => "a text field that holds no string",
            Self::Empty => "empty text",
            Self::Tombstone => "a tombstone",
            Self::TooLarge => "over the size limit",
            Self::BadTime => "an unreadable time",
            Self::AmbiguousDate => "a date that could have the day or the month first",
            Self::FutureTime => "a time in the future",
        }
    }

    pub(super) fn is_missing_field(self) -> bool {
        matches!(self, Self::MissingField | Self::MissingTime | Self::MissingFilterField)
    }

    /// Whether this suggests that the input is being misread. Sound data has blanks, too.
    pub(super) fn is_malformed(self) -> bool {
        !matches!(self, Self::Empty | Self::Tombstone)
    }
}
