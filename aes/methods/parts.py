"""The networks and terms that end-to-end methods share."""

from typing import Any

import torch
from torch import Tensor, nn

from aes.backbones.model import build_network
from aes.config import Recipe
from aes.data.views import Labelled, View
from aes.device import autocast
from aes.errors import AesError, built
from aes.losses.base import Head, Task, cross_entropy
from aes.losses.layers import Cosine, mlp, unit
from aes.methods.base import EndToEnd

PRIOR_SHARE = 0.05  # of RIDE's diversity temperature that follows the class prior
PROJECTOR = 512, 128  # the hidden and output widths of a contrastive embedding
SIMCLR = View({"pad": 0, "rotate": 0, "min_area": 0.2, "policy": "colour", "cutout": 0})


def kl(log_p: Tensor, log_q: Tensor) -> Tensor:
    return (log_p.exp() * (log_p - log_q)).sum(-1)


def diversity_temperatures(counts: Tensor) -> Tensor:
    temperatures = PRIOR_SHARE * counts / counts.float().mean() + 1 - PRIOR_SHARE
    return temperatures / temperatures.max()


def branches(
    recipe: Recipe, count: int, shared_blocks: int, **form: bool
) -> tuple[nn.Sequential, list[nn.Sequential], int]:
    """The stem and shared stages, each expert's own layers, and their number of features. `form` is ResNet-32's."""
    form = form if recipe.network == "resnet32" else {}
    networks = [build_network(recipe.network, recipe.width, **form) for _ in range(count)]
    (first, features), cut = networks[0], 1 + shared_blocks
    if shared_blocks >= len(first) - 2:
        raise AesError(f"shared_blocks is {shared_blocks}. {recipe.network} allows up to {len(first) - 3}.")
    return nn.Sequential(*list(first)[:cut]), [nn.Sequential(*list(own)[cut:]) for own, _ in networks], features


class Method(EndToEnd):
    """A method whose network may run in bfloat16 while its `objective` stays in float32."""

    log_prior: Tensor
    progress: Tensor

    def __init__(self, recipe: Recipe, counts: Tensor) -> None:
        super().__init__()
        self.recipe, self.classes, self.later = recipe, len(counts), False
        self.register_buffer("log_prior", (counts / counts.sum()).log())
        self.register_buffer("progress", torch.zeros(()))

    def mixed_precision(self) -> torch.autocast:
        return autocast(self.log_prior.device, self.recipe.precision)

    def only(self, *parts: nn.Module | nn.Parameter) -> None:
        """Enter the second stage, in which these parts alone learn."""
        self.later = True
        self.requires_grad_(False)
        for part in parts:
            part.requires_grad_()

    def objective(self, *views: Labelled) -> Tensor:
        raise NotImplementedError

    def loss(self, images: Tensor, labels: Tensor, progress: Tensor, *more: Labelled) -> Tensor:
        self.progress.copy_(progress)
        with torch.autocast(images.device.type, enabled=False):
            return self.objective(Labelled(images, labels), *more)


class Single(Method):
    """One network."""

    def __init__(self, recipe: Recipe, counts: Tensor) -> None:
        super().__init__(recipe, counts)
        self.network, self.width = build_network(recipe.network, recipe.width)

    def features(self, *images: Tensor) -> Tensor:
        """[V, B, D]. The batches go through together, and share batch norm's statistics."""
        with self.mixed_precision():
            return self.network(self.standardise(torch.cat(images))).float().unflatten(0, (len(images), -1))


class WithHead(Single):
    """One network under a Stage 2 head, whose loss then trains them both."""

    kind: type[Head]

    def __init__(self, recipe: Recipe, counts: Tensor, **settings: Any) -> None:
        super().__init__(recipe, counts)
        task = Task(counts, self.width, recipe.batch_size, recipe.epochs)
        self.head = built(self.kind, f"methods.{self.kind.__module__.rpartition('.')[2]}", task, **settings)

    def start_epoch(self, epoch: int) -> None:
        self.head.start_epoch(epoch)

    def forward(self, images: Tensor) -> Tensor:
        return self.head(self.features(images)[0])

    def objective(self, *views: Labelled) -> Tensor:
        return self.head.loss(self.features(*(view.images for view in views)).unbind(), views[0].labels)


class Contrastive(Single):
    """A logit-adjusted classifier on one view, and a `contrast` of the unit embeddings of two more."""

    views = View(), SIMCLR, SIMCLR
    hidden, embedding = PROJECTOR

    def __init__(self, recipe: Recipe, counts: Tensor, weight: float) -> None:
        super().__init__(recipe, counts)
        self.weight, self.linear = weight, nn.Linear(self.width, self.classes)
        self.embed = mlp(self.width, self.hidden, self.embedding)

    def forward(self, images: Tensor) -> Tensor:
        return self.linear(self.features(images)[0])

    def contrast(self, embeddings: Tensor, labels: Tensor) -> Tensor:
        raise NotImplementedError

    def objective(self, *views: Labelled) -> Tensor:
        features, labels = self.features(*(view.images for view in views)), views[0].labels
        contrast = self.contrast(unit(self.embed(features[1:].flatten(0, 1))), labels.repeat(2))
        return cross_entropy(self.linear(features[0]) + self.log_prior, labels) + self.weight * contrast


class Branched(Method):
    """Experts that share the stem and the first stage, as in RIDE. By default their logits are averaged."""

    def __init__(self, recipe: Recipe, counts: Tensor, experts: int, slim: bool) -> None:
        super().__init__(recipe, counts)
        self.trunk, own, self.width = branches(recipe, experts, 1, slim=slim)
        self.branches = nn.ModuleList(own)

    def features(self, images: Tensor) -> Tensor:
        """[M, B, D]."""
        with self.mixed_precision():
            shared = self.trunk(self.standardise(images))
            return torch.stack([branch(shared) for branch in self.branches]).float()

    def logits(self, features: Tensor) -> Tensor:
        """[M, B, K]."""
        raise NotImplementedError

    def forward(self, images: Tensor) -> Tensor:
        return self.logits(self.features(images)).transpose(0, 1)

    def decide(self, outputs: Tensor) -> tuple[Tensor, None]:
        return outputs.mean(1).softmax(-1), None


class Cosines(nn.ModuleList):
    """A scaled cosine classifier for each expert: features [M, B, D] to logits [M, B, K]."""

    def __init__(self, experts: int, features: int, classes: int, scale: float) -> None:
        super().__init__(Cosine(features, classes) for _ in range(experts))
        self.scale = scale

    def forward(self, features: Tensor) -> Tensor:
        return self.scale * torch.stack([cosine(own) for cosine, own in zip(self, features, strict=True)])


class CosineExperts(Branched):
    def __init__(self, recipe: Recipe, counts: Tensor, experts: int, scale: float, slim: bool = True) -> None:
        super().__init__(recipe, counts, experts, slim)
        self.cosines = Cosines(experts, self.width, self.classes, scale)

    def logits(self, features: Tensor) -> Tensor:
        return self.cosines(features)


def expert_losses(logits: Tensor, labels: Tensor) -> Tensor:
    """Each expert's mean cross-entropy [M], from logits [M, B, K]."""
    return cross_entropy(logits, labels.expand(len(logits), -1))
