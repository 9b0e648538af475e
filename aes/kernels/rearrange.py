"""timm's networks, rearranged for inference on a CPU."""

from typing import Any

import torch
from timm.layers import Attention, Mlp, PatchEmbed
from timm.models.vision_transformer import Block, VisionTransformer
from torch import nn

from aes.kernels.dense import NARROWEST, PackedLinear, pack, suits
from aes.kernels.transformer import Shape, Transformer


def _is_plain_mlp(module: Any) -> bool:
    return type(module) is Mlp and repr(module.act) in ("GELU()", "GELU(approximate='none')")


def _is_plain_block(block: Any) -> bool:
    if not (type(block) is Block and type(block.attn) is Attention and _is_plain_mlp(block.mlp)):
        return False
    usual_scale = block.attn.scale == block.attn.head_dim**-0.5
    return usual_scale and type(block.attn.q_norm) is nn.Identity and isinstance(block.norm1, nn.LayerNorm)


def plain_shape(network: Any) -> Shape | None:
    """If our own transformer computes the same as this network, and it is wide enough to gain."""
    if type(network) is not VisionTransformer or type(network.patch_embed) is not PatchEmbed:
        return None
    padded = network.dynamic_img_size or network.patch_embed.dynamic_img_pad
    if padded or network.global_pool != "token" or network.pos_embed is None or network.no_embed_class:
        return None
    if network.embed_dim < NARROWEST or not all(map(_is_plain_block, network.blocks)):
        return None
    first: Any = network.blocks[0]
    shape = Shape(
        patch=network.patch_embed.patch_size[0],
        tokens=network.pos_embed.shape[1],
        width=network.embed_dim,
        hidden=first.mlp.fc1.out_features,
        heads=first.attn.num_heads,
        depth=len(network.blocks),
        eps=first.norm1.eps,
        layer_scale=hasattr(first.ls1, "gamma"),
    )
    ours, theirs = ({name: w.shape for name, w in each.state_dict().items()} for each in (Transformer(shape), network))
    return shape if ours == theirs else None


def _choose_attention(module: Any, inputs: object) -> None:
    module.fused_attn = not torch.is_autocast_enabled("cpu")  # in bfloat16, the fused kernel takes twice as long


def rearranged(network: Any) -> nn.Module:
    """Of a frozen copy, which it may change."""
    if shape := plain_shape(network):
        (own := Transformer(shape)).load_state_dict(network.state_dict(), assign=True)
        own.requires_grad_(False).for_cpu()
        return own
    for module in list(network.modules()):
        if _is_plain_mlp(module) and suits(module.fc1):
            module.fc1, module.act = PackedLinear(module.fc1, gelu=True), nn.Identity()
        if type(module) is Attention and suits(module.qkv):
            module.register_forward_pre_hook(_choose_attention)
    pack(network)
    return network
