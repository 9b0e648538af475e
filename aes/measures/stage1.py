"""Stage 1's mean loss in each epoch."""

from aes import storage
from aes.measures import Rows
from aes.steps import Inputs

NEEDS = ("backbone",)


def run(inputs: Inputs) -> Rows:
    for epoch, loss in enumerate(storage.notes_of(inputs["backbone"])["losses"], 1):
        yield {"epoch": epoch, "loss": loss}
