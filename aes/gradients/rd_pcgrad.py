"""A reconstruction of TS-MOF's RD-PCGrad: PCGrad in a fixed order."""

import torch
from torch import Tensor

from aes.gradients.base import Gradients
from aes.gradients.pcgrad import project


def weigh(gradients: Gradients) -> Tensor:
    gramian = gradients.gramian
    return project(gramian, torch.arange(gramian.shape[-1], device=gramian.device).expand(gramian.shape))
