"""An end-to-end method's answers for a set of images."""

from collections.abc import Iterator

import torch
from torch import Tensor

from aes import storage
from aes.analysis.answers import answers, balanced_accuracy, concatenated
from aes.backbones.extract import augmented_outputs, frozen, outputs
from aes.data.batches import rank_in_class, stream
from aes.data.pictures import Pictures, labelled_part, open_part
from aes.device import default_device
from aes.errors import AesError
from aes.fusion.base import together
from aes.methods.base import Unlabelled
from aes.steps import Inputs, Output
from aes.steps.method import load_method


def run(inputs: Inputs, mirror: bool, validation: int, adapted: bool) -> Output:
    """If `adapted`, the method first sees all the query images, without their labels."""
    device, (trained, model) = default_device(), load_method(inputs)
    model, precision = frozen(model, device), trained.recipe.precision
    train_labels = storage.load(inputs["dataset"], "train.labels")[0]["train.labels"]
    queries = open_part(inputs, "test", "queries")

    def plain(images: Pictures) -> Iterator[Tensor]:
        return (views.mean(0) for views in outputs(model, images, mirror, precision, device))

    def decided(images: Pictures) -> dict[str, Tensor]:
        decisions = map(model.decide, plain(images))
        return concatenated([answers([together(p)]) | ({} if u is None else {"uncertainty": u}) for p, u in decisions])

    def on_train() -> tuple[Tensor, Tensor]:
        return torch.cat([*plain(open_part(inputs, "train"))]), train_labels.to(device)

    def random_view(changes: dict[str, object], seed: int) -> Tensor:
        settings = trained.augment.model_copy(update=changes)
        return torch.cat([*augmented_outputs(model, queries, settings, stream("adapt", seed), precision, device)], 1)[0]

    val, labels, _ = labelled_part(inputs, "val")
    used = (rank_in_class(labels) < validation).nonzero()[:, 0]
    score = {"validation": balanced_accuracy(decided(val[used])["predicted"], labels[used], train_labels.bincount())}
    if not adapted:
        return Output(decided(queries) | score)
    probabilities = model.adapted(Unlabelled(on_train, torch.cat([*plain(queries)]), random_view))
    if probabilities is None:
        raise AesError(f"{trained.method.name} does not adapt to test images. Remove its variant's `adapted`.")
    return Output(answers([together(probabilities)]) | score)
