//! False alarms, on windows drawn from the ordinary messages of `incidents`.

use anyhow::Context;
use itertools::Itertools;
use lexdrift::result::Status;
use rand::{SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256Plus;

use crate::{
    model::Remembering,
    report::{Report, mean},
    sets, trial,
};

/// Messages in a window, and how many such windows.
const WINDOWS: [(usize, usize); 3] = [(100, 80), (500, 80), (2000, 40)];
/// The mix of known intents changed on one, and the model on the other.
const UNUSUAL_DAYS: [&str; 2] = ["2026-12-25", "2026-12-26"];

pub fn run(report: &mut Report) -> anyhow::Result<()> {
    let set = sets::incidents()?;
    let (monitor, classes) = (trial::monitor(&set, &Remembering::load(None)?)?, set.classes());
    let days = set.windows.iter().filter(|(day, _)| !UNUSUAL_DAYS.contains(&day.as_str()));
    let pool = days.flat_map(|(_, rows)| rows);
    let pool = pool.filter(|row| row.label.as_deref().is_some_and(|it| classes.contains(&it)));
    let (pool, mut random, mut alarms) = (pool.collect_vec(), Xoshiro256Plus::seed_from_u64(0), 0);
    report.header(&["Messages", "Windows", "Drifted", "Minor", "Mean width of the interval"]);
    for (size, count) in WINDOWS {
        let (mut statuses, mut widths) = (Vec::new(), Vec::new());
        for _ in 0..count {
            let rows = pool.choose_multiple(&mut random, size).copied();
            let impact = monitor.score(&trial::unlabelled(&monitor, rows))?.impact;
            let estimate = impact.accuracy.and_then(|it| it.estimate).context("no estimate")?;
            let predictions = impact.predictions.context("no predictions")?;
            statuses.push(estimate.status.min(predictions.status));
            widths.push(100.0 * (estimate.high - estimate.low));
        }
        let [drifted, minor] = [Status::Drifted, Status::Minor]
            .map(|wanted| statuses.iter().filter(|&&status| status == wanted).count());
        let counts = [size, count, drifted, minor].map(|number| number.to_string());
        report.row(&[&counts[..], &[format!("{:.1}", mean(widths))]].concat());
        alarms += drifted;
    }
    report.target(alarms <= 1, "at most 1 window has predictions or accuracy drifted");
    Ok(())
}
