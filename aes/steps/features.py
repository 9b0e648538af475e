"""The frozen backbone's output for every image, computed once."""

import torch

from aes import storage
from aes.backbones.extract import augmented_outputs, frozen, gathered, outputs
from aes.backbones.saved import load_classifier
from aes.config import Augment, Features, Precision
from aes.data.batches import stream
from aes.data.pictures import open_part
from aes.device import default_device
from aes.steps import Inputs, Output


@torch.no_grad()
def run(inputs: Inputs, features: Features, augment: Augment, precision: Precision) -> Output:
    """Works on whichever parts the data set has. Test labels are never read."""
    device, spill = default_device(), inputs["backbone"].parent
    model = frozen(load_classifier(inputs["backbone"]), device)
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
    return Output(found | model.linear.state_dict())
