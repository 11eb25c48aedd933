//! Running evaluations, printing their figures, and keeping count of missed targets.

use anyhow::{Context, ensure};
use itertools::Itertools;

pub type Evaluation = fn(&mut Report) -> anyhow::Result<()>;

/// Runs those that the command line names, or else all.
pub fn run_named(evaluations: &[(&str, Evaluation)]) -> anyhow::Result<()> {
    let known = evaluations.iter().map(|(name, _)| *name).collect_vec();
    let given = std::env::args().skip(1).filter(|argument| argument != "--bench").collect_vec();
    let names =
        if given.is_empty() { known.clone() } else { given.iter().map(String::as_str).collect() };
    let mut report = Report::default();
    for name in names {
        let (_, run) = evaluations.iter().find(|(known, _)| *known == name).with_context(|| {
            format!("there is no evaluation {name:?}; choose from {}", known.join(", "))
        })?;
        println!("\n## {name}");
        let started = std::time::Instant::now();
        run(&mut report)?;
        eprintln!("{name} took {:.0?}", started.elapsed());
    }
    ensure!(report.missed == 0, "{} targets were missed", report.missed);
    Ok(())
}

#[derive(Default)]
pub struct Report {
    pub missed: usize,
}

impl Report {
    pub fn header(&self, columns: &[&str]) {
        println!("\n| {} |\n|{}", columns.join(" | "), " --- |".repeat(columns.len()));
    }

    pub fn row(&self, cells: &[String]) {
        println!("| {} |", cells.iter().join(" | "));
    }

    pub fn target(&mut self, is_met: bool, target: &str) {
        if !is_met {
            self.missed += 1;
            println!("MISSED: {target}");
        }
    }
}

pub fn mean(values: impl IntoIterator<Item = f64>) -> f64 {
    statrs::statistics::Statistics::mean(values)
}
