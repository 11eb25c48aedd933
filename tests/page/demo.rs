//! The page of `lexdrift demo`, from the real binary to the real browser.

use std::{
    io::{self, BufRead, BufReader},
    process::{Command, Stdio},
    thread,
};

use regex::Regex;
use serde_json::Value;

use crate::chromium::{Chromium, Running, eventually};

const SAMPLE: &str = include_str!("../../src/cli/demo/traffic.txt");
/// In the sample, a charge used to be on a bill, and is now in one of these.
const GADGETS: &str = "battery|cable|plug|socket|power bank|solar|bud|lantern|red light|drill|\
                       bike|toothbrush|headphones|camera|tablet|switch on|indicator";

fn start_demo() -> (Running, String) {
    let mut command = Command::new(env!("CARGO_BIN_EXE_lexdrift"));
    command.args(["demo", "--metrics", "127.0.0.1:0", "--page", "127.0.0.1:0"]);
    let mut demo = Running::start(command.stdout(Stdio::piped()));
    let mut output = BufReader::new(demo.0.stdout.take().unwrap());
    let url = (&mut output).lines().map_while(Result::ok).find_map(|line| {
        line.split_whitespace().find(|word| word.starts_with("http://")).map(String::from)
    });
    thread::spawn(move || io::copy(&mut output, &mut io::sink()));
    (demo, url.expect("the demo prints its page's URL"))
}

#[test]
#[ignore = "needs Chromium, chromedriver and a model from the Hub"]
fn the_demo_leads_from_the_drifted_word_to_its_new_meaning() {
    let (_demo, url) = start_demo();
    let browser = Chromium::start();
    browser.open(&url);
    let has_played = || browser.read(".steps a").len() == SAMPLE.split("\n\n").count();
    eventually("the page to show the last window", || has_played().then_some(()));
    browser.screenshots("demo-overview");
    browser.open_link("Pause");
    assert_eq!(browser.read("h1"), ["“charge” drifted"]);
    assert!(browser.read(".notice")[0].contains("synthetic"));

    browser.follow("charge");
    browser.screenshots("demo-word");
    assert_eq!(browser.read(".title :is(h1, .badge)"), ["charge", "drifted"]);
    let gadgets = Regex::new(GADGETS).unwrap();
    for (side, is_about_gadgets) in [(".before", false), (".now", true)] {
        let examples = browser.read(&format!("{side} blockquote"));
        let fitting = examples.iter().filter(|it| gadgets.is_match(it) == is_about_gadgets).count();
        assert!(fitting >= 3 && 2 * fitting > examples.len(), "{side}: {examples:#?}");
        assert_eq!(browser.read(&format!("{side} mark")), vec!["charge"; examples.len()]);
    }

    browser.follow("Download");
    let first: Value = browser.downloaded().lines().next().unwrap().parse().unwrap();
    let text = first["text"].as_str().unwrap();
    assert!(gadgets.is_match(text) && SAMPLE.lines().any(|line| line == text), "{text}");
    assert_eq!(browser.complaints(), [""; 0]);
}
