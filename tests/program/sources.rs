//! The daemon on topic patterns, transactions and a Schema Registry.

use std::sync::{
    Arc,
    atomic::{AtomicBool, Ordering::SeqCst},
};

use itertools::Itertools;
use rdkafka::producer::{BaseProducer, BaseRecord, Producer};

use crate::{
    http::{registry_answer, serve},
    support::{
        Desk, PATIENCE, assert_says,
        kafka::{SHARED_PORT, Topic},
        traffic::{HOUR, Message, traffic},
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
    let rejected =
        scrape.lines().filter_map(|line| line.strip_prefix("lexdrift_messages_rejected"));
    let counts = rejected.filter_map(|line| line.rsplit(' ').next()).dedup();
    assert_eq!(counts.collect_vec(), ["0"], "{scrape}");
    assert_says(&desk.run("check"), &["registry"]);
}

#[test]
#[ignore = "needs Kafka"]
fn a_record_with_an_impossible_schema_id_is_named_in_the_log_and_stops_nothing() {
    let url = serve(|request| registry_answer(&request.path));
    let (desk, topic) = (Desk::with_baseline(), Topic::create(1));
    let source =
        format!("format: avro, registry: {{url: '{url}'}}, text_field: text, time_field: null");
    desk.configure(&topic, &format!("source: {{{source}}}"));
    let good = include_bytes!("../input/fixtures/avro-comment.bin").to_vec();
    let bad = [&[0, 0x80, 0, 0, 1], &good[5..]].concat();
    topic.send_payloads([good.clone(), bad, good].map(Some));
    let daemon = desk.start();
    daemon.await_metric("messages_total", 3.0);
    let line = daemon.await_log("rejecting messages");
    assert_says(
        &line,
        &["unknown_schema", &topic.name, "partition 0, offset 1, schema id 2147483649"],
    );
}

#[test]
#[ignore = "needs Kafka"]
fn records_stamped_in_seconds_close_their_windows_by_the_time_field() {
    let (desk, topic, messages) = (Desk::with_baseline(), Topic::create(1), traffic(1, 0..3, 200));
    desk.configure(&topic, "window: {idle: 1h}");
    let producer: BaseProducer = topic.client().create().unwrap();
    for message in &messages {
        let json = message.json();
        producer
            .send(
                BaseRecord::<(), _>::to(&topic.name).payload(&json).timestamp(message.time / 1000),
            )
            .unwrap();
    }
    producer.flush(PATIENCE).unwrap();
    desk.start().assert_gives(&desk.expected(&messages)[..2]);
}

#[test]
#[ignore = "needs Kafka"]
fn a_partition_behind_an_open_transaction_shows_lag_and_holds_its_windows_open() {
    let (desk, mut topic, messages) =
        (Desk::with_baseline(), Topic::create(2), traffic(1, 0..2, 200));
    desk.configure(&topic, "");
    let producer: BaseProducer =
        topic.client().set("transactional.id", &topic.name).create().unwrap();
    producer.init_transactions(PATIENCE).unwrap();
    producer.begin_transaction().unwrap();
    for json in messages[..150].iter().map(Message::json) {
        producer.send(BaseRecord::<(), _>::to(&topic.name).partition(1).payload(&json)).unwrap();
    }
    producer.flush(PATIENCE).unwrap();
    topic.partitions = 1;
    topic.send(&messages[150..]);

    let daemon = desk.start();
    daemon.await_metric("messages_total", 250.0);
    // Three times `window.idle`.
    std::thread::sleep(std::time::Duration::from_secs(6));
    daemon.await_metric("consumer_lag_messages", 150.0);
    assert_eq!(daemon.windows().len(), 0);
    producer.commit_transaction(PATIENCE).unwrap();
    topic.partitions = 2;
    topic.pass(2);
    daemon.assert_gives(&desk.expected(&messages));
}

#[test]
#[ignore = "needs Kafka"]
fn a_record_dated_and_stamped_far_ahead_makes_none_late_after_an_outage() {
    let (desk, topic, mut messages) =
        (Desk::with_baseline(), Topic::create(1), traffic(1, 0..2, 200));
    desk.configure(&topic, "");
    let expected = desk.expected(&messages);
    messages.insert(100, Message { time: messages[0].time + 500 * HOUR, text: "the".into() });
    topic.send(&messages);
    topic.pass(2);
    desk.start().assert_gives(&expected);
}
