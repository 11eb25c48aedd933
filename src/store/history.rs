//! Keeping old results small.

use super::Verdict;
use crate::result::{Status, SubjectResult};

/// For this many windows, whoever follows an alert's link finds the map and the download.
const WINDOWS_WITH_EVIDENCE: usize = 24;

/// Adds `newest`, and drops from older results what the page can do without.
pub fn record(history: &mut Vec<Verdict>, newest: Verdict, kept: usize) {
    history.push(newest);
    history.drain(..history.len().saturating_sub(kept));
    let mut oldest_last = history.iter_mut().rev();
    if let Some(previous) = oldest_last.nth(1) {
        thin(previous, |subject| {
            if subject.status() != Status::Drifted || subject.subject.is_discovered() {
                subject.drop_evidence();
            }
            if subject.status() == Status::Stable {
                subject.drop_senses();
            }
        });
    }
    if let Some(old) = oldest_last.nth(WINDOWS_WITH_EVIDENCE - 2) {
        thin(old, |subject| {
            subject.drop_evidence();
            if subject.status() != Status::Drifted {
                subject.drop_senses();
            }
        });
    }
}

fn thin(verdict: &mut Verdict, thin_subject: impl Fn(&mut SubjectResult)) {
    let result = std::sync::Arc::make_mut(&mut verdict.result.0);
    result.subjects_mut().for_each(thin_subject);
}
