"""SADE (Zhang et al., 2022): forward, uniform and backward experts, which it can weigh on unlabelled test images."""

import torch
import torch.nn.functional as F
from torch import Tensor

from aes.config import Recipe
from aes.data.batches import shuffled_batches, stream
from aes.data.views import Labelled
from aes.losses.kps import mirror_by_rank
from aes.methods.base import Unlabelled
from aes.methods.parts import SIMCLR, CosineExperts, expert_losses

EPOCHS, BATCH, RATE, LEAST_WEIGHT = 5, 128, 0.1, 0.05  # of the aggregation
# With the benchmark's own crop. Under a resized one, the steadiest answer is a rare class whatever the image.
JITTERED = {name: value for name, value in SIMCLR.changes.items() if name not in ("pad", "min_area")}


def skill_offsets(log_prior: Tensor, reversal: float) -> Tensor:
    """[3, 1, K]: what each expert's loss adds to its logits."""
    return torch.stack([0 * log_prior, log_prior, log_prior - reversal * mirror_by_rank(log_prior)])[:, None]


class SADE(CosineExperts):
    offsets: Tensor

    def __init__(self, recipe: Recipe, counts: Tensor, scale: float, reversal: float) -> None:
        super().__init__(recipe, counts, 3, scale)
        self.register_buffer("offsets", skill_offsets(self.log_prior, reversal))

    def objective(self, *views: Labelled) -> Tensor:
        ((images, labels),) = views
        return expert_losses(self.logits(self.features(images)) + self.offsets, labels).sum()

    @torch.enable_grad()
    def adapted(self, seen: Unlabelled) -> Tensor:
        """The weights under which two random views of an image agree the most."""
        theta = seen.queries.new_zeros(3, 1).requires_grad_()
        optimiser = torch.optim.SGD([theta], RATE, 0.9, nesterov=True)
        for epoch in range(EPOCHS):
            pair = torch.stack([seen.random_view(JITTERED, 2 * epoch + view) for view in range(2)])
            for rows in shuffled_batches(len(seen.queries), BATCH, stream("sade", epoch)):
                first, second = (theta.softmax(0) * pair[:, rows]).sum(2).softmax(-1)
                optimiser.zero_grad()
                (-F.cosine_similarity(first, second).mean()).backward()
                optimiser.step()
            if theta.softmax(0).min() < LEAST_WEIGHT:
                break
        return (theta.detach().softmax(0) * seen.queries).sum(1).softmax(-1)


METHOD = SADE
