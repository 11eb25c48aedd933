//! The page as a person meets it.

use std::{fs, sync::Arc};

use lexdrift::{page::report, result::WindowResult};
use tempfile::TempDir;

use crate::{chromium::Chromium, fixtures::*};

fn open_report(history: &[Arc<WindowResult>]) -> (Chromium, TempDir) {
    let (browser, folder) = (Chromium::start(), TempDir::new().unwrap());
    let path = folder.path().join("report.html");
    fs::write(&path, report(history).unwrap()).unwrap();
    browser.open(&format!("file://{}", path.display()));
    (browser, folder)
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_report_works_from_a_disk_by_keyboard_in_light_and_dark() {
    let (browser, _folder) = open_report(&story());
    assert_eq!(browser.read("h1"), ["“remote” drifted"]);
    browser.screenshots("report-overview");

    browser.follow("remote");
    assert_eq!(browser.read("h1"), ["remote"]);
    assert_eq!(browser.read(".before blockquote")[0], "a remote village with one road in");
    browser.follow("Download");
    assert_eq!(browser.downloaded(), get(&story(), "/download?name=remote").body);

    browser.screenshots("report-word");
    let dot_in = |scheme| {
        browser.set_scheme(scheme);
        browser.evaluate("getComputedStyle(document.querySelector('.map [fill*=blue]')).fill")
    };
    assert_eq!([dot_in("light"), dot_in("dark")], ["rgb(33, 96, 184)", "rgb(125, 179, 255)"]);

    browser.back();
    assert_eq!(browser.read("h1"), ["“remote” drifted"]);
    browser.set_width(390);
    browser.screenshots("report-phone");
    assert_eq!(browser.evaluate("document.documentElement.scrollWidth"), 390);
    assert_eq!(browser.complaints(), [""; 0]);
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn markup_in_a_message_is_read_as_it_was_typed() {
    let (browser, _folder) = open_report(&odd_story());
    let shown = "</title><script>alert(1)</script>\"'&amp; �[2J� �";
    browser.follow(shown);
    assert_eq!(browser.read("h1"), [shown]);
    assert_eq!(browser.read(".now mark"), [shown; 3]);
    assert_eq!(browser.evaluate("document.scripts.length"), 0);
    assert_eq!(browser.complaints(), [""; 0]);
}

#[test]
#[ignore = "needs Chromium and chromedriver"]
fn a_report_of_a_thousand_words_in_two_hundred_windows_opens() {
    let (browser, _folder) = open_report(&crowd());
    assert_eq!(browser.read("h1"), ["50 words drifted"]);
    browser.follow("word1");
    assert_eq!(browser.read("h1"), ["word1"]);
    browser.screenshots("crowd-word");
}
