//! Folding and finding words.
