//! The fold: entries in, state out.

use std::{
    collections::{BTreeMap, BTreeSet, VecDeque},
    sync::Arc,
};

use serde::{Deserialize, Serialize};

use super::{
    Delta, Entry, Json, Layout, PartitionId, StoreError, TopicId, Verdict, codec, history,
};
use crate::{
    engine::{Position, Timeline},
    result::Measurement,
    text::SubjectId,
    window::{Grid, Pane, PaneIndex, Window, WindowSettings},
};

pub type Scores = BTreeMap<SubjectId, Json<Measurement>>;

/// A closed window that has no verdict yet.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Waiting {
    pub end: i64,
    pub closed_at: i64,
    pub window: Arc<Window>,
    /// By judge. The first score of a subject stands.
    pub scores: BTreeMap<u64, Scores>,
}

/// What a batch of entries did, for its writer to count.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    pub delta_refused: bool,
    /// Messages whose window closed while they were on their way.
    pub closed_out: u64,
    /// Messages in open panes that a new layout could not keep.
    pub discarded: u64,
    /// Partitions that the ledger did not know.
    pub added: u64,
    /// Topics that were made anew.
    pub replaced: Vec<String>,
    pub scored: u64,
    /// Results that left the history before they had reached a results topic.
    pub unannounced: u64,
    /// The windows' names.
    pub skipped: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Ledger {
    layout: Layout,
    subscription: Vec<String>,
    /// Former ids too, so that a stale report of one changes nothing.
    topics: BTreeSet<TopicId>,
    positions: BTreeMap<PartitionId, Position>,
    /// Its panes are stored beside the ledger, and the rest follows from the layout.
    #[serde(skip, default = "default_timeline")]
    timeline: Timeline,
    closed_until: Option<i64>,
    waiting: VecDeque<Waiting>,
    history: Vec<Verdict>,
    announced_until: Option<i64>,
}

fn default_timeline() -> Timeline {
    Timeline::new(&WindowSettings::default()).expect("the default window settings are valid")
}

impl Default for Ledger {
    fn default() -> Self {
        Self {
            layout: Layout::new(&WindowSettings::default(), None),
            subscription: Vec::new(),
            topics: BTreeSet::new(),
            positions: BTreeMap::new(),
            timeline: default_timeline(),
            closed_until: None,
            waiting: VecDeque::new(),
            history: Vec::new(),
            announced_until: None,
        }
    }
}

impl Ledger {
    pub fn layout(&self) -> &Layout {
        &self.layout
    }

    pub fn grid(&self) -> Grid {
        self.timeline.grid()
    }

    pub fn subscription(&self) -> &[String] {
        &self.subscription
    }

    pub fn knows(&self, topic: &TopicId) -> bool {
        self.topics.contains(topic)
    }

    /// Whether the positions are those of an earlier topic of that name.
    pub fn is_outdated_by(&self, topic: &TopicId) -> bool {
        !self.knows(topic) && self.topics.iter().any(|known| known.name == topic.name)
    }

    pub fn positions(&self) -> &BTreeMap<PartitionId, Position> {
        &self.positions
    }

    pub fn pane(&self, index: PaneIndex) -> Option<&Pane> {
        self.timeline.panes().get(&index)
    }

    /// The oldest pane that still takes messages; `PaneIndex::MIN` until a window has closed.
    pub fn first_open_pane(&self) -> PaneIndex {
        self.closed_until.map_or(PaneIndex::MIN, |time| self.grid().pane_of(time))
    }

    /// The open panes that hold messages, oldest first.
    pub fn open_panes(&self) -> impl Iterator<Item = PaneIndex> {
        self.timeline.panes().range(self.first_open_pane()..).map(|(&index, _)| index)
    }

    /// The end of the first open window that holds a message.
    pub fn next_occupied_window(&self) -> Option<i64> {
        let (open, length) =
            (self.first_open_pane(), self.layout.window_settings().panes_a_window());
        let (&pane, _) = self.timeline.panes().range(open.saturating_sub(length - 1)..).next()?;
        Some(self.grid().end_of(pane.max(open)))
    }

    pub fn closed_until(&self) -> Option<i64> {
        self.closed_until
    }

    /// Oldest first, which is the order of scoring.
    pub fn waiting(&self) -> &VecDeque<Waiting> {
        &self.waiting
    }

    /// Oldest first.
    pub fn history(&self) -> &[Verdict] {
        &self.history
    }

    pub fn first_unannounced(&self) -> Option<&Verdict> {
        self.history.iter().find(|verdict| Some(verdict.end) > self.announced_until)
    }

