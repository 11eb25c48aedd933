"""`vectors eval` against gensim, on vectors trained on the news and on files from other tools."""

import tempfile
from pathlib import Path

import numpy as np
from common import DATA, NEWS, print_table, require, vectors
from gensim.models import KeyedVectors
from gensim.models.fasttext import load_facebook_vectors

SIMILARITY = sorted((DATA / "wordsim_en").glob("EN-*.txt"))
ANALOGIES = DATA / "wordsim_en" / "questions-words.txt"


def load(path: Path) -> KeyedVectors:
    if path.name == "lee_fasttext_new.bin":
        return load_facebook_vectors(str(path))
    return KeyedVectors.load_word2vec_format(
        path, binary=path.suffix == ".bin", no_header="glove" in path.name, unicode_errors="replace"
    )


def similarity_gaps(path: Path, theirs: KeyedVectors) -> tuple[list[float], bool]:
    """The gap in Spearman on each set that can be scored, and whether all the counts agree."""
    gaps, counts_agree = [], True
    rows = vectors("eval", path, *SIMILARITY, "--format", "json")
    for pairs, ours in zip(SIMILARITY, rows, strict=True):
        try:
            _, spearman, unknown_percent = theirs.evaluate_word_pairs(pairs)
        except ValueError:  # Fewer than two pairs are known.
            counts_agree &= ours["pairs"] - ours["out_of_vocabulary"] < 2
            continue
        counts_agree &= ours["out_of_vocabulary"] == round(unknown_percent * ours["pairs"] / 100)
        gaps.append(abs(ours["spearman"] - spearman.statistic))
    return gaps, counts_agree


def analogy_gaps(path: Path, theirs: KeyedVectors) -> tuple[list[float], bool]:
    [ours] = vectors("eval", path, ANALOGIES, "--format", "json")
    cos_add, sections = theirs.evaluate_word_analogies(ANALOGIES)
    known = sections[-1]["correct"] + sections[-1]["incorrect"]
    counts_agree = len(known) == ours["questions"] - ours["out_of_vocabulary"]
    if not known:
        return [], counts_agree

    # gensim's own evaluation ignores its `similarity_function`, so 3CosMul is asked for here.
    spellings = {word.upper(): word for word in reversed(theirs.index_to_key)}
    theirs.fill_norms()
    theirs.init_sims = lambda: None  # It would work out every norm again for each question.
    right = 0
    for a, b, c, expected in known:
        nearest = theirs.most_similar_cosmul([spellings[b], spellings[c]], [spellings[a]], topn=9)
        answers = (word.upper() for word, _ in nearest)
        right += next(word for word in answers if word not in (a, b, c)) == expected
    gaps = [abs(ours["cos_add"] - cos_add), abs(ours["cos_mul"] - right / len(known))]
    return gaps, counts_agree


def main() -> None:
    rows, all_gaps, all_counts_agree = [], [], True
    with tempfile.TemporaryDirectory() as folder:
        trained = Path(folder, "news.vec")
        vectors("train", *NEWS, "-o", trained)
        others = sorted(path for path in (DATA / "vectors").iterdir() if path.name != "SOURCE.txt")
        for path in [trained, *others]:
            theirs = load(path)
            row: list[object] = [path.name, len(theirs)]
            for gaps, counts_agree in (similarity_gaps(path, theirs), analogy_gaps(path, theirs)):
                row += [len(gaps), f"{np.max(gaps):.6f}" if gaps else "-"]
                all_gaps += gaps
                all_counts_agree &= counts_agree
            rows.append(row)
    headings = ["Similarity sets", "Largest gap", "Analogy measures", "Largest gap"]
    print_table(["File", "Words", *headings], rows)
    require(
        {
            "every figure within 0.001 of gensim's": all(gap <= 0.001 for gap in all_gaps),
            "the same out-of-vocabulary counts": all_counts_agree,
        }
    )


if __name__ == "__main__":
    main()
