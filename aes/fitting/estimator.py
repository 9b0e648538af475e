"""`aes_plus` as a scikit-learn classifier over features."""

from collections.abc import Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import check_array, check_consistent_length, check_random_state, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from aes.config import Run
from aes.data.listing import check_classes
from aes.errors import AesError
from aes.fitting.classifier import FeatureClassifier, default_run
from aes.fitting.crossval import Task, Untestable, cross_validate
from aes.fitting.embeddings import check_spread, check_values
from aes.fitting.partitions import members
from aes.fitting.prior import Prior, prior_weights
from aes.fitting.related import find_groups
from aes.fitting.samples import Samples, fingerprints

REPEATS = 8  # of a sample on average, at most, to stand for its weight
OTHER_SCALE = 3  # times further from the centre, or nearer


class AesClassifier(ClassifierMixin, BaseEstimator):
    """A classifier for long-tailed data, with calibrated probabilities.

    heads: names of Stage 2 losses; by default LOS, BCL and ARS.
    prior: the classes' shares where it will be used: "balanced", "training", or a weight for each label, by name or in
        the order of `classes_`. It can be changed after fitting.
    random_state: decides the folds and the heads' training.
    """

    __metadata_request__fit = dict.fromkeys(["X_val", "y_val", "groups"], True)

    def __init__(
        self,
        heads: Sequence[str] | None = None,
        prior: Prior = "balanced",
        random_state: int | np.random.RandomState | None = 0,
    ) -> None:
        self.heads, self.prior, self.random_state = heads, prior, random_state

    def fit(
        self, X: Any, y: Any, X_val: Any = None, y_val: Any = None, *, groups: Any = None, sample_weight: Any = None
    ) -> Self:
        """The fusion is fitted on the validation set, or else by cross-validation that keeps `groups` whole."""
        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        check_consistent_length(X, groups, sample_weight)
        given = np.full(len(X), "") if groups is None else column_or_1d(groups).astype(str)
        rows = _in_order_of_content(X, y) if sample_weight is None else _repeated(X, y, sample_weight)
        X, y, given, parts = X[rows], y[rows], given[rows], np.full(len(rows), "train")
        self.classes_ = np.unique(y)
        names, state = self.classes_.tolist(), self.random_state
        try:
            check_classes(names, [], "y")
            check_values(X, "X")
            check_spread(X, "X")
            prior_weights(self.prior, names, torch.ones(len(names)))
            if X_val is not None or y_val is not None:
                X_val, y_val = validate_data(self, X_val, y_val, reset=False, dtype=np.float32)
                check_classes(set(names), y_val.tolist(), "y_val")
                _check_scale(X, X_val)
                more = X_val, y_val, np.full(len(X_val), ""), np.full(len(X_val), "val")
                X, y, given, parts = map(np.concatenate, zip((X, y, given, parts), more, strict=True))
            labels = np.searchsorted(self.classes_, y)
            samples = Samples(names, labels, parts, given, None, np.arange(len(X)), X[None], fingerprints(X))
            seed = int(state if isinstance(state, Integral) else check_random_state(state).randint(2**31))
            # On the CPU its pickle opens anywhere, and in float64 a row's result does not depend on its batch.
            self.model_ = _fitted(samples, default_run(self.heads, seed)).cpu().double()
        except AesError as error:
            raise ValueError(str(error)) from error  # as scikit-learn's own estimators do
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        features = torch.tensor(validate_data(self, X, reset=False, dtype=np.float64, order="C"))[None]
        prior = prior_weights(self.prior, self.classes_.tolist(), self.model_.counts)
        return self.model_.probabilities(features, prior).numpy()

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]


@torch.inference_mode(False)  # which also turns gradients on, whatever the caller's mode
def _fitted(samples: Samples, run: Run) -> FeatureClassifier:
    def grouped(independent: bool) -> FeatureClassifier:
        task = Task(samples.views, samples.labels, find_groups(samples, independent).groups, run)
        validated = cross_validate(task, val := samples.parts == "val")
        return validated.classifier([validated.backbones[0][0].member if val.any() else task.member()], run)

    try:
        return grouped(independent=False)
    except Untestable:  # no score is reported, so a fusion fitted on near-copies is better than no model
        return grouped(independent=True)


def _in_order_of_content(X: np.ndarray, y: np.ndarray) -> np.ndarray:
    """So that the order of the rows makes no difference."""
    return np.lexsort((np.unique(fingerprints(X), return_inverse=True)[1], np.unique(y, return_inverse=True)[1]))


def _repeated(X: np.ndarray, y: np.ndarray, sample_weight: Any) -> np.ndarray:
    """Rows, each as often as its weight asks. Rounding carries over within a class, which keeps at least one."""
    weights = check_array(sample_weight, ensure_2d=False, dtype=np.float64, input_name="sample_weight")
    if weights.ndim != 1 or (weights < 0).any() or not weights.any():
        raise ValueError("sample_weight should hold a weight for each sample: none negative, and not all zero.")
    rows = _in_order_of_content(X, y)
    rows = rows[weights[rows] > 0]
    weights = weights[rows]
    whole = (weights == weights.round()).all() and weights.mean() <= REPEATS
    weights = weights if whole else weights / max(weights.min(), weights.mean() / REPEATS)
    times = np.zeros(len(rows), np.int64)
    for own in members(np.unique(y[rows], return_inverse=True)[1]):
        times[own] = np.diff(np.ceil(np.cumsum(weights[own]) - 1e-9).clip(1), prepend=0)
    return np.repeat(rows, times)


def _check_scale(X: np.ndarray, X_val: np.ndarray) -> None:
    own, other = (np.median(np.linalg.norm(rows - X.mean(0), axis=1)) for rows in (X, X_val))
    if other > OTHER_SCALE * own > 0 or (len(X_val) >= 10 and OTHER_SCALE * other < own):
        raise AesError(
            f"X_val is on another scale than X: its rows lie {other:.3g} from the centre, against {own:.3g}. "
            "Transform it as X was. A Pipeline does so while its transform_input has X_val."
        )
