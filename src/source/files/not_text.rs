//! Files of lexdrift's own, which are easily given where text belongs.

pub(crate) const BASELINE_SIGNATURE: &[u8; 12] = b"\x89lexdrift\r\n\x1a";

pub(super) fn refuse_baseline(start: &[u8]) -> anyhow::Result<()> {
    anyhow::ensure!(
        !start.starts_with(BASELINE_SIGNATURE),
        "this is a baseline, and text belongs here; a baseline goes first in `lexdrift compare`, \
         or under `baseline:` in the config"
    );
    Ok(())
}
