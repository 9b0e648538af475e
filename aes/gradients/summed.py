"""No gradient surgery: the gradient of the summed losses."""

import torch
from torch import Tensor

from aes.gradients.base import Gradients


def weigh(gradients: Gradients) -> Tensor:
    return torch.ones_like(gradients.gramian[..., 0])
