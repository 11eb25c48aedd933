//! Messages a second on one core, beside a loop that only parses them.

use std::{hint::black_box, thread, time::Instant};

use rdkafka::Message;
use serde_json::Value;

use crate::{
    news::{self, News},
    support::kafka::Topic,
};

const WORDS: usize = 1000;
const ROUNDS: usize = 3;

pub fn run() -> bool {
    let (news, topic) = (News::load(), Topic::create(4));
    let (desk, count) = (news.desk(WORDS, "--model TINY --max-uses 20"), 20 * news.len());
    news.send(&topic, 0..1, count);
    let (mut bare, mut filling, mut ours) = (Vec::new(), Vec::new(), Vec::new());
    for round in 0..ROUNDS {
        bare.push(count as f64 / on_one_core(|| parse_all(&topic, count)));
        let defaults = "window: {idle: 1m, max_uses: 300}";
        desk.configure(
            &topic,
            &format!("{}, {defaults}, state: {{dir: state-{round}}}", news::SOURCE),
        );
        let daemon = on_one_core(|| news::start(&desk, "run"));
        daemon.await_ready();
        let began = Instant::now();
        let half = || daemon.metric("messages_total").filter(|&read| read >= count as f64 / 2.0);
        filling
            .push(daemon.await_that("half of the messages", half) / began.elapsed().as_secs_f64());
        daemon.await_metric("messages_total", count as f64);
        ours.push(count as f64 / began.elapsed().as_secs_f64());
    }
    println!("{count} messages, {WORDS} words; a second, in each round:");
    println!("bare loop {bare:.0?}\nlexdrift  {ours:.0?}");
    println!("lexdrift over the first half, while the samples fill: {filling:.0?}");
    let share = median(ours) / median(bare);
    println!("lexdrift has {:.0}% of the bare loop's median rate", 100.0 * share);
    share >= 0.25
}

/// Returns the seconds that it took.
fn parse_all(topic: &Topic, count: usize) -> f64 {
    let (began, consumer) = (Instant::now(), topic.reader());
    for record in consumer.iter().take(count) {
        black_box(serde_json::from_slice::<Value>(record.unwrap().payload().unwrap()).unwrap());
    }
    began.elapsed().as_secs_f64()
}

/// The threads and processes that `work` starts stay on that core too.
fn on_one_core<T: Send>(work: impl FnOnce() -> T + Send) -> T {
    let pinned = || {
        // SAFETY: all zeros is the empty set, and the set outlives the calls.
        let status = unsafe {
            let mut cores = std::mem::zeroed();
            libc::CPU_SET(libc::sched_getcpu() as usize, &mut cores);
            libc::sched_setaffinity(0, size_of_val(&cores), &raw const cores)
        };
        assert_eq!(status, 0);
        work()
    };
    thread::scope(|scope| scope.spawn(pinned).join().unwrap())
}

pub fn median(mut rates: Vec<f64>) -> f64 {
    rates.sort_by(f64::total_cmp);
    rates[rates.len() / 2]
}
