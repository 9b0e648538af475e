"""Head, medium and tail classes."""

from typing import Any

GROUPS = ("head", "medium", "tail")


def group_of(counts: Any) -> Any:
    """Each class's index in `GROUPS`, from an array or tensor of training counts: over 100, 20 to 100, under 20."""
    return (counts <= 100) * 1 + (counts < 20) * 1
