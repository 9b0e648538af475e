"""Long-tailed image classification. The public names load on first use, so that the command line starts quickly."""

from importlib import import_module
from typing import Any

_HOMES = {
    "AesClassifier": "aes.fitting.estimator",
    "AesError": "aes.errors",
    "epcg_backward": "aes.toolkit",
    "fit": "aes.fitting.fit",
    "fit_scaf": "aes.toolkit",
    "load_model": "aes.fitting.model",
    "make_head": "aes.toolkit",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'aes' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
