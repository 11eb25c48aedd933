//! Cutting files into windows by their messages' times.
//!
//! A file can be in any order, so nothing in it is late, and no window is whole before its end.
//! The messages wait on disk, and are sampled a pane at a time.

use std::{
    collections::BTreeMap,
    fs::File,
    io::{self, Write},
    ops::Range,
    os::unix::fs::FileExt,
    path::PathBuf,
};

use anyhow::{Context, ensure};

use crate::{
    details::Details,
    engine::Timeline,
    source::{Admission, FileSettings, Message, ReadReport, read_corpus},
    time::Time,
    window::{Moment, PaneIndex, Sampler, Window, WindowSettings},
};

/// Over a year of hours.
const MAX_WINDOWS: usize = 10_000;
const BYTES_IN_MEMORY: usize = 16 << 20;
const COMPRESSION_LEVEL: i32 = 1;
const NO_SCRATCH_FILE: &str =
    "cannot keep the messages in a temporary file; check the room in TMPDIR";

/// Gives `each` the windows that hold a message, oldest first, if what was read passes `check`.
pub(super) fn each_window(
    paths: &[PathBuf],
    files: FileSettings,
    sampler: &mut Sampler,
    settings: &WindowSettings,
    check: impl FnOnce(&ReadReport) -> anyhow::Result<()>,
    each: &mut dyn FnMut(Window) -> anyhow::Result<()>,
) -> anyhow::Result<()> {
    let mut timeline = Timeline::new(settings)?;
    let (grid, mut waiting) = (timeline.grid(), MessagesByPane::new(BYTES_IN_MEMORY));
    let files = FileSettings { admission: Admission::dated(Time::now()), ..files };
    let mut report = ReadReport::default();
    for path in paths {
        let mut kept = Ok(());
        report.add(&read_corpus(path, &files, &mut |message| {
            if let Some(time) =
                message.time.filter(|_| kept.is_ok() && waiting.panes.len() <= MAX_WINDOWS)
            {
                kept = waiting.add(grid.pane_of(time), time, &message);
            }
        })?);
        kept.context(NO_SCRATCH_FILE)?;
        ensure!(
            waiting.panes.len() <= MAX_WINDOWS,
            "{}: the messages fill over {MAX_WINDOWS} windows of {}; choose a longer --window",
            path.display(),
            settings.every()
        );
    }
    check(&report)?;
    let mut next = PaneIndex::MIN;
    while let Some((index, messages)) = waiting.panes.pop_first() {
        let pane = timeline.pane_mut(index);
        let sample = |time, text: &str, details: &Details| {
            sampler.add_beyond(pane, None, text, Moment::Time(time), details);
        };
        waiting.read(messages, sample).context(NO_SCRATCH_FILE)?;
        let whole_until = waiting.panes.keys().next().copied().unwrap_or(index + 1);
        while let Some(last) =
            timeline.next_occupied_window(next).filter(|&last| last < whole_until)
        {
            each(timeline.window(last))?;
            timeline.release_through(last);
            next = last + 1;
        }
    }
    Ok(())
}

struct MessagesByPane {
    panes: BTreeMap<PaneIndex, Messages>,
    bytes_in_memory: usize,
    most_in_memory: usize,
    /// It has no name, so nobody else can read it and no crash leaves it behind.
    file: Option<File>,
    file_length: u64,
}

/// Messages in postcard: the latest in memory, and the others compressed in the file.
#[derive(Default)]
struct Messages {
    latest: Vec<u8>,
    in_file: Vec<Range<u64>>,
}

impl MessagesByPane {
    fn new(most_in_memory: usize) -> Self {
        Self {
            panes: BTreeMap::new(),
            bytes_in_memory: 0,
            most_in_memory,
            file: None,
            file_length: 0,
        }
    }

    fn add(&mut self, index: PaneIndex, time: Time, message: &Message) -> anyhow::Result<()> {
        let Details { id, prediction, confidence, label, version, segment, .. } = &message.details;
        let latest = &mut self.panes.entry(index).or_default().latest;
        let before = latest.len();
        postcard::to_io(
            &(time.millis(), &message.text, id, prediction, confidence, label, version, segment),
            &mut *latest,
        )?;
        self.bytes_in_memory += latest.len() - before;
        if self.bytes_in_memory > self.most_in_memory {
            self.move_to_file()?;
        }
        Ok(())
    }

    fn move_to_file(&mut self) -> io::Result<()> {
        let mut file = self.file.take().map_or_else(tempfile::tempfile, Ok)?;
        let mut compressor = zstd::bulk::Compressor::new(COMPRESSION_LEVEL)?;
        for messages in self.panes.values_mut().filter(|messages| !messages.latest.is_empty()) {
            let packed = compressor.compress(&std::mem::take(&mut messages.latest))?;
            file.write_all(&packed)?;
            let start = self.file_length;
            self.file_length += packed.len() as u64;
            messages.in_file.push(start..self.file_length);
        }
        (self.file, self.bytes_in_memory) = (Some(file), 0);
        Ok(())
    }

    fn read(
        &self,
        messages: Messages,
        mut each: impl FnMut(Time, &str, &Details),
    ) -> anyhow::Result<()> {
        let unpacked = self.file.iter().flat_map(|file| {
            messages.in_file.iter().map(|place| {
                let mut packed = vec![0; (place.end - place.start) as usize];
                file.read_exact_at(&mut packed, place.start)?;
                zstd::decode_all(&*packed)
            })
        });
        for bytes in unpacked.chain([Ok(messages.latest)]) {
            let mut rest = &bytes?[..];
            while !rest.is_empty() {
                let ((millis, text, id, prediction, confidence, label, version, segment), after) =
                    postcard::take_from_bytes(rest)?;
                rest = after;
                each(
                    Time::from_millis(millis),
                    text,
                    &Details {
                        id,
                        prediction,
                        confidence,
                        label,
                        version,
                        segment,
                        faults: Vec::new(),
                    },
                );
            }
        }
        Ok(())
    }
}

#[test]
fn messages_beyond_the_limit_leave_memory_and_come_back_by_pane() {
    let (mut waiting, mut found) = (MessagesByPane::new(100), Vec::new());
    for serial in 0..999 {
        let message = Message { text: serial.to_string(), ..Message::default() };
        waiting.add(serial % 3, Time::from_millis(serial), &message).unwrap();
        assert!(waiting.panes.values().map(|pane| pane.latest.len()).sum::<usize>() <= 100);
    }
    let second = waiting.panes.remove(&1).unwrap();
    waiting.read(second, |time, text, _| found.push((time.millis(), text.to_owned()))).unwrap();
    assert!(found.into_iter().eq((1..999).step_by(3).map(|serial| (serial, serial.to_string()))));
}
