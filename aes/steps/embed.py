"""A pretrained model's features, in place of the steps `backbone` and `features`."""

import torch
from torch import Tensor

from aes.backbones.extract import frozen, gathered, plain_features
from aes.backbones.memo import Memo
from aes.backbones.pretrained import TimmEncoder
from aes.config import Precision
from aes.data.pictures import Pictures, blocks, labelled_part, open_part
from aes.device import default_device
from aes.heads.probe import probed
from aes.steps import Inputs, Output

BLOCK = {"cpu": 64, "cuda": 2048}  # images between writes to the memo


def run(inputs: Inputs, model: str, size: int, mirror: bool, precision: Precision) -> Output:
    """Test labels are never read."""
    device = default_device()
    encoder = frozen(TimmEncoder(model, size, inputs.get("weights", True)), device)
    memo = Memo(inputs["memo"], lambda images: plain_features(encoder, images, False, precision, device)[0])

    def features(name: str, images: Pictures) -> Tensor:
        views = (
            (block, block.flip(2)) if mirror else (block,)
            for block in blocks(images, BLOCK[device.type], encoder.frame)
        )
        return gathered((torch.stack([memo(view) for view in each]) for each in views), len(images), name)

    (train, labels, _), (val, val_labels, _) = (labelled_part(inputs, part) for part in ("train", "val"))
    seen = features("train", train), labels, features("val", val), val_labels
    test = features("test", open_part(inputs, "test", "queries"))
    rescale, cache = probed(*(tensor.to(device) for tensor in seen))
    kept = {name: value for name, value in vars(cache).items() if name not in ("augmented", "blocks")}
    return Output(kept | {"test": rescale(test.to(device))})
