//! The daemon on topic patterns, transactions and a Schema Registry.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use crate::{
    http::{registry_answer, serve},
    support::{
        Desk, PATIENCE, assert_says,
        kafka::{SHARED_PORT, Topic},
        traffic::{Message, traffic},
    },
};

#[test]
#[ignore = "needs Kafka"]
fn a_topic_that_joins_the_pattern_while_the_daemon_is_down_is_read_from_its_start() {
    for state in ["{dir: state}", "{kafka: {}}"] {
        let (desk, first, messages) =
            (Desk::with_baseline(), Topic::create(1), traffic(1, 0..1, 200));
        first.send(&traffic(2, 0..1, 50));
        let kafka = format!("topics: [], topic_pattern: '{}.*', start: latest", first.name);
        desk.configure(&first, &format!("source: {{kafka: {{{kafka}}}}}, state: {state}"));
        let daemon = desk.start();
        daemon.await_metric("partitions_added_total", 1.0);
        daemon.stop();

        let mut second = Topic::absent(SHARED_PORT);
        second.name = format!("{}-second", first.name);
        let second = second.created(2);
        first.send(&messages[..80]);
        second.send(&messages[80..]);
        first.pass(1);
        second.pass(1);
        desk.start().assert_gives(&desk.expected(&messages));
    }
}

#[test]
#[ignore = "needs Kafka"]
fn an_aborted_transaction_is_not_read_and_its_gap_keeps_no_window_open() {
    let (desk, topic, messages) = (Desk::with_baseline(), Topic::create(1), traffic(1, 0..1, 200));
    desk.configure(&topic, "window: {size: 1s, lateness: 0s}");
    let producer: BaseProducer =
        topic.client().set("transactional.id", &topic.name).create().unwrap();
    producer.init_transactions(PATIENCE).unwrap();
    let time = messages[0].time;
    for (some, commits) in messages.chunks(50).zip([true, false, true, false]) {
        producer.begin_transaction().unwrap();
        for message in some {
            let json = Message { time, ..message.clone() }.json();
            producer.send(BaseRecord::<(), _>::to(&topic.name).payload(&json)).unwrap();
        }
        producer.flush(PATIENCE).unwrap();
        match commits {
            true => producer.commit_transaction(PATIENCE).unwrap(),
            false => producer.abort_transaction(PATIENCE).unwrap(),
        }
    }
    // Only idleness can close the window, and only a partition read to its end is idle.
    assert_eq!(desk.start().await_windows(1)[0]["window"]["messages"], 100);
}

#[test]
#[ignore = "needs Kafka"]
fn a_registry_outage_fails_the_check_and_holds_messages_back_until_it_ends() {
    let is_up = Arc::new(AtomicBool::new(false));
    let serves = Arc::clone(&is_up);
    let url = serve(move |request| match serves.load(SeqCst) {
        true => registry_answer(&request.path),
        false => (503, String::new()),
    });
    let (desk, topic) = (Desk::with_baseline(), Topic::create(2));
    let source =
        format!("format: avro, registry: {{url: '{url}'}}, text_field: text, time_field: null");
    desk.configure(&topic, &format!("source: {{{source}}}"));
    topic
        .send_payloads(vec![Some(include_bytes!("../input/fixtures/avro-comment.bin").into()); 40]);
    assert_says(&desk.refusal("check"), &["Registry"]);
    let daemon = desk.start();
    assert_says(&daemon.await_fault("registry"), &["holding messages back"]);
    assert_eq!(daemon.metric("messages_total"), Some(0.0));

    is_up.store(true, SeqCst);
    daemon.await_metric("messages_total", 40.0);
    let scrape = daemon.scrape();
    let mut rejected = scrape.lines().filter(|line| line.starts_with("lexdrift_messages_rejected"));
    assert!(rejected.all(|line| line.ends_with(" 0")), "{scrape}");
    assert_says(&desk.run("check"), &["registry"]);
}
