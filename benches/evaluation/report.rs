//! Printing figures, and keeping count of missed targets.

use itertools::Itertools;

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
