//! Positive pointwise mutual information, factored by SVD, with the refinements that Levy, Goldberg
//! and Dagan (2015) carried over from word2vec: near neighbours weigh more, context counts are
//! smoothed, and the singular values enter by their square root.

use rayon::prelude::*;

use super::settings::TrainSettings;
use super::sparse::SparseMatrix;
use crate::vectors::corpus::TrainingSet;
use crate::vectors::linalg::NoConvergence;
use crate::vectors::{Matrix, Progress};

const CONTEXT_SMOOTHING: f64 = 0.75;
/// Roughly the share of the time that counting takes.
const COUNTING: f64 = 0.2;

pub fn train(
    set: &TrainingSet,
    settings: &TrainSettings,
    progress: Progress,
) -> Result<Matrix, NoConvergence> {
    let sentences: Vec<&[u32]> = set.sentences().collect();
    let weights = ppmi(count_neighbours(&sentences, set.len(), settings.context));
    progress(COUNTING);
    weights.factor(settings.dimensions, settings.seed, &|done| progress(done * (1.0 - COUNTING)))
}

/// For each word, its neighbours and their weights: `context` for the next word, down to 1 for the
/// farthest. The weights are whole numbers, so the order of the sentences changes nothing.
fn count_neighbours(sentences: &[&[u32]], words: usize, context: usize) -> SparseMatrix {
    let mut uses = vec![Vec::<(u32, u32)>::new(); words];
    for (index, sentence) in (0..).zip(sentences) {
        (0..).zip(*sentence).for_each(|(at, &word)| uses[word as usize].push((index, at)));
    }
    let count_row = |weights: &mut Vec<u64>, uses: Vec<(u32, u32)>| {
        let mut seen = Vec::new();
        for (index, at) in uses {
            let (sentence, at) = (sentences[index as usize], at as usize);
            let window = at.saturating_sub(context)..sentence.len().min(at + context + 1);
            for other in window.filter(|&other| other != at) {
                let weight = &mut weights[sentence[other] as usize];
                if *weight == 0 {
                    seen.push(sentence[other]);
                }
                *weight += (context + 1 - at.abs_diff(other)) as u64;
            }
        }
        seen.sort_unstable();
        seen.iter()
            .map(|&word| (word, std::mem::take(&mut weights[word as usize]) as f32))
            .collect()
    };
    SparseMatrix(uses.into_par_iter().map_init(|| vec![0; words], count_row).collect())
}

/// The counts are symmetric, so a word's row total is also its total as a context.
fn ppmi(SparseMatrix(mut rows): SparseMatrix) -> SparseMatrix {
    let total = |row: &Vec<(u32, f32)>| row.iter().map(|&(_, count)| f64::from(count)).sum();
    let totals: Vec<f64> = rows.iter().map(total).collect();
    let smoothed: Vec<f64> = totals.iter().map(|total| total.powf(CONTEXT_SMOOTHING)).collect();
    let smoothed_total: f64 = smoothed.iter().sum();
    rows.par_iter_mut().zip(&totals).for_each(|(row, total)| {
        row.retain_mut(|(context, value)| {
            let expected = total * smoothed[*context as usize] / smoothed_total;
            *value = (f64::from(*value) / expected).ln() as f32;
            *value > 0.0
        });
    });
    SparseMatrix(rows)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn near_neighbours_weigh_more_and_sentences_do_not_touch() {
        let SparseMatrix(rows) = count_neighbours(&[&[0, 1, 2, 3], &[1, 0]], 4, 2);
        assert_eq!(rows[0], [(1, 4.0), (2, 1.0)]);
        assert_eq!(rows[3], [(1, 1.0), (2, 2.0)]);
    }

    #[test]
    fn only_pairs_commoner_than_chance_are_kept() {
        // Totals of 81 and 16 smooth to 27 and 8, so chance gives the contexts 27/35 and 8/35.
        let counts = vec![vec![(0, 80.0), (1, 1.0)], vec![(0, 1.0), (1, 15.0)]];
        let SparseMatrix(rows) = ppmi(SparseMatrix(counts));
        let ([(0, first)], [(1, second)]) = (&rows[0][..], &rows[1][..]) else {
            panic!("{rows:?}")
        };
        assert!((first.exp() - 1.280_293).abs() < 1e-5, "80/81 × 35/27, not {}", first.exp());
        assert!((second.exp() - 4.101_563).abs() < 1e-5, "15/16 × 35/8, not {}", second.exp());
    }
}
