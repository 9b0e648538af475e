"""A label-free reconstruction of TS-MOF's fusion: heads vote with a softmax of their class accuracies."""

from torch import Tensor

from aes.fusion.base import Decision, Fusion, Validation, weighted_vote


class ClassWeighted(Fusion):
    history: Tensor

    def __init__(self, validation: Validation) -> None:
        self.history = validation.class_accuracy().softmax(1)

    def __call__(self, logits: Tensor) -> Decision:
        return weighted_vote(logits, self.history[-1])


FUSION = ClassWeighted
