"""Estimates each window's accuracy without its labels, by NannyML's CBPE and by ATC.

Takes the folder of evaluation data. Prints a line of JSON for each window, with its set, its
name, its true accuracy and the two estimates.
"""

import json
import os
import sys
import warnings
from pathlib import Path

import nannyml
import numpy as np
import pandas as pd
from sets import Row, all_sets


def right(rows: list[Row]) -> np.ndarray:
    return np.array([row["prediction"] == row["label"] for row in rows])


def confidences(rows: list[Row]) -> np.ndarray:
    return np.array([row["confidence"] for row in rows])


def atc(validation: list[Row], window: list[Row]) -> float:
    """Average thresholded confidence (Garg et al., ICLR 2022)."""
    threshold = np.quantile(confidences(validation), 1 - right(validation).mean())
    return float(np.mean(confidences(window) >= threshold))


def binary_problem(rows: list[Row], classes: list[str]) -> pd.DataFrame:
    """The rows as CBPE takes them.

    With two classes, the confidence gives both probabilities. With more it gives only the top
    one, so the question becomes whether the prediction is right, which has the same accuracy.
    """
    confidence = confidences(rows)
    predicted = np.array([len(classes) > 2 or row["prediction"] == classes[1] for row in rows])
    return pd.DataFrame(
        {
            "probability": np.where(predicted, confidence, 1 - confidence),
            "predicted": predicted.astype(int),
            "label": (predicted == right(rows)).astype(int),
        }
    )


def cbpe(validation: list[Row], windows: list[list[Row]]) -> list[float]:
    classes = sorted({row["label"] for row in validation})
    estimator = nannyml.CBPE(
        problem_type="classification_binary",
        y_pred_proba="probability",
        y_pred="predicted",
        y_true="label",
        metrics=["accuracy"],
        chunk_number=1,
    ).fit(binary_problem(validation, classes))

    def estimate(window: list[Row]) -> float:
        result = estimator.estimate(binary_problem(window, classes).drop(columns="label"))
        return float(result.to_df()["accuracy", "value"].iloc[-1])

    return [estimate(window) for window in windows]


def main() -> None:
    # Otherwise NannyML reports each call to its makers.
    os.environ["NML_DISABLE_USAGE_LOGGING"] = "1"
    # Each window is one chunk on purpose.
    warnings.filterwarnings("ignore", "The resulting number of chunks is too low")
    for data in all_sets(Path(sys.argv[1])):
        estimates = cbpe(data.validation, list(data.windows.values()))
        for (name, window), estimate in zip(data.windows.items(), estimates, strict=True):
            figures = {
                "truth": right(window).mean(),
                "cbpe": estimate,
                "atc": atc(data.validation, window),
            }
            print(json.dumps({"set": data.name, "window": name, **figures}))


if __name__ == "__main__":
    main()
