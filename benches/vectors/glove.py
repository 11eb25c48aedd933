"""GloVe on the news beside text2vec: the same tokens, settings and threads, run in turn.

A time covers reading the text, counting and training. Ours also covers starting and saving.
text2vec is installed from conda-forge on first use, beside the other peers.
"""

import subprocess
import sys
import time
from pathlib import Path

from beside import judge_on_news
from common import SEEDS, vectors
from gensim.models import KeyedVectors

THREADS, EPOCHS = 2, 25
R_FOLDER = Path(sys.prefix).with_name("text2vec")


def train_text2vec(corpus: Path, seed: int) -> tuple[float, KeyedVectors]:
    if not R_FOLDER.exists():
        install = "micromamba create --yes --override-channels --channel conda-forge --prefix"
        subprocess.run([*install.split(), R_FOLDER, "r-text2vec"], check=True, stdout=sys.stderr)
    output, script = corpus.with_name("theirs.txt"), Path(__file__).with_name("glove.R")
    command = [R_FOLDER / "bin" / "Rscript", script, corpus, output, seed, THREADS, EPOCHS]
    seconds = float(subprocess.check_output([str(part) for part in command]))
    return seconds, KeyedVectors.load_word2vec_format(output, no_header=True)


def train_lexdrift(corpus: Path, seed: int) -> tuple[float, KeyedVectors]:
    settings = (
        "--method glove --dimensions 100 --context 5 --min-count 5 --x-max 10 "
        f"--learning-rate 0.15 --epochs {EPOCHS} --threads {THREADS} --seed {seed}"
    )
    output, start = corpus.with_name("ours.bin"), time.perf_counter()
    vectors("train", corpus, "-o", output, *settings.split())
    return time.perf_counter() - start, KeyedVectors.load_word2vec_format(output, binary=True)


def main() -> None:
    trainers = {"text2vec": train_text2vec, "lexdrift": train_lexdrift}
    judge_on_news(trainers, SEEDS, speed_up=2)


if __name__ == "__main__":
    main()
