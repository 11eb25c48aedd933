//! What Python's `json.dumps` writes although JSON forbids it.

use std::sync::LazyLock;

use regex::{Captures, Regex};

/// Strings are matched too, so that nothing inside one is taken for a number.
static STRING_OR_NUMBER: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r#""(?:[^"\\]|\\.)*"?|NaN|-?Infinity"#).expect("the pattern is valid")
});
static ESCAPE: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"(?i)\\ud[89ab]..\\ud[c-f]..|(\\ud[89a-f][0-9a-f]{2})|\\.")
        .expect("the pattern is valid")
});

/// With null for `NaN` and `Infinity`, and U+FFFD for half an emoji. `None` if it has neither.
pub(super) fn mended(json: &str) -> Option<String> {
    let mend_escape =
        |escape: &Captures| escape.get(1).map_or(&escape[0], |_| "\u{fffd}").to_owned();
    let mended = STRING_OR_NUMBER.replace_all(json, |token: &Captures| match &token[0] {
        string if string.starts_with('"') => ESCAPE.replace_all(string, mend_escape).into_owned(),
        _ => "null".to_owned(),
    });
    (mended != json).then(|| mended.into_owned())
}

#[test]
fn only_what_json_forbids_is_replaced() {
    let written = r#"{"a": NaN, "b": -Infinity, "NaN": "NaN \ud83d\ude37 \\ud83d \ud83d"}"#;
    let expected = r#"{"a": null, "b": null, "NaN": "NaN \ud83d\ude37 \\ud83d �"}"#;
    assert_eq!((mended(written).as_deref(), mended(expected)), (Some(expected), None));
}
