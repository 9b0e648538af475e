"""The losses, E-PCG and SCAF for a training loop of your own. Settings default to those of params.yaml."""

from collections.abc import Iterable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

from aes.config import Choice
from aes.fusion.base import Fusion, Validation, fit
from aes.gradients import epcg
from aes.gradients.base import Gradients, moments
from aes.heads.model import build_head
from aes.heads.runs import choice, head_choice
from aes.losses.base import Head, Task
from aes.params import shipped


def make_head(
    name: str, counts: Sequence[int] | Tensor, features: int, *, epochs: int, batch_size: int, **settings: Any
) -> Head:
    """A classifier and its loss, for classes with these numbers of training samples.

    Call `start_epoch(epoch)` before each epoch, `loss(views, labels)` with a list of `head.views` feature
    batches, and the head itself for logits.
    """
    params = shipped({"stage2.heads": [name]} | ({name: settings} if settings else {}))
    return build_head(head_choice(params, name), Task(torch.as_tensor(counts).cpu(), features, batch_size, epochs))


def epcg_backward(
    losses: Sequence[Tensor], shared: Iterable[nn.Parameter], heads: Sequence[nn.Module], **settings: Any
) -> Tensor:
    """In place of `sum(losses).backward()`. Each head gets its own loss's gradient, and `shared` E-PCG's blend.

    Returns the blend's weights.
    """
    common = [parameter for parameter in shared if parameter.requires_grad]
    rows, totals = [], []
    for loss, head in zip(losses, heads, strict=True):
        own = [parameter for parameter in head.parameters() if parameter.requires_grad]
        gradients = torch.autograd.grad(loss, common + own, retain_graph=True, materialize_grads=True)
        flat = torch.cat([gradient.flatten() for gradient in gradients])
        rows.append(flat[: sum(parameter.numel() for parameter in common)])
        totals.append(moments(flat))
        _accumulate(own, gradients[len(common) :])
    tasks = torch.stack(rows)
    gramian = tasks @ tasks.T
    weights = epcg.weigh(Gradients(gramian, torch.stack(totals), gramian), **_section("epcg", settings).settings)
    _accumulate(common, (weights @ tasks).split([parameter.numel() for parameter in common]))
    return weights


def _accumulate(parameters: Sequence[Tensor], gradients: Sequence[Tensor]) -> None:
    for parameter, gradient in zip(parameters, gradients, strict=True):
        if parameter.grad is None:
            parameter.grad = torch.zeros_like(parameter)
        parameter.grad += gradient.view(parameter.shape)


def _section(name: str, settings: dict[str, Any]) -> Choice:
    return choice(shipped({name: settings}), name)


def fit_scaf(predictions: Tensor, labels: Tensor, counts: Sequence[int] | Tensor, **settings: Any) -> Fusion:
    """From each epoch's predicted classes on validation, [epochs, heads, N].

    Call the result with logits [heads, N, K], and read `.probabilities`.
    """
    return fit(_section("scaf", settings), Validation(predictions.cpu(), labels.cpu(), torch.as_tensor(counts).cpu()))
