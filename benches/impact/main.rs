//! The evaluations of impact in `docs/evaluation.md`, on the public data in `LEXDRIFT_DATA`.
//!
//! `cargo bench --bench impact -- NAME...` prints each one's figures, and fails if it misses a
//! target.

mod calm;
mod estimates;
mod labels;
#[allow(dead_code, reason = "the other evaluations use the rest")]
#[path = "../evaluation/model.rs"]
mod model;
#[path = "../evaluation/report.rs"]
mod report;
mod sets;
mod trial;

fn main() -> anyhow::Result<()> {
    report::run_named(&[
        ("incidents", estimates::on_incidents),
        ("shifts", estimates::on_all_sets),
        ("labels", labels::run),
        ("calm", calm::run),
    ])
}
