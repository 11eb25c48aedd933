//! Seeded traffic, in words that the tiny model knows.

use itertools::Itertools;
use rand::{Rng, SeedableRng, seq::SliceRandom};
use rand_xoshiro::Xoshiro256Plus;
use serde_json::json;

use super::Desk;

pub const MINUTE: i64 = 60_000;
pub const HOUR: i64 = 60 * MINUTE;
/// 2020-01-01, by GNU date.
pub const START: i64 = 1_577_836_800_000;

const FILLER: &str = "the and of to in on was had who why when again along about bring grey late \
                      morning open such thought still stood argued";
/// Each with its share of messages. The last is so rare that its windows reach back.
const WATCHED: [(&str, f64); 4] =
    [("bank", 0.6), ("ferry", 0.3), ("wall", 0.3), ("umbrella", 0.02)];

#[derive(Clone, Debug)]
pub struct Message {
    pub time: i64,
    pub text: String,
}

impl Message {
    pub fn json(&self) -> String {
        json!({"time": self.time, "body": {"text": self.text}}).to_string()
    }
}

/// `per_hour` messages in each of `hours` after [`START`], up to a minute out of order.
pub fn traffic(seed: u64, hours: std::ops::Range<i64>, per_hour: i64) -> Vec<Message> {
    let (mut random, filler) =
        (Xoshiro256Plus::seed_from_u64(seed), FILLER.split(' ').collect_vec());
    let message = |serial: i64| {
        let mut words = filler.choose_multiple(&mut random, 8).copied().collect_vec();
        words.extend(WATCHED.iter().filter(|(_, share)| random.gen_bool(*share)).map(|(w, _)| w));
        words.shuffle(&mut random);
        let time = START + serial * (HOUR / per_hour);
        let time = (time + random.gen_range(0..MINUTE)).min(time / HOUR * HOUR + HOUR - 1);
        Message { time, text: words.join(" ") }
    };
    (hours.start * per_hour..hours.end * per_hour).map(message).collect()
}

pub fn json_lines(messages: &[Message]) -> String {
    messages.iter().map(|message| message.json() + "\n").collect()
}

pub fn plain_lines(messages: &[Message]) -> String {
    messages.iter().map(|message| message.text.clone() + "\n").collect()
}

impl Desk {
    /// With `training.txt`, and `baseline.lexdrift` made from it.
    pub fn with_baseline() -> Self {
        let desk = Self::new();
        desk.write("training.txt", plain_lines(&traffic(0, 0..4, 400)));
        let words = WATCHED.iter().map(|(word, _)| format!("--word {word}")).join(" ");
        desk.run(&format!("baseline training.txt -o baseline.lexdrift --model TINY {words}"));
        desk
    }
}
