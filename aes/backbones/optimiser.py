"""Stage 1's optimisers: SGD, with Muon (Jordan et al., 2024) on the inner convolutions if asked for; and AdamW."""

from collections.abc import Mapping

import torch
from torch import Tensor, nn
from torch.optim.sgd import sgd

from aes.config import Training
from aes.device import autocast

QUINTIC = 3.4445, -4.7750, 2.0315  # Muon's Newton-Schulz coefficients
ITERATIONS = 4
LONGEST = 1  # gradient that AdamW is given


def orthogonalise(matrix: Tensor) -> Tensor:
    """Move a matrix's singular values toward one, keeping its singular vectors."""
    a, b, c = QUINTIC
    x = matrix / (matrix.norm() + 1e-7)
    for _ in range(ITERATIONS):
        gram = x @ x.T
        x = torch.addmm(x, torch.addmm(gram, gram, gram, beta=b, alpha=c), x, beta=a)
    return x


class Optimiser:
    """All of its state is in `velocities` and `rate`, which change in place, as resuming and CUDA graphs need."""

    def __init__(self, model: nn.Module, recipe: Training, device: torch.device) -> None:
        self.recipe, self.rate = recipe, torch.zeros((), device=device)
        parameters = {name: value for name, value in model.named_parameters() if value.requires_grad}
        self.velocities = {name: torch.zeros_like(value) for name, value in parameters.items()}
        inner = [name for name, value in parameters.items() if value.ndim == 4][1:] if recipe.muon_lr else []
        self.filters = [(parameters.pop(name), self.velocities[name]) for name in inner]
        self.others = [(value, self.velocities[name]) for name, value in parameters.items()]

    @torch.no_grad()
    def step(self) -> None:
        recipe, used = self.recipe, [pair for pair in self.others if pair[0].grad is not None]
        # The class `torch.optim.SGD` would import PyTorch's compiler, which takes longer than a short training.
        sgd(
            [weight for weight, _ in used],
            [weight.grad for weight, _ in used],  # type: ignore[misc]
            [velocity for _, velocity in used],
            fused=True,
            lr=self.rate,
            momentum=recipe.momentum,
            dampening=0,
            weight_decay=recipe.weight_decay,
            nesterov=recipe.nesterov,
            maximize=False,
        )
        rate = self.rate * (recipe.muon_lr / recipe.lr)
        for weight, velocity in self.filters:
            if weight.grad is not None:
                direction = weight.grad.add(velocity.mul_(recipe.momentum).add_(weight.grad), alpha=recipe.momentum)
                with autocast(weight.device, recipe.precision):
                    update = orthogonalise(direction.flatten(1))
                weight.mul_(1 - rate * recipe.muon_decay).addcmul_(update.view_as(weight).float(), rate, value=-1)


class AdamW:
    """For a pretrained network. Each parameter has its own share of the `rate`; the state is in `velocities`."""

    def __init__(
        self, model: nn.Module, shares: Mapping[Tensor, float], recipe: Training, device: torch.device
    ) -> None:
        trained = {name: value for name, value in model.named_parameters() if value.requires_grad}
        self.rate, self.parameters = torch.zeros(()), list(trained.values())
        self.velocities: dict[str, Tensor] = {}
        groups = [
            {"params": [value for value in self.parameters if shares[value] == share], "share": share}
            for share in sorted({shares[value] for value in self.parameters})
        ]
        self.adam = torch.optim.AdamW(
            groups, betas=(recipe.momentum, 0.999), weight_decay=recipe.weight_decay, fused=True
        )
        for name, value in trained.items():
            state = {key: torch.zeros_like(value) for key in ("exp_avg", "exp_avg_sq")}
            self.adam.state[value] = state = state | {"step": torch.zeros((), device=device)}
            self.velocities |= {f"{name}.{key}": tensor for key, tensor in state.items()}

    def step(self) -> None:
        nn.utils.clip_grad_norm_(self.parameters, LONGEST)
        for group in self.adam.param_groups:
            group["lr"] = self.rate.item() * group["share"]
        self.adam.step()
