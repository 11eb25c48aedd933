"""English to Spanish, beside gensim's TranslationMatrix on the same vectors and words.

The vectors are skip-gram's, of the King James and Reina-Valera Bibles. It needs Debian's diatheke,
sword-text-kjv, sword-text-sparv and dict-freedict-eng-spa.
"""

import gzip
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from common import SEEDS, print_means, require, vectors
from gensim.models import KeyedVectors, TranslationMatrix

BIBLES = {"en": "engKJV2006eb", "es": "spaRV1909eb"}
DICTIONARY = Path("/usr/share/dictd/freedict-eng-spa.dict.dz")

Entry = tuple[str, set[str]]


def verses(module: str) -> str:
    command = ["diatheke", "-b", module, "-f", "plain", "-k", "Genesis 1:1-Revelation 22:21"]
    text = subprocess.check_output(command, text=True)
    return "\n".join(re.findall(r"^[A-Za-z ]+ \d+:\d+: (.+)$", text, re.MULTILINE))


def dictionary() -> dict[str, set[str]]:
    """An entry is a headword with its sounds, and then lines of translations. Phrases stay out."""
    translations: dict[str, set[str]] = {}
    word = ""
    for line in gzip.decompress(DICTIONARY.read_bytes()).decode().lower().splitlines():
        if headword := re.fullmatch(r"(.+) /.*/", line):
            word = headword[1]
        elif word.isalpha():
            listed = (it.strip() for it in re.sub(r"^\d+\. ", "", line).split(","))
            translations.setdefault(word, set()).update(filter(str.isalpha, listed))
    return translations


def hold_out(entries: list[Entry]) -> tuple[list[Entry], list[Entry]]:
    """As docs/vectors.md says: a fifth, or 1,000, evenly spaced by frequency."""
    found = len(entries)
    count = min(found // 5, 1000)
    tested = {at for at in range(found) if (at + 1) * count // found > at * count // found}
    fitted = [entry for at, entry in enumerate(entries) if at not in tested]
    return fitted, [entries[at] for at in sorted(tested)]


def gensim_accuracy(
    english: KeyedVectors, spanish: KeyedVectors, fitted: list[Entry], tested: list[Entry]
) -> dict[str, list[float]]:
    pairs = [(word, other) for word, others in fitted for other in sorted(others)]
    model, words = TranslationMatrix(english, spanish, pairs), [word for word, _ in tested]
    results = {}
    for name, options in {
        "gensim": {},
        "gensim, globally corrected": {"gc": 1, "sample_num": len(english)},
    }.items():
        sides = {"source_lang_vec": english, "target_lang_vec": spanish}
        found = model.translate(words, topn=5, **sides, **options)
        hits = ([bool(right & {*found[word][:most]}) for word, right in tested] for most in (1, 5))
        results[name] = [sum(row) / len(row) for row in hits]
    return results


def main() -> None:
    if not (shutil.which("diatheke") and DICTIONARY.exists()):
        raise SystemExit(__doc__)
    translations = dictionary()
    runs: dict[str, list[list[float]]] = {}
    with tempfile.TemporaryDirectory() as folder:
        pairs, files = Path(folder, "en-es.txt"), [Path(folder, f"{it}.bin") for it in BIBLES]
        pairs.write_text("".join(f"{a}\t{b}\n" for a in translations for b in translations[a]))
        for file, module in zip(files, BIBLES.values(), strict=True):
            file.with_suffix(".txt").write_text(verses(module))
        for seed in SEEDS:
            for file in files:
                vectors("train", file.with_suffix(".txt"), "-o", file, "--seed", seed)
            english, spanish = (KeyedVectors.load_word2vec_format(it, binary=True) for it in files)
            known = (
                (word, {other for other in translations.get(word, ()) if other in spanish})
                for word in english.index_to_key
            )
            fitted, tested = hold_out([(word, others) for word, others in known if others])
            results = gensim_accuracy(english, spanish, fitted, tested)
            for retrieval in ("cosine", "csls"):
                options = ["--dictionary", pairs, "--retrieval", retrieval, "--format", "json"]
                [ours] = vectors("align", *files, *options)
                if [ours["fitted_words"], ours["tested_words"]] != [len(fitted), len(tested)]:
                    raise SystemExit(f"the two were given different words: {ours}")
                results[f"lexdrift, {retrieval}"] = [ours["accuracy_at_1"], ours["accuracy_at_5"]]
            for name, result in results.items():
                runs.setdefault(name, []).append(result)

    print(f"{len(english)} and {len(spanish)} words; {len(fitted)} fitted, {len(tested)} tested\n")
    means = print_means(["Accuracy at 1", "Accuracy at 5"], runs)
    require(
        {
            f"{ours} is as accurate at {within} as gensim": means[ours][at] >= means["gensim"][at]
            for ours in ("lexdrift, cosine", "lexdrift, csls")
            for at, within in enumerate((1, 5))
        }
    )


if __name__ == "__main__":
    main()
