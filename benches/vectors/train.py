"""Skip-gram on the news beside gensim: the same tokens, settings and threads, run in turn.

A time covers reading the text, counting the vocabulary, training and saving. gensim reads through
`corpus_file`, its fastest way, and its start-up is not counted.
"""

import argparse
import time
from collections.abc import Callable
from pathlib import Path

from beside import GENSIM_SETTINGS, OWN_SETTINGS, Trainer, judge_on_news
from common import SEEDS, vectors
from gensim.models import FastText, KeyedVectors, Word2Vec


def train_gensim(corpus: Path, output: Path, seed: int, options: argparse.Namespace) -> None:
    model = (FastText if options.ngrams else Word2Vec)(
        corpus_file=str(corpus),
        sg=1,
        **GENSIM_SETTINGS,
        min_count=5,
        epochs=5,
        workers=options.threads,
        seed=seed,
    )
    model.wv.save_word2vec_format(str(output), binary=True)


def train_lexdrift(corpus: Path, output: Path, seed: int, options: argparse.Namespace) -> None:
    settings = f"{OWN_SETTINGS} --min-count 5 --epochs 5 --threads {options.threads} --seed {seed}"
    ngrams = ["--ngrams", "3-6"] if options.ngrams else []
    vectors("train", corpus, "-o", output, *settings.split(), *ngrams)


def train_ppmi(corpus: Path, output: Path, seed: int, options: argparse.Namespace) -> None:
    settings = f"--method ppmi --threads {options.threads} --seed {seed}"
    vectors("train", corpus, "-o", output, *settings.split())


def timed(train: Callable[..., None], options: argparse.Namespace) -> Trainer:
    def run(corpus: Path, seed: int) -> tuple[float, KeyedVectors]:
        output, start = corpus.with_name("vectors.bin"), time.perf_counter()
        train(corpus, output, seed, options)
        return time.perf_counter() - start, KeyedVectors.load_word2vec_format(output, binary=True)

    return run


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, nargs="+", default=SEEDS)
    parser.add_argument("--threads", type=int, default=2)
    parser.add_argument("--ngrams", action="store_true", help="compare with gensim's FastText")
    options = parser.parse_args()

    trainers = {"gensim": train_gensim, "lexdrift": train_lexdrift}
    if not options.ngrams:
        trainers["lexdrift, PPMI"] = train_ppmi
    judge_on_news({name: timed(it, options) for name, it in trainers.items()}, options.seeds, 1.5)


if __name__ == "__main__":
    main()
