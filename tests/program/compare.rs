//! `lexdrift compare`

use std::{
    fs::{self, File},
    ops::Range,
};

use itertools::Itertools;
use serde_json::json;

use crate::support::{
    Desk, TINY_MODEL, assert_says,
    shop::{CLASSES, sentences},
    traffic::{HOUR, Message, START, json_lines, plain_lines, traffic},
    word,
};

/// Ordinary sentences as `calm.txt`, some about gadgets too as `changed.txt`, and the baseline `b`.
fn shop(decorate: impl Fn(&str) -> String) -> Desk {
    let (desk, openings) = (Desk::new(), CLASSES.map(|class| sentences(class, "openings")));
    let usual =
        |places: Range<usize>| openings.iter().flat_map(move |all| all[places.clone()].to_vec());
    desk.write("training.txt", usual(0..45).join("\n"));
    desk.write("calm.txt", usual(45..66).join("\n"));
    let changed = usual(66..87).skip(15).chain(sentences("gadgets", "openings"));
    desk.write("changed.txt", changed.map(decorate).join("\n"));
    desk.run(
        "baseline training.txt -o b --model Xenova/all-MiniLM-L6-v2 --word charge --word order",
    );
    desk
}

#[test]
fn each_file_is_a_window_and_only_drift_sets_the_exit_status() {
    let desk = shop(str::to_owned);
    let windows = desk.compare("b calm.txt changed.txt");
    let seen = windows.iter().map(|window| {
        json!([
            window["window"]["name"],
            word(window, "charge")["status"],
            word(window, "order")["status"]
        ])
    });
    assert_eq!(
        seen.collect_vec(),
        [json!(["calm.txt", "stable", "stable"]), json!(["changed.txt", "drifted", "stable"])]
    );
    desk.exits_with(0, "compare b calm.txt --fail-on-drift");
    let (table, _) = desk.exits_with(1, "compare b changed.txt --fail-on-drift");
    assert_says(&table, &["drifted", "grew", "⟦charge⟧"]);
}

#[test]
fn markup_and_escapes_stay_text_and_addresses_are_masked() {
    let desk = shop(|text| format!("{text} \x1b[2J<script>x</script> ada@shop.example"));
    let table = desk.run("compare b changed.txt --html report.html");
    let report = fs::read_to_string(desk.path("report.html")).unwrap();
    assert_says(&table, &["[2J<script>"]);
    assert!(!table.contains('\x1b') && !report.contains("<script>x"));
    let json = desk.run("compare b changed.txt --format json");
    assert_says(&json, &["[e-mail]"]);
    assert_says(&report, &["[e-mail]", "&#60;script&#62;x"]);
    assert!([&table, &report, &json].iter().all(|output| !output.contains("ada@")));

    let json = desk.run("compare b changed.txt --format json --html report.html --examples none");
    let report = fs::read_to_string(desk.path("report.html")).unwrap();
    assert!(table.contains("batter") && !json.contains("batter") && !report.contains("batter"));
}

#[test]
fn the_output_is_the_same_at_any_thread_count_and_from_a_corpus_or_its_baseline() {
    let desk = Desk::with_baseline();
    desk.write("now.txt", plain_lines(&traffic(1, 0..1, 300)));
    let one = desk.run("compare baseline.lexdrift now.txt --format json --threads 1");
    assert_says(&one, &["kmeans_jsd"]);
    assert_eq!(desk.run("compare baseline.lexdrift now.txt --format json --threads 5"), one);
    let words = "--word bank --word ferry --word wall --word umbrella";
    assert_eq!(
        desk.run(&format!("compare training.txt now.txt --format json --model TINY {words}")),
        one
    );
}

#[test]
fn windows_are_cut_on_utc_boundaries_whatever_the_order_and_standard_input_is_a_file() {
    let (desk, mut messages) = (Desk::with_baseline(), traffic(1, 1..4, 100));
    let options = "--window 2h --text-field body.text --time-field time --format json";
    desk.write("now.jsonl", json_lines(&messages));
    let windows = desk
        .compare(&format!("baseline.lexdrift now.jsonl {}", options.replace("--format json", "")));
    let cuts = windows.iter().map(|one| json!([one["window"]["end"], one["window"]["messages"]]));
    assert_eq!(
        cuts.collect_vec(),
        [json!(["2020-01-01T02:00:00Z", 100]), json!(["2020-01-01T04:00:00Z", 200])]
    );

    let in_order = desk.run(&format!("compare baseline.lexdrift now.jsonl {options}"));
    messages.push(Message { time: START + 500 * 365 * 24 * HOUR, text: "a wrong clock".into() });
    messages.reverse();
    desk.write("reversed", json_lines(&messages));
    let mut piped = desk.command(&format!("compare baseline.lexdrift - {options}"));
    let piped = piped.stdin(File::open(desk.path("reversed")).unwrap()).output().unwrap();
    assert_eq!(String::from_utf8(piped.stdout).unwrap(), in_order);
}

#[test]
fn a_word_with_too_few_uses_has_no_scores() {
    let desk = Desk::with_baseline();
    desk.write("now.txt", "the bank again\n".repeat(10_000));
    let windows = desk.compare("baseline.lexdrift now.txt");
    let bank = word(&windows[0], "bank");
    let fields = ["status", "current_uses", "shift", "q_value", "distances"]
        .map(|key| bank.get(key).expect(key));
    assert_eq!(json!(fields), json!(["insufficient", 1, null, null, null]));
}

#[test]
fn a_damaged_baseline_another_model_and_a_wrong_path_are_refused_with_the_cause() {
    let desk = Desk::with_baseline();
    let other = format!("compare baseline.lexdrift training.txt --model {TINY_MODEL}/../roberta");
    assert_says(&desk.refusal(&other), &["baseline.lexdrift", "weights"]);
    let bytes = fs::read(desk.path("baseline.lexdrift")).unwrap();
    desk.write("cut.lexdrift", &bytes[..bytes.len() / 2]);
    assert_says(&desk.refusal("compare cut.lexdrift training.txt"), &["cut.lexdrift", "damaged"]);
    desk.write("words", "bank");
    let compare = "compare baseline.lexdrift training.txt --words words --html";
    assert_says(&desk.refusal(&format!("{compare} words")), &["both read and written"]);
    assert_says(&desk.refusal(&format!("{compare} no/report.html")), &["cannot write the report"]);
    assert_says(&desk.refusal("compare baseline.lexdrift absent.txt"), &["absent.txt"]);
    assert_says(&desk.refusal("compare training.txt baseline.lexdrift"), &["goes first"]);
}

#[test]
fn a_day_has_the_same_samples_as_a_file_of_its_own_and_as_a_window() {
    let (desk, messages) = (Desk::with_baseline(), traffic(1, 0..48, 60));
    desk.write("both.jsonl", json_lines(&messages));
    desk.write("second.jsonl", json_lines(&messages[24 * 60..]));
    let fields = "--text-field body.text --time-field time --word bank --word ferry";
    let alone = desk.compare(&format!("baseline.lexdrift second.jsonl {fields}")).remove(0);
    let cut = desk.compare(&format!("baseline.lexdrift both.jsonl --window 1d {fields}")).remove(1);
    assert_eq!(word(&alone, "bank")["current_uses"], 300);
    assert_eq!(alone["messages"]["current_uses"], 300);
    assert_eq!((&alone["words"], &alone["messages"]), (&cut["words"], &cut["messages"]));
}