    pub fn apply(&mut self, entries: Vec<Entry>) -> Outcome {
        let mut outcome = Outcome::default();
        for entry in entries {
            match entry {
                Entry::Layout(layout) => outcome.discarded += self.adopt(layout),
                Entry::Subscription(subscription) => self.subscription = subscription,
                Entry::Partitions(partitions) => {
                    for (partition, start) in partitions {
                        outcome.added += u64::from(!self.positions.contains_key(&partition));
                        self.positions.entry(partition).or_insert(start);
                    }
                }
                Entry::Topic(topic) => {
                    if self.is_outdated_by(&topic) {
                        self.rewind(&topic.name);
                        outcome.replaced.push(topic.name.clone());
                    }
                    self.topics.insert(topic);
                }
                Entry::Delta(delta) if self.continues(&delta) => {
                    outcome.closed_out += self.merge(delta);
                }
                Entry::Delta(_) => outcome.delta_refused = true,
                Entry::Close { end, at } => self.close(end, at),
                Entry::Score { end, judge, subject, result } => {
                    if let Some(waiting) = self.waiting.iter_mut().find(|held| held.end == end) {
                        waiting.scores.entry(judge).or_default().entry(subject).or_insert(result);
                    }
                }
                Entry::Verdict(verdict) => {
                    if self.stop_waiting(verdict.end).is_some() {
                        let is_full = self.history.len() >= self.layout.results_kept;
                        let oldest = self.history.first().filter(|_| is_full).map(|old| old.end);
                        outcome.unannounced += u64::from(oldest > self.announced_until);
                        history::record(&mut self.history, verdict, self.layout.results_kept);
                        outcome.scored += 1;
                    }
                }
                Entry::Skip { end } => {
                    let skipped = self.stop_waiting(end);
                    outcome.skipped.extend(skipped.map(|waiting| waiting.window.name.clone()));
                }
                Entry::Announced { end } => {
                    self.announced_until = self.announced_until.max(Some(end));
                }
            }
        }
        outcome
    }

    pub(super) fn to_snapshot(&self) -> Result<Vec<u8>, StoreError> {
        codec::encode(&(self, self.timeline.panes()))
    }

    pub(super) fn from_snapshot(snapshot: &[u8]) -> Result<Self, StoreError> {
        let (mut ledger, panes): (Self, BTreeMap<PaneIndex, Pane>) = codec::decode(snapshot)?;
        ledger.timeline = Timeline::new(&ledger.layout.window_settings()).map_err(|cause| {
            StoreError::Damaged(format!("the stored settings are bad: {cause}"))
        })?;
        for (index, pane) in panes {
            *ledger.timeline.pane_mut(index) = pane;
        }
        Ok(ledger)
    }

    /// Returns how many messages in open panes had to go.
    fn adopt(&mut self, layout: Layout) -> u64 {
        let Ok(mut timeline) = Timeline::new(&layout.window_settings()) else { return 0 };
        let (open, mut discarded) = (self.first_open_pane(), 0);
        for (&index, pane) in self.timeline.panes() {
            if layout.sampling == self.layout.sampling {
                timeline.pane_mut(index).clone_from(pane);
            } else if index >= open {
                discarded += pane.messages();
            }
        }
        (self.layout, self.timeline) = (layout, timeline);
        discarded
    }

    fn rewind(&mut self, topic: &str) {
        let own = self.positions.iter_mut().filter(|(partition, _)| partition.topic == topic);
        own.for_each(|(_, position)| position.offset = 0);
    }

    fn continues(&self, delta: &Delta) -> bool {
        let offset_of = |partition| self.positions.get(partition).map(|held| held.offset);
        delta.sampling == self.layout.sampling
            && delta.advances.iter().all(|step| offset_of(&step.partition) == Some(step.from))
    }

    /// Returns how many of its messages were for closed panes.
    fn merge(&mut self, mut delta: Delta) -> u64 {
        self.positions.extend(delta.advances.into_iter().map(|step| (step.partition, step.to)));
        for (index, pane) in delta.panes.split_off(&self.first_open_pane()) {
            match self.timeline.pane_mut(index) {
                held if held.messages() == 0 => *held = pane,
                held => held.merge(&pane),
            }
        }
        delta.panes.values().map(Pane::messages).sum()
    }

    fn close(&mut self, end: i64, closed_at: i64) {
        let last = self.grid().pane_of(end) - 1;
        if Some(end) > self.closed_until && self.grid().end_of(last) == end {
            let window = Arc::new(self.timeline.window(last));
            self.waiting.push_back(Waiting { end, closed_at, window, scores: BTreeMap::new() });
            self.timeline.release_through(last);
            self.closed_until = Some(end);
        }
    }

    fn stop_waiting(&mut self, end: i64) -> Option<Waiting> {
        let place = self.waiting.iter().position(|waiting| waiting.end == end)?;
        self.waiting.remove(place)
    }
}
