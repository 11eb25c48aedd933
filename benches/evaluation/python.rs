//! Running a peer's script.

use std::{
    ffi::OsStr,
    path::Path,
    process::{Command, Stdio},
};

use anyhow::ensure;
use serde::de::DeserializeOwned;

/// What the `script` of this folder prints, as JSON.
pub fn answer<T: DeserializeOwned>(script: &str, arguments: &[&OsStr]) -> anyhow::Result<T> {
    let benches = Path::new(env!("CARGO_MANIFEST_DIR")).join("benches");
    let mut python = Command::new(benches.join("python"));
    python.arg(benches.join("evaluation").join(script)).args(arguments);
    let output = python.stderr(Stdio::inherit()).output()?;
    ensure!(output.status.success(), "the peers failed");
    Ok(serde_json::from_slice(&output.stdout)?)
}
