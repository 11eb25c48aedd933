//! Folding and finding words.
//!
//! Spans are byte ranges of the original text, whatever folding did to its length.

mod finder;
mod fold;
mod function_words;
mod pattern;
mod redact;
mod terminal;
mod tokens;
mod vocabulary;
mod word;

pub use finder::{Finder, Found};
pub(crate) use fold::fold;
pub use function_words::is_function_word;
pub(crate) use pattern::Pattern;
pub(crate) use redact::redact;
pub(crate) use terminal::{for_terminal, json_for_terminal};
pub(crate) use tokens::NEIGHBOURHOOD;
pub use tokens::{Kind, Term, Token, Tokens};
pub use vocabulary::{TermId, Vocabulary};
pub(crate) use word::MAX_WORDS;
pub use word::{SubjectId, Watchlist, Word, WordError};
