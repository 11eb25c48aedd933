//! Folding and finding words.
//!
//! Spans are byte ranges of the original text, whatever folding did to its length.

mod boilerplate;
mod cleaning;
mod finder;
mod fold;
mod function_words;
mod markup;
mod pattern;
mod redact;
mod terminal;
mod tokens;
mod vocabulary;
mod word;

pub(crate) use boilerplate::{Boilerplate, MESSAGES_TO_LEARN_FROM};
pub(crate) use cleaning::Cleaning;
pub use finder::{Finder, Found};
pub(crate) use fold::{fold, is_optional};
pub use function_words::is_function_word;
pub(crate) use markup::visible_text;
pub(crate) use pattern::Pattern;
pub(crate) use redact::redact;
pub(crate) use terminal::{for_terminal, json_for_terminal};
pub(crate) use tokens::NEIGHBOURHOOD;
pub use tokens::{Kind, Term, Token, Tokens};
pub use vocabulary::{TermId, Vocabulary};
pub(crate) use word::MAX_WORDS;
pub use word::{SubjectId, Watchlist, Word, WordError};
