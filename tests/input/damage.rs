//! Files with random damage are read or refused, and no refusal quotes them.

use std::fs;

use proptest::{prelude::*, sample::Index};

use crate::support::{fixture, read, seeded};

const FILES: [&str; 8] = [
    "otlp/spans.binpb",
    "otlp/logs.binpb",
    "otlp/exported.json",
    "otlp/exported.zstd",
    "lakes/lz4.feather",
    "lakes/stream.arrows",
    "lakes/pandas-columns.json",
    "lakes/pandas-split.json",
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 1000, ..seeded() })]

    #[test]
    fn damage_causes_no_panic_and_shows_no_text(
        name in prop::sample::select(&FILES[..]),
        changes in prop::collection::vec(any::<(Index, u8)>(), 1..4),
    ) {
        let mut bytes = fs::read(fixture(name)).unwrap();
        changes.iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = *byte);
        let name = name.replace('/', "-");
        if let Err(error) = read(&name, bytes, "--id-field id --prediction-field scores") {
            prop_assert!(!["is open", "маска", "twice", "taxi"].iter().any(|it| error.contains(it)), "{error}");
        }
    }
}
