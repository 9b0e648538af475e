"""What stands in for Stage 1 on ready features: a common scale, and a linear cross-entropy classifier."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aes.heads.cache import Cache
from aes.heads.minimise import minimise
from aes.kernels.dense import linear

LENGTH = 10  # of a feature vector, about that of the backbones for which the heads' rates are set
LOGITS = 2**21  # at a time, so as to stay in the cache
ITERATIONS = 60


class Rescale(nn.Module):
    centre: Tensor
    factor: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.register_buffer("centre", torch.zeros(width))
        self.register_buffer("factor", torch.ones(()))

    def fit(self, features: Tensor) -> "Rescale":
        variance, self.centre = torch.var_mean(features.flatten(0, -2), 0, correction=0)
        self.factor = LENGTH * variance.double().sum().clamp_min(1e-30).rsqrt().float()
        return self

    def forward(self, features: Tensor) -> Tensor:
        return (features - self.centre) * self.factor


def logistic_regression(
    features: Tensor, labels: Tensor, classes: int, iterations: int = ITERATIONS
) -> tuple[Tensor, Tensor]:
    """The weight [K, D] and bias [K], with a standard normal prior on each weight (scikit-learn's C = 1)."""
    weight, bias = (features.new_zeros(shape).requires_grad_() for shape in ((classes, features.shape[1]), classes))
    rows = max(1, LOGITS // classes)

    def objective() -> Tensor:
        total = features.new_zeros(())
        for x, y in zip(features.split(rows), labels.split(rows), strict=True):
            penalty = weight.square().sum() / 2 * len(y) / len(labels)
            loss = (F.cross_entropy(linear(x, weight, bias), y, reduction="sum") + penalty) / len(labels)
            loss.backward()
            total += loss.detach()
        return total

    minimise([weight, bias], objective, iterations)
    return weight.detach(), bias.detach()


def probed(
    train: Tensor, labels: Tensor, val: Tensor, val_labels: Tensor, *, iterations: int = ITERATIONS
) -> tuple[Rescale, Cache]:
    """From raw features [V, N, D]. Their views also serve as Stage 2's augmented ones."""
    rescale = Rescale(train.shape[-1]).fit(train)
    train = rescale(train)
    weight, bias = logistic_regression(train.mean(0), labels, int(labels.max()) + 1, iterations)
    return rescale, Cache(train, train, labels, rescale(val), val_labels, weight, bias)
