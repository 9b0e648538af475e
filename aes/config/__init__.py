"""The typed form of params.yaml. Imports no torch."""

from aes.config.base import Choice, Precision, Settings
from aes.config.methods import Comparison, MethodRecipe, Tlc, TlcData
from aes.config.params import Benchmark, Params
from aes.config.stage1 import Augment, Features, Objective, Pretrained, Recipe, Split, Training, Tuning
from aes.config.stage2 import AesPlus, Ars, HeadChoice, Run, Scaf

__all__ = [
    "AesPlus",
    "Ars",
    "Augment",
    "Benchmark",
    "Choice",
    "Comparison",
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
    "Tuning",
]
