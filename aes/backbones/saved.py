"""Loading a Stage 1 checkpoint."""

from pathlib import Path

from aes import storage
from aes.backbones.model import Classifier


def load_classifier(path: Path) -> Classifier:
    weights, notes = storage.load(path)
    model = Classifier(notes["network"], notes["width"], len(notes["classes"]), **notes.get("form", {}))
    model.load_state_dict(weights)
    return model.eval()
