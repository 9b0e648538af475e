"""One module for each kind of job. Its `run(inputs, **settings)` reads the input files and returns an `Output`.

A step whose jobs gain from running together has `run_all(calls)` instead, which yields each one's index and output.
"""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

Inputs = dict[str, Path]


class Call(NamedTuple):
    inputs: Inputs
    settings: dict[str, Any]


class Output:
    def __init__(self, tensors: Mapping[str, Any], **notes: Any) -> None:
        self.tensors, self.notes = tensors, notes
