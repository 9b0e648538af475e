"""The plain vision transformer, for inference. It takes timm's weights, and spares the seconds of importing timm."""

from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from aes.kernels.dense import PackedLinear, pack, suits


class Shape(NamedTuple):
    patch: int  # pixels a side
    tokens: int
    width: int
    hidden: int
    heads: int
    depth: int
    eps: float
    layer_scale: bool


class Block(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        width, self.heads = shape.width, shape.heads
        self.norm1, self.norm2 = nn.LayerNorm(width, shape.eps), nn.LayerNorm(width, shape.eps)
        self.attn = nn.ModuleDict({"qkv": nn.Linear(width, 3 * width), "proj": nn.Linear(width, width)})
        self.mlp = nn.ModuleDict(
            {"fc1": nn.Linear(width, shape.hidden), "act": nn.GELU(), "fc2": nn.Linear(shape.hidden, width)}
        )
        self.ls1, self.ls2 = (
            nn.ParameterDict({"gamma": torch.empty(width)} if shape.layer_scale else {}) for _ in range(2)
        )

    def forward(self, x: Tensor, kept: int) -> Tensor:
        """The first `kept` tokens, after they have attended to all."""
        queries, keys, values = self.attn["qkv"](self.norm1(x)).unflatten(2, (3, self.heads, -1)).permute(2, 0, 3, 1, 4)
        attended = _attention(queries[:, :, :kept], keys, values).transpose(1, 2).flatten(2)
        x = _added(x[:, :kept], self.attn["proj"](attended), self.ls1)
        return _added(x, self.mlp["fc2"](self.mlp["act"](self.mlp["fc1"](self.norm2(x)))), self.ls2)


def _attention(queries: Tensor, keys: Tensor, values: Tensor) -> Tensor:
    if torch.is_autocast_enabled("cpu"):  # in bfloat16, the fused kernel takes twice as long
        return ((queries * queries.shape[-1] ** -0.5) @ keys.mT).softmax(-1) @ values
    return F.scaled_dot_product_attention(queries, keys, values)


def _added(x: Tensor, branch: Tensor, scale: nn.ParameterDict) -> Tensor:
    return torch.addcmul(x, branch, scale["gamma"]) if scale else x + branch


class Transformer(nn.Module):
    """Gives the class token. Its weights have timm's names, and are placeholders until a state is assigned to it."""

    def __init__(self, shape: Shape) -> None:
        super().__init__()
        with torch.device("meta"):
            self.cls_token = nn.Parameter(torch.empty(1, 1, shape.width))
            self.pos_embed = nn.Parameter(torch.empty(1, shape.tokens, shape.width))
            self.patch_embed = nn.ModuleDict({"proj": nn.Conv2d(3, shape.width, shape.patch, shape.patch)})
            self.blocks = nn.ModuleList(Block(shape) for _ in range(shape.depth))
            self.norm = nn.LayerNorm(shape.width, shape.eps)

    def forward(self, images: Tensor) -> Tensor:
        patches = self.patch_embed["proj"](images).flatten(2).mT
        x = torch.cat([self.cls_token.expand(patches.shape[0], -1, -1), patches], 1) + self.pos_embed
        for block in self.blocks:
            x = block(x, 1 if block is self.blocks[-1] else x.shape[1])
        return self.norm(x[:, 0])

    def for_cpu(self) -> None:
        for block in self.modules():
            if isinstance(block, Block) and suits(block.mlp["fc1"]):
                block.mlp.update({"fc1": PackedLinear(block.mlp["fc1"], gelu=True), "act": nn.Identity()})
        pack(self)
        for layer in self.blocks[0].modules():
            if isinstance(layer, PackedLinear):
                layer.sensitive = True  # the first block would make three quarters of int8's error
