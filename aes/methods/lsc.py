"""LSC (Wei et al., 2024): NCL's three networks, corrected by an estimate of the test set's class prior."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aes.backbones.model import build_network
from aes.config import Recipe
from aes.data.batches import shuffled_batches, stream, stream_seed
from aes.data.views import Labelled
from aes.methods.base import Unlabelled
from aes.methods.parts import Method, expert_losses, kl

EXPERTS, COVERAGE, EPOCHS, BATCH = 3, 0.8, 100, 1024
HEAD, TAIL, IMBALANCE = 0.36, 0.3, 1.5  # shares of the classes, and the ratio at which a test set counts as skewed


def collaboration(logits: Tensor, labels: Tensor, weight: float) -> Tensor:
    log_p = logits.log_softmax(-1)
    mutual = kl(log_p.detach()[:, None], log_p[None]).mean(-1).sum()
    return expert_losses(logits, labels).sum() + weight / (len(logits) - 1) * mutual


def clipped(logits: Tensor, keep: int) -> Tensor:
    """Logits [N, M, K] as [N, M * K], with each expert's top ones alone."""
    return (logits * (logits >= logits.topk(keep).values[..., -1:])).flatten(1)


def corrected_prior(estimate: Tensor, order: Tensor) -> Tensor:
    """The estimate if it is clearly skewed, and else uniform. `order` has the classes from largest to smallest."""
    first, last = max(1, round(HEAD * len(order))), max(1, round(TAIL * len(order)))
    head, medium, tail = (part.mean().nan_to_num() for part in estimate[order].tensor_split([first, -last]))
    skewed = head > max(medium, IMBALANCE * tail) or tail > max(medium, IMBALANCE * head)
    return estimate if skewed else torch.full_like(estimate, 1 / len(order))


class LSC(Method):
    def __init__(self, recipe: Recipe, counts: Tensor, weight: float, hard_share: float) -> None:
        super().__init__(recipe, counts)
        self.weight, self.hard = weight, max(2, round(hard_share * self.classes))
        built = [build_network(recipe.network, recipe.width) for _ in range(EXPERTS)]
        self.networks = nn.ModuleList(network for network, _ in built)
        self.linears = nn.ModuleList(nn.Linear(width, self.classes) for _, width in built)

    def forward(self, images: Tensor) -> Tensor:
        with self.mixed_precision():
            features = [network(self.standardise(images)).float() for network in self.networks]
        return torch.stack([linear(own) for linear, own in zip(self.linears, features, strict=True)], 1)

    def decide(self, outputs: Tensor) -> tuple[Tensor, None]:
        return outputs.mean(1).softmax(-1), None

    def objective(self, *views: Labelled) -> Tensor:
        ((images, labels),) = views
        logits = self(images).transpose(0, 1)
        hardest = logits[0].detach().scatter(1, labels[:, None], torch.inf).topk(self.hard).indices
        hard = torch.zeros_like(logits[0]).scatter_(1, hardest, 1.0)
        adjusted = logits + self.log_prior - self.log_prior.min()
        return collaboration(adjusted, labels, self.weight) + collaboration(adjusted * hard, labels, self.weight)

    def adapted(self, seen: Unlabelled) -> Tensor:
        order = self.log_prior.argsort(descending=True, stable=True)
        logits, labels = seen.train()
        fused = logits.mean(1)
        ranks = (fused > fused.gather(1, labels[:, None])).sum(1)
        # One clipping for both sets: given more logits than it learnt from, the estimator sees only rare classes.
        keep = int(ranks.float().quantile(COVERAGE, interpolation="higher")) + 1
        estimate = self._estimator(clipped(logits, keep), labels, order)(clipped(seen.queries, keep).mean(0))
        return ((seen.queries.sum(1) + corrected_prior(estimate.softmax(-1), order).log()) / EXPERTS).softmax(-1)

    @torch.enable_grad()
    def _estimator(self, inputs: Tensor, labels: Tensor, order: Tensor) -> nn.Module:
        """Learns a set's class shares from its mean clipped logits, on exponential priors in both directions."""
        means = (
            inputs.new_zeros(self.classes, inputs.shape[1]).index_add_(0, labels, inputs) / labels.bincount()[:, None]
        )
        slopes = torch.linspace(1, 100, 991, device=inputs.device).log()[:, None] * order.argsort() / (self.classes - 1)
        priors = torch.cat([-slopes, slopes]).softmax(1)
        torch.manual_seed(stream_seed("lsc"))
        width = inputs.shape[1]
        estimator = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, self.classes)).to(inputs.device)
        optimiser, sets = torch.optim.Adam(estimator.parameters(), 1e-3), priors @ means
        for epoch in range(EPOCHS):
            for rows in shuffled_batches(len(priors), BATCH, stream("lsc", epoch)):
                optimiser.zero_grad()
                F.cross_entropy(estimator(sets[rows]), priors[rows]).backward()
                optimiser.step()
        return estimator.requires_grad_(False)


METHOD = LSC
