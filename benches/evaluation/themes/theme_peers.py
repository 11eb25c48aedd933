"""Runs BERTopic's clustering and Evidently's classifier test, for the `themes-peers` evaluation.

Takes a folder with `task.json` and `vectors`, and prints each method's tally as JSON.
"""

import json
import sys
import time
from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np
import pandas as pd
from evidently import DataDefinition, Dataset, Report
from evidently.metrics import ValueDrift
from numpy.typing import NDArray
from scipy.stats import hypergeom
from sklearn.cluster import HDBSCAN
from threadpoolctl import threadpool_limits
from umap import UMAP

SIGNIFICANCE = 0.01
EVIDENTLY_THRESHOLD = 0.55


@dataclass
class Trial:
    """The baseline's rows, then the window's, of which the last `new` are of the new intent."""

    rows: list[int]
    baseline: int
    new: int


@dataclass
class Tally:
    found: int = 0
    false_alarms: int = 0
    seconds: float = 0.0
    encodings: int = 0


def clustering(vectors: NDArray[np.float32], trials: list[Trial]) -> Tally:
    """BERTopic's defaults, and then Fisher's test of each cluster with Bonferroni's correction.

    One map of all texts serves every trial, and its time is charged to each by its size.
    """

    def reduce(points: NDArray[np.float32]) -> NDArray[np.float32]:
        umap = UMAP(n_neighbors=15, n_components=5, min_dist=0.0, metric="cosine", random_state=0)
        return np.asarray(umap.fit_transform(points))

    reduce(vectors[:4200, :8])  # Large enough that numba compiles all that will be timed.
    started = time.process_time()
    points = reduce(vectors)
    seconds_a_text = (time.process_time() - started) / len(vectors)
    tally = Tally()
    for trial in trials:
        started = time.process_time()
        clusters = HDBSCAN(min_cluster_size=10, copy=True).fit_predict(points[trial.rows])
        size, count = len(clusters), clusters.max() + 1
        both, window, new = (
            np.bincount(part[part >= 0], minlength=count)
            for part in (clusters, clusters[trial.baseline :], clusters[size - trial.new :])
        )
        grown = hypergeom.sf(window - 1, size, size - trial.baseline, both) * count <= SIGNIFICANCE
        tally.found += bool((grown & (2 * new > window)).any())
        tally.false_alarms += bool(trial.new == 0 and grown.any())
        tally.seconds += time.process_time() - started + seconds_a_text * size
        tally.encodings += size - trial.baseline
    return tally


def classifier(texts: list[str], trials: list[Trial]) -> Tally:
    """Evidently's default for a text column. It names no group, so any alarm counts as found."""
    definition = DataDefinition(text_columns=["text"])
    tally = Tally()
    for trial in trials:
        started = time.process_time()
        reference, current = (
            Dataset.from_pandas(pd.DataFrame({"text": [texts[row] for row in rows]}), definition)
            for rows in (trial.rows[: trial.baseline], trial.rows[trial.baseline :])
        )
        result = Report([ValueDrift(column="text")]).run(current, reference).dict()
        is_alarm = bool(result["metrics"][0]["value"] > EVIDENTLY_THRESHOLD)
        tally.found += is_alarm and trial.new > 0
        tally.false_alarms += is_alarm and trial.new == 0
        tally.seconds += time.process_time() - started
    return tally


def main() -> None:
    folder = Path(sys.argv[1])
    task = json.loads((folder / "task.json").read_text())
    texts, trials = task["texts"], [Trial(**trial) for trial in task["trials"]]
    vectors = np.fromfile(folder / "vectors", dtype=np.float32).reshape(len(texts), -1)
    with threadpool_limits(1):
        tallies = [
            ("Evidently", classifier(texts, trials)),
            ("UMAP and HDBSCAN", clustering(vectors, trials)),
        ]
    print(json.dumps([(name, asdict(tally)) for name, tally in tallies]))


if __name__ == "__main__":
    main()
