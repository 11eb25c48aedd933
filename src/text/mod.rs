//! Folding and finding words.
//!
//! Spans are byte ranges of the original text, whatever folding did to its length.

mod finder;
mod fold;
mod function_words;
mod redact;
mod terminal;
mod tokens;
mod vocabulary;
mod word;

pub use finder::{Finder, Found};
pub use fold::fold;
pub use function_words::is_function_word;
pub use redact::redact;
pub use terminal::{for_terminal, json_for_terminal};
pub use tokens::{Kind, NEIGHBOURHOOD, Term, Token, Tokens};
pub use vocabulary::{TermId, Vocabulary};
pub use word::{MAX_WORDS, SubjectId, Watchlist, Word, WordError};
