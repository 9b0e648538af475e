"""The typed form of params.yaml. Imports no torch.

Job keys hash the values of these models and not this package, so nothing here may compute a result.
"""

from aes.config.base import Choice, Precision, Settings
from aes.config.methods import Comparison, MethodRecipe, Tlc, TlcData
from aes.config.params import Benchmark, Params
from aes.config.stage1 import Augment, Features, Objective, Pretrained, Recipe, Split, Training
from aes.config.stage2 import AesPlus, Ars, Blend, Evaluation, HeadChoice, Run, Scaf

__all__ = [
    "AesPlus",
    "Ars",
    "Augment",
    "Benchmark",
    "Blend",
    "Choice",
    "Comparison",
    "Evaluation",
    "Features",
    "HeadChoice",
    "MethodRecipe",
    "Objective",
    "Params",
    "Precision",
    "Pretrained",
    "Recipe",
    "Run",
    "Scaf",
    "Settings",
    "Split",
    "Tlc",
    "TlcData",
    "Training",
]
