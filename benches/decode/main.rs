//! Times `Decoder::decode` beside plain serde_json, on the same records in the same run.
//!
//! `LEXDRIFT_DATA=... cargo bench --bench decode`

use std::{env, fs, hint::black_box, path::PathBuf, time::Instant};

use anyhow::Context;
use lexdrift::source::{Decoder, KafkaSettings, SourceSettings};
use serde::Deserialize;
use serde_json::Value;

const ROUNDS: usize = 15;

/// The least that a program can do: it knows the field when it is compiled.
#[derive(Deserialize)]
struct OnlyText {
    text: String,
}

fn main() -> anyhow::Result<()> {
    let data = PathBuf::from(env::var_os("LEXDRIFT_DATA").context("set LEXDRIFT_DATA")?);
    let path = data.join("news/2019.jsonl");
    let news = fs::read_to_string(&path).with_context(|| path.display().to_string())?;
    let records: Vec<_> = news.lines().map(str::as_bytes).collect();

    let undated = SourceSettings::new(KafkaSettings::default());
    let dated = SourceSettings { time_field: Some("date".into()), ..undated.clone() };
    let mut contenders: [(&str, Contender); 4] = [
        ("lexdrift, text", lexdrift(&undated)?),
        ("lexdrift, text and time", lexdrift(&dated)?),
        (
            "serde_json, to a Value",
            Box::new(|record| black_box(serde_json::from_slice::<Value>(record)).is_ok()),
        ),
        (
            "serde_json, to a struct of the text",
            Box::new(|record| {
                black_box(serde_json::from_slice(record).map(|only: OnlyText| only.text)).is_ok()
            }),
        ),
    ];

    let mut nanoseconds = [[0.0; ROUNDS]; 4];
    for round in 0..ROUNDS {
        for ((name, decode), times) in contenders.iter_mut().zip(&mut nanoseconds) {
            let start = Instant::now();
            let decoded = records.iter().filter(|record| decode(record)).count();
            times[round] = start.elapsed().as_secs_f64() * 1e9 / records.len() as f64;
            assert_eq!(decoded, records.len(), "{name} failed on some records");
        }
    }
    println!("{} records of {} bytes on average", records.len(), news.len() / records.len());
    for ((name, _), mut times) in contenders.iter().zip(nanoseconds) {
        times.sort_by(f64::total_cmp);
        println!("{name:36} {:5.0} ns a record (median of {ROUNDS})", times[ROUNDS / 2]);
    }
    Ok(())
}

type Contender = Box<dyn FnMut(&[u8]) -> bool>;

fn lexdrift(settings: &SourceSettings) -> anyhow::Result<Contender> {
    let mut decoder = Decoder::new(settings)?;
    let mut messages = Vec::new();
    Ok(Box::new(move |record| {
        messages.clear();
        decoder.decode(Some(record), None, black_box(&mut messages)).is_ok()
    }))
}
