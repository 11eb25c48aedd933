//! Reading the input: which partitions are fetched, and from where.

mod gathering;

use std::{
    collections::{BTreeMap, BTreeSet},
    time::{Duration, Instant},
};

use anyhow::anyhow;
pub use gathering::Counts;
use gathering::Gathering;
use rdkafka::{
    Message, Offset,
    consumer::{BaseConsumer, CommitMode, Consumer},
    error::{KafkaError, KafkaResult, RDKafkaErrorCode},
};

use super::{Config, now, survey::Survey};
use crate::{
    engine::Position,
    export::{Fault, Metrics},
    source::explain_kafka_error,
    store::{Advance, Delta, Ledger, PartitionId, Reporter, Share, offset_list, set_defaults},
    window::Sampler,
};

/// A partition that has passed this many open panes waits for the others and for scoring. That
/// bounds the open panes, and so memory, however far one partition or the encoder falls behind.
const PANES_AHEAD: usize = 4;
const REGISTRY_RETRY: Duration = Duration::from_secs(5);
/// After this long without a record, librdkafka's position for a partition is no longer in flux.
const SETTLING: Duration = Duration::from_millis(500);

struct Cursor {
    /// Where the ledger stands, once the last delta is in it.
    from: i64,
    position: Position,
    is_fetched: bool,
    last_active: Instant,
}

pub struct Intake {
    /// Reads by assignment. It is in no group, so it may go unpolled for any time.
    consumer: BaseConsumer<Reporter>,
    cursors: BTreeMap<PartitionId, Cursor>,
    gathering: Gathering,
    /// The ledger also knows the topics of earlier configs.
    is_subscribed: Box<dyn Fn(&str) -> bool + Send>,
    sampling: u64,
    lateness: i64,
    held_until: Option<Instant>,
    /// When the broker last said that an offset does not exist. The partition then stops.
    out_of_range: Option<Instant>,
}

impl Intake {
    pub fn new(config: &Config, sampler: Sampler) -> anyhow::Result<Self> {
        let mut kafka = config.kafka()?;
        let defaults = [
            ("queued.max.messages.kbytes", "16384"),
            ("fetch.queue.backoff.ms", "10"),
            ("fetch.wait.max.ms", "200"),
        ];
        set_defaults(&mut kafka, &defaults);
        let consumer = kafka
            .set("enable.auto.commit", "false")
            .set("enable.auto.offset.store", "false")
            .set("auto.offset.reset", "error")
            .create_with_context(Reporter::default())
            .map_err(|error| anyhow!(explain_kafka_error(&error, "")))?;
        Ok(Self {
            consumer,
            cursors: BTreeMap::new(),
            gathering: Gathering::new(config, sampler)?,
            is_subscribed: Box::new(config.source.kafka.matcher()?),
            sampling: config.layout().sampling,
            lateness: config.window.lateness.millis(),
            held_until: None,
            out_of_range: None,
        })
    }

    pub fn use_sampler(&mut self, sampler: Sampler) {
        self.gathering.sampler = sampler;
    }

    pub fn paused(&self) -> usize {
        self.cursors.values().filter(|cursor| !cursor.is_fetched).count()
    }

    /// Fetches the partitions that are this replica's and not too far ahead, from where the
    /// ledger stands. If a delta was lost or refused, what followed it is read again.
    pub fn steer(&mut self, ledger: &Ledger, share: &Share) -> KafkaResult<()> {
        let can_merge = ledger.layout().sampling == self.sampling;
        let own: BTreeSet<_> = (ledger.positions().keys())
            .filter(|id| can_merge && share.reads(id) && (self.is_subscribed)(&id.topic))
            .collect();
        let is_own = |partition: &PartitionId| own.contains(partition);
        let is_current = |(partition, cursor): (&PartitionId, &Cursor)| {
            let saved = ledger.positions().get(partition);
            is_own(partition) && saved.is_some_and(|saved| saved.offset == cursor.from)
        };
        if !self.cursors.iter().all(is_current) {
            self.fetch_only(|_| false)?;
            self.cursors.clear();
            self.gathering.take();
        }
        for (partition, &position) in ledger.positions() {
            if is_own(partition) && !self.cursors.contains_key(partition) {
                let (from, last_active) = (position.offset, Instant::now());
                let cursor = Cursor { from, position, is_fetched: false, last_active };
                self.cursors.insert(partition.clone(), cursor);
            }
        }
        let is_held = self.held_until.is_some_and(|until| Instant::now() < until);
        let last_allowed = ledger.open_panes().nth(PANES_AHEAD - 1);
        let limit =
            last_allowed.map(|pane| ledger.grid().end_of(pane).saturating_add(self.lateness));
        self.fetch_only(|position| {
            !is_held && limit.is_none_or(|limit| position.newest < Some(limit))
        })
    }

