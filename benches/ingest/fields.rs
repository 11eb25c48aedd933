//! What ids, predictions and labels cost.

use std::array;

use itertools::Itertools;
use serde_json::json;
use walkdir::WalkDir;

use crate::{
    memory::{MORE_MEMORY, peak_mib},
    news::{self, News},
    support::{
        Desk,
        daemon::Daemon,
        kafka::Topic,
        traffic::{HOUR, START},
    },
};

pub const EVERY_FIELD: &str = "source: {text_field: text, id_field: id, prediction_field: prediction, \
    confidence_field: confidence, label_field: label, version_field: version}";
const CLASSES: usize = 70;
/// Enough for memory to level off, with every sample and the index of ids long full.
const FULL_HOUR: usize = 300_000;
/// Half as many outcomes wait for their messages, and so have no fate yet.
const MAX_IDS: usize = 60_000;
const HOURS: usize = 2;

pub fn memory_and_state() -> bool {
    let (news, desk) = (News::load(), Desk::new());
    for (name, serials) in [("training", 0..2000), ("validation", 2000..3000)] {
        let records = news.texts().zip(0..).take(serials.end).skip(serials.start);
        let labelled = records.map(|(text, serial)| {
            let mut record = request(text, serial, FULL_HOUR);
            record["label"] = label(serial).into();
            record
        });
        desk.write(&format!("{name}.jsonl"), labelled.format("\n").to_string());
    }
    desk.run(
        "baseline training.jsonl -o baseline.lexdrift --model TINY --word president --validation \
         validation.jsonl --prediction-field prediction --confidence-field confidence --label-field label",
    );
    let [usual, more @ ..] = [(1, 1), (10, 1), (10, 10)].map(|(traffic, labels)| {
        two_windows(&news, &desk, traffic * FULL_HOUR, labels * FULL_HOUR * HOURS)
    });
    more.iter()
        .all(|sizes| sizes.iter().zip(usual).all(|(&size, usual)| size <= MORE_MEMORY * usual))
}

/// The peak of memory and the size of the state, in MiB.
fn two_windows(news: &News, desk: &Desk, per_hour: usize, labels: usize) -> [f64; 2] {
    let [topic, outcomes] = array::from_fn(|_| Topic::create(4));
    let (count, state) = (HOURS * per_hour, &topic.name);
    send_requests(news, &topic, count, per_hour);
    news::pass(&topic, HOURS as i64);
    let settings = format!(
        "{EVERY_FIELD}, outcomes: {{topics: [{}], wait: 4h, max_ids: {MAX_IDS}}}, state: {{dir: {state}}}, \
         discovery: {{candidates: 0}}, themes: {{enabled: false}}, window: {{idle: 1m}}",
        outcomes.name
    );
    desk.configure(&topic, &settings);
    let daemon = news::start(desk, "run");
    daemon.await_windows(HOURS);

    let outcome = |serial| json!({"id": id(serial), "label": label(serial)}).to_string();
    let serials = (0..count).step_by(count / labels);
    outcomes.send_payloads(serials.map(|serial| Some(outcome(serial).into_bytes())));
    daemon.await_that("every outcome", || {
        let counted = sum_of(&daemon, "lexdrift_outcomes_total");
        (counted >= (labels - MAX_IDS / 2) as f64).then_some(())
    });
    let matched = sum_of(&daemon, "lexdrift_outcomes_total{fate=\"matched\"}");
    daemon.await_that("the amendments", || {
        let windows = daemon.windows();
        let labelled = windows.iter().filter_map(|window| window["accuracy"]["labelled"].as_f64());
        (labelled.sum::<f64>() == matched).then_some(())
    });
    let peak = peak_mib(&daemon);
    daemon.stop();
    let files = WalkDir::new(desk.path(state)).into_iter();
    let bytes: u64 = files.map(|file| file.unwrap().metadata().unwrap().len()).sum();
    let state = bytes as f64 / f64::from(1 << 20);
    println!(
        "{count} messages, {labels} labels, {matched} matched: \
         {peak:.0} MiB of memory, {state:.1} MiB of state"
    );
    [peak, state]
}

fn send_requests(news: &News, topic: &Topic, count: usize, per_hour: usize) {
    let records = news.texts().cycle().zip(0..count);
    topic.send_payloads(
        records
            .map(|(text, serial)| Some(request(text, serial, per_hour).to_string().into_bytes())),
    );
}

pub fn request(text: &str, serial: usize, per_hour: usize) -> serde_json::Value {
    json!({
        "text": text,
        "time": START + serial as i64 * HOUR / per_hour as i64,
        "id": id(serial),
        "prediction": label(serial + usize::from(serial.is_multiple_of(9))),
        "confidence": (serial % 997) as f64 / 1000.0,
        "version": "v1",
    })
}

/// As long as a UUID.
fn id(serial: usize) -> String {
    format!("{serial:036}")
}

pub fn label(serial: usize) -> String {
    format!("intent_number_{}", serial % CLASSES)
}

pub fn processor_seconds(process: u32) -> f64 {
    let stat = std::fs::read_to_string(format!("/proc/{process}/stat")).unwrap();
    let user_and_system = stat.split(' ').skip(13).take(2);
    user_and_system.map(|ticks| ticks.parse::<f64>().unwrap() / 100.0).sum()
}

/// Of the series whose names begin with `start`.
fn sum_of(daemon: &Daemon, start: &str) -> f64 {
    let scrape = daemon.scrape();
    let series = scrape.lines().filter(|line| line.starts_with(start));
    series.filter_map(|line| line.rsplit(' ').next()?.parse::<f64>().ok()).sum()
}
