//! `lexdrift baseline`

use std::{fs, os::unix::fs::PermissionsExt};

use crate::support::{
    Desk, MARKER, TINY_MODEL, assert_says,
    kafka::{SHARED_PORT, Topic},
    traffic::{json_lines, plain_lines, traffic},
    word,
};

const DATED: &str = "--text-field body.text --time-field time";

#[test]
fn it_prints_each_words_uses_and_warns_of_thin_absent_and_unknown_ones() {
    let (desk, messages) = (Desk::new(), traffic(0, 0..5, 400));
    desk.write("training.txt", plain_lines(&messages));
    let (table, log) = desk.exits_with(
        0,
        "baseline training.txt -o b --model TINY --word Bank --word umbrella --word jazz",
    );
    let banks = messages.iter().filter(|message| message.text.contains("bank")).count();
    let row = table.lines().find(|line| line.starts_with("Bank")).unwrap();
    assert_eq!(row.split_whitespace().nth(1), Some(&*banks.to_string()), "{table}");
    assert_says(
        &log,
        &["umbrella: thin", "jazz: too few", "jazz: the model reads this as its unknown"],
    );
    assert_eq!(fs::metadata(desk.path("b")).unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn with_no_words_it_says_which_it_picked() {
    let desk = Desk::new();
    desk.write("training.txt", plain_lines(&traffic(0, 0..1, 400)));
    let (_, log) = desk.exits_with(0, "baseline training.txt -o b --model TINY --max-uses 30");
    let picked = log.lines().find(|line| line.contains("no words were given")).unwrap();
    let (_, picked) = picked.rsplit_once(':').unwrap();
    assert!(picked.contains(" bank") && !picked.contains(" the"), "{picked}");
}

#[test]
fn learned_floors_hold_at_their_own_window_size_and_the_log_says_when_they_do_not() {
    let desk = Desk::new();
    desk.write("training.jsonl", json_lines(&traffic(0, 0..9, 100)));
    desk.write("now.jsonl", json_lines(&traffic(1, 10..11, 100)));
    desk.run(&format!("baseline training.jsonl -o b --model TINY --word bank --window 1h {DATED}"));
    for (size, source) in [("1h", "learned"), ("2h", "fixed")] {
        let windows = desk.compare(&format!("b now.jsonl --window {size} {DATED}"));
        assert_eq!(word(&windows[0], "bank")["floors"]["source"], source);
    }
    let (_, log) = desk.exits_with(0, &format!("compare b now.jsonl --window 2h {DATED}"));
    assert_says(&log, &["fixed floors apply", "1h"]);
}

#[test]
fn a_failure_leaves_the_old_baseline_and_quotes_no_text() {
    let desk = Desk::with_baseline();
    let before = fs::read(desk.path("baseline.lexdrift")).unwrap();
    desk.write("broken.jsonl", format!("{{\"text\": \"{MARKER}\n").repeat(50));
    let refusal = desk.refusal("baseline broken.jsonl -o baseline.lexdrift --model TINY");
    assert_says(&refusal, &["broken.jsonl", "JSON"]);
    assert_eq!(fs::read(desk.path("baseline.lexdrift")).unwrap(), before);
    assert_says(&desk.refusal("baseline training.txt -o training.txt"), &["both read and written"]);
}

#[test]
fn a_new_normal_keeps_the_layer_and_context_of_a_model_that_has_moved() {
    let desk = Desk::new();
    desk.write("training.txt", plain_lines(&traffic(0, 0..1, 100)));
    desk.run(
        "baseline training.txt -o baseline.lexdrift --model TINY --word bank --layer 2 --context 5",
    );
    fs::create_dir(desk.path("moved")).unwrap();
    for file in fs::read_dir(TINY_MODEL).unwrap().map(Result::unwrap) {
        fs::copy(file.path(), desk.path("moved").join(file.file_name())).unwrap();
    }
    desk.configure(&Topic::absent(SHARED_PORT), "model: {name: moved/model.onnx}");
    desk.run("baseline training.txt -c lexdrift.yaml -o new");
    let found = &desk.compare("new training.txt")[0]["baseline"];
    assert_eq!((&found["layer"], &found["context"]), (&2.into(), &5.into()));
}

#[test]
#[ignore = "needs Kafka"]
fn a_stretch_of_the_topic_gives_the_baseline_that_a_file_of_it_gives() {
    let (desk, topic, messages) = (Desk::with_baseline(), Topic::create(3), traffic(1, 0..3, 200));
    topic.send(&messages);
    desk.configure(&topic, "");
    desk.write("middle.jsonl", json_lines(&messages[200..400]));
    let range = "--from 2020-01-01T01:00:00Z --to 2020-01-01T02:00:00Z";
    desk.run(&format!("baseline -c lexdrift.yaml {range} -o from-topic"));
    desk.run("baseline middle.jsonl -c lexdrift.yaml -o from-file");
    let [from_topic, from_file] =
        ["from-topic", "from-file"].map(|name| desk.compare(&format!("{name} training.txt")));
    assert_eq!(from_topic, from_file);
    assert_eq!(from_topic[0]["baseline"]["messages"], 200);
}

#[test]
fn a_new_normal_learns_the_floors_again_or_keeps_them() {
    let desk = Desk::new();
    desk.write("training.jsonl", json_lines(&traffic(0, 0..9, 100)));
    desk.run(&format!(
        "baseline training.jsonl -o baseline.lexdrift --model TINY --word bank --window 1h {DATED}"
    ));
    desk.configure(&Topic::absent(SHARED_PORT), "");
    desk.write("now.jsonl", json_lines(&traffic(1, 10..11, 100)));
    let floors = |baseline| {
        word(&desk.compare(&format!("{baseline} now.jsonl -c lexdrift.yaml"))[0], "bank")["floors"]
            .clone()
    };

    let (_, log) = desk.exits_with(0, "baseline now.jsonl -c lexdrift.yaml -o short");
    assert_says(&log, &["floors for windows of 1h", "learned=0 kept=2"]);
    assert_eq!(floors("short")["source"], "learned");
    assert_eq!(floors("short"), floors("baseline.lexdrift"));

    desk.write("later.jsonl", json_lines(&traffic(2, 0..9, 100)));
    let (_, log) = desk.exits_with(0, "baseline later.jsonl -c lexdrift.yaml -o long");
    assert_says(&log, &["learned=2 kept=0"]);
    assert_eq!(floors("long")["source"], "learned");
}

#[test]
fn a_warning_about_thousands_of_words_is_one_short_line() {
    let desk = Desk::new();
    desk.write("training.txt", plain_lines(&traffic(0, 0..1, 20)));
    desk.write("words", (0..3000).map(|serial| format!("absent{serial}\n")).collect::<String>());
    let (_, log) = desk.exits_with(0, "baseline training.txt -o b --model TINY --words words");
    assert_says(&log, &["and 2980 more: too few uses"]);
    assert!(log.lines().all(|line| line.len() < 1000), "{log}");
}

#[test]
fn a_baseline_where_text_belongs_is_named_as_one() {
    let desk = Desk::with_baseline();
    for line in [
        "baseline baseline.lexdrift -o b --model TINY",
        "baseline training.txt -o b --words baseline.lexdrift",
        "vectors train baseline.lexdrift -o v.txt",
        "run -c baseline.lexdrift",
    ] {
        assert_says(&desk.refusal(line), &["baseline.lexdrift", "this is a baseline"]);
    }
}
