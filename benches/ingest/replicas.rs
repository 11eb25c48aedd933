//! How much sooner two replicas score a window than one.

use itertools::Itertools;

use crate::{
    news::{self, News},
    support::kafka::Topic,
};

pub fn run() -> bool {
    let news = News::load();
    let desk = news.desk(47, "--model Xenova/all-MiniLM-L6-v2 --max-uses 150");
    let [one, two] = [1, 2].map(|count| {
        let topic = Topic::create(4);
        let settings = "window: {max_uses: 150, baseline_uses: 150}, discovery: {enabled: false}";
        desk.configure(&topic, &format!("{}, {settings}, state: {{kafka: {{}}}}", news::SOURCE));
        let replicas = (0..count).map(|_| news::start(&desk, "run --threads 1")).collect_vec();
        for replica in &replicas {
            replica.await_log(&format!("\"shards\":{}", 24 / count));
        }
        news.send(&topic, 0..1, 30_000);
        news::pass(&topic, 1);
        let seconds = || replicas[0].metric("scoring_duration_seconds");
        let seconds = replicas[0].await_that("a result", seconds);
        let uses = replicas.iter().filter_map(|replica| replica.metric("encoded_uses_total"));
        println!("replicas: {count}; {seconds:.1} s; uses encoded: {:?}", uses.collect_vec());
        seconds
    });
    println!("two are {:.2} times as fast", one / two);
    one / two >= 1.6
}
