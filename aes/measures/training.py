"""The wall time of the epochs of all a run's networks. A checkpoint need not have one."""

from aes import storage
from aes.measures import Rows
from aes.steps import Inputs

NEEDS = ("networks",)


def run(inputs: Inputs) -> Rows:
    notes = [storage.notes_of(path) for path in inputs.values()]
    if all("seconds" in note for note in notes):
        seconds, devices = sum(note["seconds"] for note in notes), dict.fromkeys(note["device"] for note in notes)
        yield {"seconds": seconds, "epochs": len(notes[0]["losses"]), "device": " and ".join(devices)}
