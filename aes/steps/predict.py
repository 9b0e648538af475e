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
from aes.fusion import prior
from aes.fusion.base import together
from aes.methods.base import Unlabelled
from aes.steps import Inputs, Output
from aes.steps.method import load_method


def run(inputs: Inputs, mirror: bool, validation: int, adapted: bool, strengths: tuple[float, ...] = ()) -> Output:
    """If `adapted`, the method first sees all the query images, without their labels.

    With `strengths`, it also answers after logit adjustment, at the one that does best on validation.
    """
    device, (trained, model) = default_device(), load_method(inputs)
    model, precision = frozen(model, device), trained.recipe.precision
    train_labels = storage.load(inputs["dataset"], "train.labels")[0]["train.labels"]
    counts, queries = train_labels.bincount(), open_part(inputs, "test", "queries")

    def plain(images: Pictures) -> Iterator[Tensor]:
        return (views.mean(0) for views in outputs(model, images, mirror, precision, device))

    def decided(images: Pictures) -> dict[str, Tensor]:
        parts = []
        for probabilities, uncertainty in map(model.decide, plain(images)):
            part = answers([together(probabilities)]) | ({} if uncertainty is None else {"uncertainty": uncertainty})
            if strengths:
                shifted = [prior.adjusted(probabilities.log(), counts, strength) for strength in strengths]
                part["tuned"] = torch.stack([logits.argmax(-1).int() for logits in shifted], 1)
            parts.append(part)
        return concatenated(parts)

    def on_train() -> tuple[Tensor, Tensor]:
        return torch.cat([*plain(open_part(inputs, "train"))]), train_labels.to(device)

    def random_view(changes: dict[str, object], seed: int) -> Tensor:
        settings = trained.augment.model_copy(update=changes)
        return torch.cat([*augmented_outputs(model, queries, settings, stream("adapt", seed), precision, device)], 1)[0]

    val, labels, _ = labelled_part(inputs, "val")
    used = (rank_in_class(labels) < validation).nonzero()[:, 0]
    on_val = decided(val[used])
    score = {"validation": balanced_accuracy(on_val["predicted"], labels[used], counts)}
    if not adapted:
        found = decided(queries) | score
        if strengths:
            best_score, best = balanced_accuracy(on_val["tuned"].T, labels[used], counts).max(0)
            found["tuned"] = found["tuned"][:, best].contiguous()
            found |= {"tuned_validation": best_score, "tuned_strength": torch.tensor(strengths[best])}
        return Output(found)
    probabilities = model.adapted(Unlabelled(on_train, torch.cat([*plain(queries)]), random_view))
    if probabilities is None:
        raise AesError(f"{trained.method.name} does not adapt to test images. Remove its variant's `adapted`.")
    return Output(answers([together(probabilities)]) | score)
