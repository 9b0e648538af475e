"""The shared adapter and the heads of one Stage 2 run."""

from copy import deepcopy
from importlib import import_module

import torch
from torch import Tensor, nn

from aes.config import HeadChoice, Run
from aes.data.batches import stream_seed
from aes.errors import AesError, built
from aes.losses.base import Head, Task
from aes.losses.layers import BatchNorm, mlp

CHUNK = 2**17  # values per head in one chunk of logits or features, sized to stay in cache
GPU_CHUNK = 2**23  # likewise, sized to need few launches


def build_head(choice: HeadChoice, task: Task) -> Head:
    kind = getattr(import_module(choice.module), "HEAD", None)
    if not (isinstance(kind, type) and issubclass(kind, Head)):
        raise AesError(f"{choice.module} should set HEAD to a subclass of aes.losses.base.Head.")
    return built(kind, f"the {choice.name} loss", task, **choice.settings)


class Adapter(nn.Module):
    """A residual bottleneck (the paper's Figure 1). A zero gain makes it start as the identity."""

    def __init__(self, features: int, width: int, blocks: nn.Module | None = None) -> None:
        """Any `blocks` come before it, and learn with it."""
        super().__init__()
        self.blocks = deepcopy(blocks)
        self.branch = mlp(features, width, features, bias=False).append(BatchNorm(features, gain=0.0))

    def forward(self, features: Tensor) -> Tensor:
        features = self.blocks(features) if self.blocks else features
        return features + self.branch(features)


class Heads(nn.Module):
    """A part's initial weights depend on the seed and its name, not on the heads beside it."""

    def __init__(self, run: Run, task: Task) -> None:
        super().__init__()
        self.task = task
        self.heads: list[Head] = []
        with torch.random.fork_rng([]):
            torch.default_generator.manual_seed(stream_seed("adapter", run.seed))
            self.adapter = Adapter(task.features, run.adapter_width, task.blocks)
            for choice in run.heads:
                torch.default_generator.manual_seed(stream_seed(choice.name, run.seed))
                self.heads.append(build_head(choice, task))
                self.add_module(choice.name, self.heads[-1])

    def forward(self, views: Tensor) -> Tensor:
        """Logits [T, N, K] from the features [V, N, D] of each image's views."""
        adapted = self.adapter(views)
        return torch.stack([head.predict(adapted) for head in self.heads])

    def chunks(self, views: Tensor) -> tuple[Tensor, ...]:
        values = GPU_CHUNK if views.is_cuda else CHUNK
        return views.split(max(256, values // max(self.task.classes, self.task.features)), 1)

    @torch.inference_mode()
    def predictions(self, views: Tensor) -> Tensor:
        """Each head's predicted class, [T, N]."""
        return torch.cat([self(chunk).max(-1).indices for chunk in self.chunks(views)], 1)
