"""The frozen backbone's output for every image, computed once."""

import torch
from torch import Tensor, nn

from aes import storage
from aes.backbones.extract import augmented_outputs, frozen, gathered, outputs
from aes.backbones.model import Classifier
from aes.backbones.saved import load_classifier
from aes.config import Augment, Features, Precision
from aes.data.batches import stream
from aes.data.pictures import open_part
from aes.device import default_device
from aes.heads.blocks import cut
from aes.steps import Inputs, Output


@torch.no_grad()
def run(inputs: Inputs, features: Features, augment: Augment, precision: Precision, blocks: int = 0) -> Output:
    """Works on whichever parts the data set has. Test labels are never read.

    It stops before the backbone's last `blocks`, and passes their weights on.
    """
    device, spill = default_device(), inputs["backbone"].parent
    model = load_classifier(inputs["backbone"])
    rest = _cut_off(model, blocks, inputs, precision) if blocks else Output({})
    model = frozen(model, device)
    data, _ = storage.load(inputs["dataset"], "train.labels", "val.labels")
    found = {name.replace(".", "_"): labels for name, labels in data.items()}
    for name in ("train", "val", "test") if data else ("test",):
        images = open_part(inputs, name)
        batches = outputs(model.features, images, features.mirror and name != "train", precision, device)
        found[name] = gathered(batches, len(images), name, spill)
        if name == "train" and features.views:
            views = (
                batch
                for view in range(features.views)
                for batch in augmented_outputs(
                    model.features, images, augment, stream("views", view), precision, device
                )
            )
            in_a_row = gathered(views, features.views * len(images), "augmented", spill)
            found["augmented"] = in_a_row.view(features.views, len(images), -1)
    return Output(found | model.linear.state_dict() | dict(rest.tensors), **rest.notes)


class _FlatMaps(nn.Module):
    def forward(self, maps: Tensor) -> Tensor:
        return maps.permute(0, 2, 3, 1).flatten(1)


def _cut_off(model: Classifier, blocks: int, inputs: Inputs, precision: Precision) -> Output:
    """Leaves the model's front, and returns what `Cache` needs to rebuild the rest."""
    front, last = cut(model.network, blocks)
    model.network = nn.Sequential(*front, _FlatMaps())
    channels, *sides = front(torch.zeros(1, 3, *open_part(inputs, "test").shape[1:3])).shape[1:]
    trained = storage.notes_of(inputs["backbone"])
    form = {"network": trained["network"], "width": trained["width"], "blocks": blocks, "shape": [*sides, channels]}
    return Output(last.state_dict(prefix="blocks."), blocks=form | {"precision": precision})