    /// Samples records for about `time`, or until a delta is due.
    pub fn read(&mut self, ledger: &Ledger, time: Duration, metrics: &Metrics) -> KafkaResult<()> {
        let (began, now) = (Instant::now(), now());
        let mut partition = PartitionId::default();
        while let Some(left) = time.checked_sub(began.elapsed()).filter(|_| !self.is_full()) {
            let Some(polled) = self.consumer.poll(left) else { break };
            let record = match polled {
                Ok(record) => record,
                Err(error) => return note(error, &mut self.out_of_range),
            };
            record.topic().clone_into(&mut partition.topic);
            partition.number = record.partition();
            let Some(cursor) = self.cursors.get_mut(&partition) else { continue };
            if !cursor.is_fetched || record.offset() < cursor.position.offset {
                continue;
            }
            cursor.last_active = began;
            if let Err(cause) = self.gathering.add(&record, &mut cursor.position, ledger, now) {
                drop(record);
                metrics.fault(Fault::Registry, format_args!("holding messages back: {cause}"));
                self.held_until = Some(Instant::now() + REGISTRY_RETRY);
                return self.fetch_only(|_| false);
            }
        }
        Ok(())
    }

    /// Whether the delta should be saved now, so that pausing can take effect.
    pub fn is_full(&self) -> bool {
        self.gathering.new_panes() > PANES_AHEAD
    }

    /// Moves past offsets that hold no record: those deleted by retention, transaction markers,
    /// and those of a topic that was cut, or made anew on brokers that tell no ids.
    pub fn reconcile(&mut self, survey: &Survey, metrics: &Metrics) -> KafkaResult<()> {
        let was_refused = self.out_of_range.is_some_and(|at| at + SETTLING < survey.began);
        let fetched = self.consumer.position()?.to_topic_map();
        let mut must_refetch = was_refused;
        for (partition, cursor) in &mut self.cursors {
            let is_settled = cursor.is_fetched && cursor.last_active + SETTLING < survey.began;
            let Some(extent) = survey.extents.get(partition).filter(|_| is_settled) else {
                continue;
            };
            let offset = &mut cursor.position.offset;
            if let Some(&Offset::Offset(next)) =
                fetched.get(&(partition.topic.clone(), partition.number))
            {
                *offset = next.max(*offset);
            }
            if *offset < extent.low {
                let lost = extent.low - *offset;
                metrics.lost.inc_by(lost.unsigned_abs());
                metrics.fault(
                    Fault::OffsetsLost,
                    format_args!(
                        "{partition}: Kafka deleted {lost} offsets before they were read, so their \
                     windows lack them; raise the topic's retention, or add replicas"
                    ),
                );
            } else if *offset > extent.end && was_refused {
                metrics.fault(
                    Fault::OffsetsLost,
                    format_args!(
                        "{partition} now ends before offset {offset}, so it was made anew or cut; \
                     reading it from its start, and open windows may lack or repeat messages"
                    ),
                );
            } else {
                continue;
            }
            (*offset, must_refetch) = (extent.low, true);
        }
        if was_refused {
            self.out_of_range = None;
        }
        if must_refetch { self.fetch_only(|_| false) } else { Ok(()) }
    }

    /// What was read since the last delta, if anything.
    pub fn take_delta(&mut self) -> Option<(Delta, Counts)> {
        let moved =
            self.cursors.iter_mut().filter(|(_, cursor)| cursor.position.offset != cursor.from);
        let advances: Vec<_> = moved
            .map(|(partition, cursor)| {
                let from = std::mem::replace(&mut cursor.from, cursor.position.offset);
                Advance { partition: partition.clone(), from, to: cursor.position }
            })
            .collect();
        (!advances.is_empty()).then(|| {
            let (panes, counts) = self.gathering.take();
            (Delta { sampling: self.sampling, advances, panes }, counts)
        })
    }

    /// Tells the consumer group how far reading has come, only so that lag monitors can see it.
    pub fn advertise_offsets(&self) -> KafkaResult<()> {
        let offsets = self.cursors.iter().map(|(id, cursor)| (id, Offset::Offset(cursor.from)));
        self.consumer.commit(&offset_list(offsets)?, CommitMode::Async)
    }

    /// Pausing by assignment leaves no pause state behind, and always resumes at our own offset.
    fn fetch_only(&mut self, is_wanted: impl Fn(&Position) -> bool) -> KafkaResult<()> {
        for (partition, cursor) in &mut self.cursors {
            let is_wanted = is_wanted(&cursor.position);
            if is_wanted != cursor.is_fetched {
                let list = offset_list([(partition, Offset::Offset(cursor.position.offset))])?;
                match is_wanted {
                    true => self.consumer.incremental_assign(&list)?,
                    false => self.consumer.incremental_unassign(&list)?,
                }
                (cursor.is_fetched, cursor.last_active) = (is_wanted, Instant::now());
            }
        }
        Ok(())
    }
}

/// Passes on the errors that nothing else will report.
fn note(error: KafkaError, out_of_range: &mut Option<Instant>) -> KafkaResult<()> {
    use RDKafkaErrorCode as Code;
    match error.rdkafka_error_code() {
        Some(Code::AutoOffsetReset) => _ = out_of_range.get_or_insert_with(Instant::now),
        // librdkafka retries these, and the survey reports them if they last.
        None | Some(Code::BrokerTransportFailure | Code::AllBrokersDown | Code::Resolve) => {}
        Some(Code::UnknownTopicOrPartition | Code::UnknownTopic | Code::UnknownPartition) => {}
        Some(_) => return Err(error),
    }
    Ok(())
}
