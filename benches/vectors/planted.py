"""How many planted changes `vectors trace` finds between the news of 2018 and of 2019.

A change is planted by respelling every use of one word as another, in 2019 only. This is the test
that chose the defaults of `trace`: it shares no word list and no change with `changes.py`. Options
after the script's name go to `vectors trace`.
"""

import json
import random
import re
import sys
import tempfile
from collections import Counter
from pathlib import Path

from common import DATA, vectors

PLANTED, TOP = 80, 200
FEWEST_USES, MOST_USES = 10, 300


def sentences(year: int) -> list[list[str]]:
    with (DATA / "news" / f"{year}.jsonl").open(encoding="utf-8") as lines:
        return [re.findall(r"\b[a-z]+\b", json.loads(line)["text"].lower()) for line in lines]


def main() -> None:
    before, after = sentences(2018), sentences(2019)
    uses = [Counter(word for words in year for word in words) for year in (before, after)]
    usable = [w for w in uses[0] if all(FEWEST_USES <= year[w] <= MOST_USES for year in uses)]
    chosen = random.Random(1).sample(usable, 2 * PLANTED)
    # The commoner word of a pair is respelt, so its sense takes at least half of the uses.
    pairs = (
        sorted(chosen[at : at + 2], key=lambda w: -uses[1][w]) for at in range(0, 2 * PLANTED, 2)
    )
    respelt = {donor: host for donor, host in pairs}
    after = [[respelt.get(word, word) for word in words] for words in after]

    with tempfile.TemporaryDirectory() as folder:
        files = [Path(folder, "2018.txt"), Path(folder, "2019.txt")]
        for file, year in zip(files, (before, after), strict=True):
            file.write_text("\n".join(map(" ".join, year)))
        [trace] = vectors("trace", *files, "--top", TOP, "--format", "json", *sys.argv[1:])
    found = {traced["word"] for traced in trace["words"]} & set(respelt.values())
    print(f"{len(found)} of {PLANTED} planted changes are in the top {TOP}")


if __name__ == "__main__":
    main()
