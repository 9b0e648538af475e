"""timm's networks, rearranged for inference on a CPU."""

from typing import Any

import torch
from timm.layers import Attention, Mlp
from timm.models.vision_transformer import Block, VisionTransformer
from torch import Tensor, nn

from aes.kernels.dense import NARROWEST, PackedLinear, suits


class LastBlock(nn.Module):
    """Only the class token is read after it, so no other goes through its MLP."""

    def __init__(self, block: Block) -> None:
        super().__init__()
        self.block = block

    def forward(self, x: Tensor) -> Tensor:
        b = self.block
        token = x[:, :1] + b.ls1(b.attn(b.norm1(x))[:, :1])
        return token + b.ls2(b.mlp(b.norm2(token)))


def _choose_attention(module: Any, inputs: object) -> None:
    module.fused_attn = not torch.is_autocast_enabled("cpu")  # in bfloat16, the fused kernel takes twice as long


def rearrange(network: Any) -> None:
    """In place, of a frozen copy."""
    for module in list(network.modules()):
        if type(module) is Mlp and suits(module.fc1) and repr(module.act) in ("GELU()", "GELU(approximate='none')"):
            module.fc1, module.act = PackedLinear(module.fc1, gelu=True), nn.Identity()  # type: ignore[assignment, arg-type]
        if type(module) is Attention and suits(module.qkv):
            module.register_forward_pre_hook(_choose_attention)
        for name, child in module.named_children():
            if suits(child):
                setattr(module, name, PackedLinear(child))
    wide = type(network) is VisionTransformer and network.embed_dim >= NARROWEST
    if wide and network.global_pool == "token" and type(network.blocks[-1]) is Block:
        network.blocks[-1] = LastBlock(network.blocks[-1])
