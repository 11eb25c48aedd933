//! Spans a second of processor time, beside a loop that only decodes them.

use std::hint::black_box;

use itertools::Itertools;
use prost::{Message, Oneof};
use rdkafka::Message as _;
use serde_json::json;

use crate::{
    fields::processor_seconds,
    news::{self, News},
    rate::median,
    support::{
        kafka::Topic,
        traffic::{HOUR, START},
    },
};

const WORDS: usize = 20;
const ROUNDS: usize = 3;
const SPANS: usize = 400_000;
const SPANS_A_BATCH: usize = 200;

/// Every span is a new request, which is the most work that a span can be.
pub fn run() -> bool {
    let (news, topic) = (News::load(), Topic::create(1));
    let desk = news.desk(WORDS, "--model TINY --max-uses 20");
    let chats = news.texts().cycle().tuple_windows().take(SPANS).enumerate();
    let spans = chats.map(|(serial, texts)| chat_span(serial, texts)).chunks(SPANS_A_BATCH);
    topic
        .send_payloads(spans.into_iter().map(|spans| Some(batch(spans.collect()).encode_to_vec())));
    let daemon_seconds = |topic: &Topic, spans: usize, fields: &str, state: String| {
        let source = format!("format: otlp, text_field: text, time_field: null, {fields}");
        let rest = format!("window: {{idle: 1h}}, state: {{dir: {state}}}");
        desk.configure(topic, &format!("source: {{{source}}}, {rest}"));
        let daemon = news::start(&desk, "run");
        daemon.await_ready();
        daemon.await_metric("messages_total", spans as f64);
        processor_seconds(daemon.pid())
    };
    let empty = Topic::create(1);
    let starts = (0..ROUNDS).map(|round| daemon_seconds(&empty, 0, "", format!("empty-{round}")));
    let start = median(starts.collect());
    let daemon_rate =
        |fields, state| SPANS as f64 / (daemon_seconds(&topic, SPANS, fields, state) - start);
    let fields = "id_field: trace_id, version_field: gen_ai.request.model";
    let round = |round| {
        let text = daemon_rate("", format!("text-{round}"));
        (bare_rate(&topic), text, daemon_rate(fields, format!("fields-{round}")))
    };
    let (bare, text, fields): (Vec<_>, Vec<_>, Vec<_>) = (0..ROUNDS).map(round).multiunzip();
    println!("{SPANS} spans, {WORDS} words; a second of processor time, in each round:");
    println!("(without the {start:.2} s that lexdrift takes to start on an empty topic)");
    println!("bare loop           {bare:.0?}\nlexdrift            {text:.0?}");
    println!("with id and version {fields:.0?}");
    let [share, with_fields] = [text, fields].map(|rates| median(rates) / median(bare.clone()));
    println!(
        "lexdrift has {:.0}% of the bare loop's median rate, and {:.0}% with id and version",
        100.0 * share,
        100.0 * with_fields
    );
    share >= 0.5
}

fn bare_rate(topic: &Topic) -> f64 {
    let (before, consumer) = (processor_seconds(std::process::id()), topic.reader());
    for record in consumer.iter().take(SPANS / SPANS_A_BATCH) {
        black_box(Export::decode(record.unwrap().payload().unwrap()).unwrap());
    }
    SPANS as f64 / (processor_seconds(std::process::id()) - before)
}

/// A call with one earlier exchange, and the attributes that the GenAI conventions recommend.
fn chat_span(serial: usize, (earlier, reply, asked, answer): (&str, &str, &str, &str)) -> Span {
    let turn = |(role, text)| json!({"role": role, "parts": [{"type": "text", "content": text}]});
    let input = [("system", "Be brief."), ("user", earlier), ("assistant", reply), ("user", asked)];
    let text = |text: &str| Value::Text(text.into());
    let attributes = [
        ("gen_ai.operation.name", text("chat")),
        ("gen_ai.provider.name", text("openai")),
        ("gen_ai.request.model", text("small-1")),
        ("gen_ai.request.max_tokens", Value::Integer(200)),
        ("gen_ai.response.model", text("small-1-0613")),
        ("gen_ai.response.id", text(&format!("chatcmpl-{serial:029}"))),
        ("gen_ai.usage.input_tokens", Value::Integer(97)),
        ("gen_ai.usage.output_tokens", Value::Integer(52)),
        ("server.address", text("models.example")),
        ("server.port", Value::Integer(443)),
        ("gen_ai.input.messages", text(&json!(input.map(turn)).to_string())),
        ("gen_ai.output.messages", text(&json!([turn(("assistant", answer))]).to_string())),
    ];
    let attribute = |(key, value): (&str, _)| KeyValue {
        key: key.into(),
        value: Some(AnyValue { value: Some(value) }),
    };
    let start = (START + serial as i64 * HOUR / SPANS as i64) as u64 * 1_000_000;
    Span {
        trace_id: (serial as u128 + 1).to_be_bytes().into(),
        span_id: (serial as u64 + 1).to_be_bytes().into(),
        name: "chat small-1".into(),
        start,
        end: start + 800_000_000,
        attributes: attributes.map(attribute).into(),
    }
}

fn batch(spans: Vec<Span>) -> Export {
    Export { resources: vec![ResourceSpans { scopes: vec![ScopeSpans { spans }] }] }
}

// The types that prost generates from OTLP's schema, without the fields that are not sent here.

#[derive(Message)]
struct Export {
    #[prost(message, repeated, tag = 1)]
    resources: Vec<ResourceSpans>,
}

#[derive(Message)]
struct ResourceSpans {
    #[prost(message, repeated, tag = 2)]
    scopes: Vec<ScopeSpans>,
}

#[derive(Message)]
struct ScopeSpans {
    #[prost(message, repeated, tag = 2)]
    spans: Vec<Span>,
}

#[derive(Message)]
struct Span {
    #[prost(bytes = "vec", tag = 1)]
    trace_id: Vec<u8>,
    #[prost(bytes = "vec", tag = 2)]
    span_id: Vec<u8>,
    #[prost(string, tag = 5)]
    name: String,
    #[prost(fixed64, tag = 7)]
    start: u64,
    #[prost(fixed64, tag = 8)]
    end: u64,
    #[prost(message, repeated, tag = 9)]
    attributes: Vec<KeyValue>,
}

#[derive(Message)]
struct KeyValue {
    #[prost(string, tag = 1)]
    key: String,
    #[prost(message, optional, tag = 2)]
    value: Option<AnyValue>,
}

#[derive(Message)]
struct AnyValue {
    #[prost(oneof = "Value", tags = "1, 3")]
    value: Option<Value>,
}

#[derive(Oneof)]
enum Value {
    #[prost(string, tag = 1)]
    Text(String),
    #[prost(int64, tag = 3)]
    Integer(i64),
}
