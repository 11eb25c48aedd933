//! The shipped configs, and OpenTelemetry's batches on their way through the daemon.

use std::fs;

use crate::support::{Desk, kafka::Topic};

const ROOT: &str = env!("CARGO_MANIFEST_DIR");

#[test]
fn each_shipped_config_is_accepted() {
    let desk = Desk::with_baseline();
    desk.write("today.txt", "the mask is on");
    for name in ["opentelemetry", "kserve-v1", "kserve-v2", "seldon-v1", "seldon-v2"] {
        desk.write("shipped.yaml", fs::read(format!("{ROOT}/config/{name}.yaml")).unwrap());
        desk.run("baseline today.txt -o small.lexdrift -c shipped.yaml --model TINY");
    }
}

#[test]
#[ignore = "needs Kafka"]
fn one_batch_gives_both_its_requests_and_its_evaluations() {
    let (desk, topic) = (Desk::with_baseline(), Topic::create(1));
    let settings = format!(
        "source: {{format: otlp, text_field: text, time_field: null, id_field: trace_id}}, \
         outcomes: {{topics: [{}], filter: {{field: gen_ai.evaluation.name, equals: intent}}}}",
        topic.name
    );
    desk.configure(&topic, &settings);
    let batch = |name| fs::read(format!("{ROOT}/tests/input/fixtures/otlp/{name}.binpb")).ok();
    topic.send_payloads([batch("spans"), batch("logs")]);
    let daemon = desk.start();
    daemon.await_metric("messages_total", 8.0);
    daemon.await_metric("outcomes_waiting", 2.0);
}
