"""`aes_plus` as a scikit-learn classifier over features."""

from collections.abc import Sequence
from typing import Any, Self

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_is_fitted, validate_data

from aes.data.catalogue import flat
from aes.data.listing import check_classes
from aes.data.splits import hold_out_validation, shuffled
from aes.errors import AesError
from aes.fitting.classifier import FeatureClassifier, default_run
from aes.fitting.data import POOL, embedded
from aes.fitting.prior import Prior, prior_weights


class AesClassifier(ClassifierMixin, BaseEstimator):
    """A classifier for long-tailed data, with calibrated probabilities.

    heads: names of Stage 2 losses; by default LOS, BCL and ARS.
    prior: the classes' shares where it will be used: "balanced", "training", or a weight for each label.
        It can be changed after fitting.
    random_state: a whole number, which decides the validation split and the heads' training.
    """

    def __init__(self, heads: Sequence[str] | None = None, prior: Prior = "balanced", random_state: int = 0) -> None:
        self.heads, self.prior, self.random_state = heads, prior, random_state

    def fit(self, X: Any, y: Any, X_val: Any = None, y_val: Any = None) -> Self:
        """Without a validation set, up to a sixth of each class is set aside for the fusion."""
        X, y = validate_data(self, X, y, dtype=np.float32)
        check_classification_targets(y)
        self.classes_, labels = np.unique(y, return_inverse=True)
        names = self.classes_.tolist()
        try:
            run = default_run(self.heads, self.random_state)
            if X_val is None and y_val is None:
                check_classes(names, [], "y")
                catalogue = embedded(X, labels, np.full(len(X), "train"), names)
                parts = hold_out_validation(catalogue, shuffled(catalogue.parts["train"], self.random_state), POOL)
                (rows, labels), (val_rows, val_labels) = map(flat, parts)
                if not val_rows:
                    raise AesError(
                        "No sample is left for validation. Give a class 4 that differ, or pass X_val and y_val."
                    )
                X, X_val = X[rows], X[val_rows]
            else:
                X_val, y_val = validate_data(self, X_val, y_val, reset=False, dtype=np.float32)
                check_classes(set(names), y_val.tolist(), "y_val")
                val_labels = np.searchsorted(self.classes_, y_val)
            prior_weights(self.prior, names, torch.ones(len(names)))
            train, val = (torch.tensor(np.ascontiguousarray(rows))[None] for rows in (X, X_val))
            self.model_ = FeatureClassifier.fit(train, torch.tensor(labels), val, torch.tensor(val_labels), run)
        except AesError as error:
            raise ValueError(str(error)) from error  # as scikit-learn's own estimators do
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        check_is_fitted(self)
        features = torch.tensor(validate_data(self, X, reset=False, dtype=np.float32, order="C"))[None]
        prior = prior_weights(self.prior, self.classes_.tolist(), self.model_.counts)
        return self.model_.probabilities(features, prior).numpy()

    def predict(self, X: Any) -> np.ndarray:
        best = self.predict_proba(X).argmax(1)
        return self.classes_[best]
