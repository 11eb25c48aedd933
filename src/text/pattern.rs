//! What the uses of one template have in common, whatever fills its slots.

/// Equal for most uses that come from one template, and seldom for others.
///
/// It is a MinHash (Broder, 1997) of the neighbouring words that prefers the shortest, since a
/// slot holds a name or a thing and hardly ever an "of".
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Pattern(pub(crate) u32);

/// With fewer, ordinary sentences would share patterns. With more, a slot would often be one.
const WORDS: usize = 3;

impl Pattern {
    /// Of neighbours, each given by its length, its hash and how far it is from the subject.
    pub(super) fn of(neighbours: impl Iterator<Item = (usize, u64, isize)>) -> Self {
        let mut shortest = [(usize::MAX, 0, 0); WORDS];
        for mut neighbour in neighbours {
            if neighbour.0 > shortest[WORDS - 1].0 {
                continue;
            }
            for held in &mut shortest {
                if neighbour < *held {
                    std::mem::swap(held, &mut neighbour);
                }
            }
        }
        let parts = shortest.map(|(_, hash, distance)| [hash, distance as u64]);
        Self(xxhash_rust::xxh3::xxh3_64(bytemuck::cast_slice(&parts)) as u32)
    }
}
