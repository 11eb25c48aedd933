"""Times alibi-detect and scikit-learn on one thread, for the `speed` evaluation.

Takes a file of float32 vectors and their count; the first half is the reference.
Prints the median seconds of each as JSON.
"""

import json
import statistics
import sys
import timeit
from collections.abc import Callable

import numpy as np
import torch
from alibi_detect.cd import KSDrift, MMDDrift
from sklearn.cluster import KMeans
from threadpoolctl import threadpool_limits


def median_seconds(work: Callable[[], object]) -> float:
    work()
    return statistics.median(timeit.repeat(work, number=1, repeat=5))


def main() -> None:
    vectors = np.fromfile(sys.argv[1], dtype=np.float32).reshape(int(sys.argv[2]), -1)
    reference, current = np.split(vectors, 2)
    units = vectors / np.linalg.norm(vectors, axis=1, keepdims=True)
    torch.set_num_threads(1)
    with threadpool_limits(1):
        ks = KSDrift(reference)
        mmd = MMDDrift(reference, backend="pytorch", n_permutations=100, device="cpu")
        seconds = {
            "ks": median_seconds(lambda: ks.predict(current)),
            "mmd": median_seconds(lambda: mmd.predict(current)),
            "kmeans": median_seconds(lambda: KMeans(7, n_init=10, random_state=0).fit(units)),
        }
    print(json.dumps(seconds))


if __name__ == "__main__":
    main()
