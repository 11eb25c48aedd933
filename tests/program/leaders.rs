//! Changes of leader, in a cluster of three brokers.

use std::thread;

use crate::support::{
    Desk, assert_says,
    daemon::LITTLE_SCORING,
    kafka::{OwnBroker, Topic},
    traffic::traffic,
};

/// Ports, which are also the brokers' ids. The first is the controller too, and is never killed.
const FIRST: i32 = 19392;
const SECOND: i32 = 19402;
const THIRD: i32 = 19412;
const CLUSTER: &str = "offsets.topic.replication.factor=3
transaction.state.log.replication.factor=3
unclean.leader.election.enable=true
unclean.leader.election.interval.ms=1000
auto.leader.rebalance.enable=false";

struct Cluster([OwnBroker; 3]);

impl Cluster {
    fn start() -> Self {
        let cluster = Self([FIRST, SECOND, THIRD].map(|id| OwnBroker { port: id as u16 }));
        // The first installs what the others need, too.
        cluster.tell(FIRST, "start");
        thread::scope(|scope| {
            scope.spawn(|| cluster.tell(SECOND, "start"));
            cluster.tell(THIRD, "start");
        });
        cluster
    }

    fn tell(&self, id: i32, arguments: &str) {
        let broker = self.0.iter().find(|broker| i32::from(broker.port) == id).unwrap();
        let first = FIRST.to_string();
        let variables = [("LEXDRIFT_KAFKA_JOIN", &*first), ("LEXDRIFT_KAFKA_PROPERTIES", CLUSTER)];
        broker.services_with(arguments, &variables);
    }

    fn topic(&self, replicas: &[&[i32]]) -> Topic {
        let topic = Topic::absent(self.0[0].port).created_on(replicas);
        topic.await_in_sync(replicas[0]);
        topic
    }
}

/// One test, so that one cluster serves both parts.
#[test]
#[ignore = "needs Kafka"]
fn a_killed_leader_changes_no_window_and_a_truncated_partition_is_not_read_again() {
    let cluster = Cluster::start();
    let (fragile, messages) = (cluster.topic(&[&[THIRD, SECOND]]), traffic(1, 0..3, 200));
    fragile.send(&messages[..250]);

    kill_the_second_broker_during_traffic(&cluster);

    // Only the third broker gets these, and they go with it.
    fragile.await_in_sync(&[THIRD]);
    fragile.send(&messages[250..350]);
    let desk = Desk::with_baseline();
    desk.configure(&fragile, LITTLE_SCORING);
    let daemon = desk.start();
    daemon.await_metric("messages_total", 350.0);
    cluster.tell(THIRD, "kill");
    cluster.tell(SECOND, "start --keep-data");
    fragile.await_in_sync(&[SECOND]);
    assert_says(&daemon.await_fault("offsets_lost"), &["cut back from offset 350", "end at 250"]);

    // A new producer, since the old one's sequence numbers went with the records.
    let fragile = fragile.with_new_producer();
    fragile.send(&messages[350..]);
    fragile.pass(3);
    daemon.assert_gives(&desk.expected(&messages));
    daemon.await_metric("messages_total", 601.0);
}

/// It leads the log, and two of the input's three partitions.
fn kill_the_second_broker_during_traffic(cluster: &Cluster) {
    let led_by_second = &[SECOND, THIRD, FIRST][..];
    let (topic, messages) = (
        cluster.topic(&[led_by_second, led_by_second, &[THIRD, FIRST, SECOND]]),
        traffic(1, 0..5, 300),
    );
    let log = topic.of_monitor("log").created_on(&[led_by_second]);
    log.await_in_sync(led_by_second);
    let monitors = ["dir: state", "kafka: {shards: 2, replication_factor: 3}"].map(|state| {
        let desk = Desk::with_baseline();
        // Each has a group of its own.
        let name = if state.starts_with("dir") { "name: in-a-folder," } else { "" };
        desk.configure(&topic, &format!("{name} {LITTLE_SCORING}, state: {{{state}}}"));
        (desk.start(), desk)
    });
    topic.send(&messages[..450]);
    monitors.iter().for_each(|(daemon, _)| drop(daemon.await_windows(1)));

    thread::scope(|scope| {
        for (serial, some) in messages[450..].chunks(15).enumerate() {
            if serial == 15 {
                scope.spawn(|| cluster.tell(SECOND, "kill"));
            }
            topic.send(some);
        }
    });
    log.await_in_sync(&[THIRD, FIRST]);
    topic.pass(5);
    for (daemon, desk) in &monitors {
        daemon.assert_gives(&desk.expected(&messages));
        for kind in ["offsets_lost", "state_lost"] {
            let faults = daemon.metric(&format!("faults_total{{kind=\"{kind}\"}}"));
            assert_eq!(faults, Some(0.0), "{}", daemon.log());
        }
    }
}
