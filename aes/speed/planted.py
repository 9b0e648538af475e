"""Wrong labels planted in long-tailed embeddings, as `aes fit` and cleanlab find them: results/planted.csv.

Run it as `python -m aes.speed.planted SET.npz ...`, with cleanlab installed.
"""

import io
import sys
import tempfile
from collections.abc import Iterator
from contextlib import redirect_stdout
from pathlib import Path

import numpy as np
import pandas as pd
from cleanlab.filter import find_label_issues
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import cross_val_predict

from aes.data.splits import long_tailed_counts
from aes.fitting.fit import fit

SIZES = long_tailed_counts(20, 127, 25)  # about 760 samples
PLANTED, FIRST, TAIL = 20, 25, 20
SEEDS = range(10, 15)


def planted(labels: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Rows of the largest classes, their true labels, and labels of which some are another class's, at random."""
    random, (names, counts) = np.random.default_rng(seed), np.unique_counts(labels)
    largest = names[np.argsort(-counts, kind="stable")]
    rows = [random.permutation(np.flatnonzero(labels == name))[:n] for name, n in zip(largest, SIZES, strict=False)]
    truth = np.repeat(np.arange(len(rows)), list(map(len, rows)))
    given, wrong = truth.copy(), random.choice(len(truth), PLANTED, replace=False)
    given[wrong] = (truth[wrong] + random.integers(1, len(rows), PLANTED)) % len(rows)
    return np.concatenate(rows), truth, given


def suspects(features: np.ndarray, labels: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """Each tool's, worst first."""
    with tempfile.TemporaryDirectory() as folder, redirect_stdout(io.StringIO()):
        np.savez(f"{folder}/data.npz", features=features, labels=labels)
        fit(f"{folder}/data.npz", f"{folder}/model")
        ours = pd.read_csv(f"{folder}/model/review.csv").query("issue == 'label'").path.to_numpy(int)
    yield "aes", ours
    for name, weights in ("cleanlab", None), ("cleanlab, balanced", "balanced"):
        classifier = LogisticRegression(max_iter=1000, class_weight=weights)
        shares = cross_val_predict(classifier, features, labels, method="predict_proba")
        yield name, find_label_issues(labels, shares, return_indices_ranked_by="self_confidence", n_jobs=1)


def counted(file: Path) -> Iterator[dict[str, object]]:
    """A sample is of the tail if its given or its true class is."""
    data = np.load(file)
    for seed in SEEDS:
        rows, truth, given = planted(data["labels"], seed)
        wrong, tail = truth != given, np.bincount(truth)[[truth, given]].min(0) < TAIL
        for tool, found in suspects(data["features"][rows], given):
            row = {"set": file.stem, "tool": tool, "seed": seed, "first_25": wrong[found[:FIRST]].sum()}
            for prefix, among in ("", np.ones_like(tail)), ("tail_", tail):
                counts = {"planted": wrong & among, "listed": among[found], "right": (wrong & among)[found]}
                row |= {prefix + name: mask.sum() for name, mask in counts.items()}
            yield row


if __name__ == "__main__":
    pd.DataFrame(row for name in sys.argv[1:] for row in counted(Path(name))).to_csv("results/planted.csv", index=False)
