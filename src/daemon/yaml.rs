//! YAML as people paste it and as templates write it, with errors that repeat no secret.

use anyhow::anyhow;
use serde::de::DeserializeOwned;

pub fn parse<T: DeserializeOwned>(text: &str) -> anyhow::Result<T> {
    let mut text = text.replace('\u{a0}', " ");
    loop {
        match serde_yaml::from_str(&text) {
            Ok(value) => return Ok(value),
            Err(error) => {
                text = unquoted_at(&error, &text).ok_or_else(|| explain(&error, &text))?
            }
        }
    }
}

/// The text without the quotes around the number or boolean that `error` refused as a string.
fn unquoted_at(error: &serde_yaml::Error, text: &str) -> Option<String> {
    let place = error.location().filter(|_| error.to_string().contains("invalid type: string"))?;
    let (before, quoted) = text.split_at_checked(place.index())?;
    let (value, after) = quoted.strip_prefix(['"', '\''])?.split_once(['"', '\''])?;
    let is_scalar = value.parse::<f64>().is_ok() || value.to_lowercase().parse::<bool>().is_ok();
    is_scalar.then(|| format!("{before} {value} {after}"))
}

fn explain(error: &serde_yaml::Error, text: &str) -> anyhow::Error {
    let message = error.to_string();
    let rest = error.location().and_then(|place| text.get(place.index()..));
    if rest.is_some_and(|rest| rest.starts_with('\t')) {
        return anyhow!("{message}; indent with spaces, not tabs");
    }
    // With no space after its colon, `password:secret` is all one key.
    if let Some((place, rest)) = message.split_once("unknown field `")
        && let Some((key, expected)) = rest.rsplit_once("`, expected ")
        && let Some((name, _)) = key.split_once([':', '=', ' '])
    {
        return anyhow!("{place}write a colon and a space after `{name}`; expected {expected}");
    }
    // The parser quotes a value that is of the wrong type, and a secret may have been put there.
    let Some((place, rest)) = message.split_once("invalid type: ") else { return anyhow!(message) };
    let may_be_secret = ["source", "seed", "token"].iter().any(|key| place.contains(key));
    match rest.rsplit_once(", expected ") {
        Some((_, expected)) if may_be_secret || place.is_empty() => {
            anyhow!("{place}expected {expected}")
        }
        _ => anyhow!(message),
    }
}
