//! The evaluations behind `docs/evaluation.md`, on the public data in `LEXDRIFT_DATA`.
//!
//! `cargo bench --bench evaluation -- NAME...` prints each one's figures, and fails if it misses
//! a target.

mod awkward;
mod data;
mod discovery;
mod model;
mod news;
mod no_drift;
mod paper;
mod power;
mod ranking;
mod report;
mod speed;
mod trial;

use report::Evaluation;

const EVALUATIONS: [(&str, Evaluation); 12] = [
    ("no-drift", no_drift::run),
    ("awkward", awkward::run),
    ("news", news::run),
    ("power", power::run),
    ("tail", power::check_tail),
    ("paper", paper::run),
    ("dwug", ranking::run),
    ("speed", speed::run),
    ("discovery", discovery::in_2020),
    ("discovery-calm", discovery::in_calm_windows),
    ("discovery-2019", discovery::in_2019),
    ("intents", discovery::of_intents),
];

fn main() -> anyhow::Result<()> {
    report::run_named(&EVALUATIONS)
}
