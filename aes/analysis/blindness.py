"""How gradient size relates to class frequency and difficulty (AES, Eq. 22 and Table 12)."""

import numpy as np
import pandas as pd
import torch
from torch import Tensor

from aes.config import Run
from aes.heads.cache import Cache
from aes.heads.train import Trained, epoch_batches


def class_gradients(run: Run, trained: Trained, cache: Cache) -> Tensor:
    """Each class's mean per-sample gradient norm over the adapter's output bias, for one more epoch.

    A sample's gradient on that bias is the gradient on its adapted features, summed over its views.
    The heads are merged with the weights of the run's last epoch.
    """
    model, features, samples = trained.model, cache.augmented.flatten(0, 1), len(cache.train_labels)
    sums, seen = torch.zeros(2, len(cache.counts))
    for rows in epoch_batches(cache, run, run.epochs, max(head.views for head in model.heads)):
        labels = cache.train_labels[rows[0] % samples]
        adapted = model.adapter(features[rows]).detach().requires_grad_()
        losses = torch.stack([head.loss(adapted.unbind(), labels) for head in model.heads])
        (gradient,) = torch.autograd.grad(losses, adapted, trained.history["weight"][-1])
        sums.index_add_(0, labels, gradient.sum(0).norm(dim=-1))
        seen.index_add_(0, labels, torch.ones(len(labels)))
    return sums / seen


def blindness(gradients: np.ndarray, counts: np.ndarray) -> float:
    """Eq. 22, with a class's value inversely proportional to its count."""
    value = 1 / counts
    return float(1 - gradients @ value / (np.linalg.norm(gradients) * np.linalg.norm(value)))


def gradient_statistics(means: np.ndarray, counts: np.ndarray, difficulty: np.ndarray) -> dict[str, float]:
    columns = {"sum": means * counts, "mean": means, "count": counts, "difficulty": difficulty}
    ranks = pd.DataFrame(columns).corr("spearman")
    return {
        "sum_count": ranks["sum"]["count"],
        "mean_count": ranks["mean"]["count"],
        "mean_difficulty": ranks["mean"]["difficulty"],
        "blindness_sum": blindness(means * counts, counts),
        "blindness_mean": blindness(means, counts),
    }
