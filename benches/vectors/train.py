"""Skip-gram on the news beside gensim: the same tokens, settings and threads, run in turn.

A time covers reading the text, counting the vocabulary, training and saving. gensim reads through
`corpus_file`, its fastest way, and its start-up is not counted.
"""

import argparse
import tempfile
import time
from pathlib import Path

from common import SEEDS, SIMILARITY_SETS, news_sentences, print_means, require, vectors
from gensim.models import FastText, KeyedVectors, Word2Vec


def train_gensim(corpus: Path, output: Path, seed: int, options: argparse.Namespace) -> None:
    model = (FastText if options.ngrams else Word2Vec)(
        corpus_file=str(corpus),
        sg=1,
        vector_size=100,
        window=5,
        min_count=5,
        negative=5,
        sample=1e-3,
        alpha=0.025,
        epochs=5,
        workers=options.threads,
        seed=seed,
    )
    model.wv.save_word2vec_format(str(output), binary=True)


def train_lexdrift(corpus: Path, output: Path, seed: int, options: argparse.Namespace) -> None:
    settings = (
        "--dimensions 100 --context 5 --min-count 5 --negative 5 --subsample 0.001 "
        f"--learning-rate 0.025 --epochs 5 --threads {options.threads} --seed {seed}"
    )
    ngrams = ["--ngrams", "3-6"] if options.ngrams else []
    vectors("train", corpus, "-o", output, *settings.split(), *ngrams)


def train_ppmi(corpus: Path, output: Path, seed: int, options: argparse.Namespace) -> None:
    settings = f"--method ppmi --threads {options.threads} --seed {seed}"
    vectors("train", corpus, "-o", output, *settings.split())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--ngrams", action="store_true", help="compare with gensim's FastText")
    options = parser.parse_args()

    trainers = {"gensim": train_gensim, "lexdrift": train_lexdrift}
    if not options.ngrams:
        trainers["lexdrift, PPMI"] = train_ppmi
    runs: dict[str, list[list[float]]] = {name: [] for name in trainers}
    vocabularies = set()
    with tempfile.TemporaryDirectory() as folder:
        corpus, output = Path(folder, "news.txt"), Path(folder, "vectors.bin")
        corpus.write_text("\n".join(news_sentences()) + "\n")
        for seed in options.seeds:
            for name, train in trainers.items():
                start = time.perf_counter()
                train(corpus, output, seed, options)
                seconds = time.perf_counter() - start
                # gensim loads and judges every file, ours too.
                trained = KeyedVectors.load_word2vec_format(output, binary=True)
                results = (trained.evaluate_word_pairs(path) for path in SIMILARITY_SETS)
                scores = [float(spearman.statistic) for _, spearman, _ in results]
                runs[name].append([seconds, *scores])
                vocabularies.add(frozenset(trained.index_to_key))

    means = print_means(["Seconds", "WS-353-SIM", "MEN"], runs)
    theirs, ours = means["gensim"], means["lexdrift"]
    speed = theirs[0] / ours[0]
    require(
        {
            f"the same vocabulary, of {len(trained)} words": len(vocabularies) == 1,
            f"at least 1.5 times as fast ({speed:.1f})": speed >= 1.5,
            "within 0.02 on WS-353-SIM, or better": ours[1] >= theirs[1] - 0.02,
            "within 0.02 on MEN, or better": ours[2] >= theirs[2] - 0.02,
        }
    )


if __name__ == "__main__":
    main()
