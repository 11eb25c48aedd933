//! A theme, as a card of the overview.

use askama::Template;

use super::{
    format, impact_wording,
    parts::{self, Quote},
    wording,
};
use crate::result::{Status, Theme};

#[derive(Template)]
#[template(path = "theme.html", whitespace = "minimize")]
pub struct ThemeCard<'a> {
    theme: &'a Theme,
    keywords: Vec<String>,
    /// The examples in view, and those that open on request.
    quotes: Vec<Quote>,
    further: Vec<Quote>,
}

impl<'a> ThemeCard<'a> {
    const QUOTES_IN_VIEW: usize = 3;

    pub fn full(theme: &'a Theme) -> Self {
        let mut quotes = theme.examples.iter().map(|example| Quote::new(example, Quote::LONG));
        let in_view = if theme.status == Status::Drifted { Self::QUOTES_IN_VIEW } else { 1 };
        Self {
            theme,
            keywords: parts::keywords(&theme.keywords),
            quotes: quotes.by_ref().take(in_view).collect(),
            further: quotes.collect(),
        }
    }

    pub fn brief(theme: &'a Theme) -> Self {
        let quotes = theme.examples.iter().take(1).map(|it| Quote::new(it, Quote::SHORT)).collect();
        Self { theme, keywords: parts::keywords(&theme.keywords), quotes, further: Vec::new() }
    }
}
