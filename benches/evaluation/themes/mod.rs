//! The evaluations of themes.

pub mod cost;
pub mod crises;
pub mod incidents;
pub mod intents;
pub mod news;
pub mod peers;
mod search;
