"""What the commands' parsers share."""

import argparse
from collections.abc import Callable
from typing import Any

Commands = Any  # argparse has no public name for what `add_subparsers` returns


def command(commands: Commands, name: str, function: str, text: str) -> Callable[..., object]:
    """Add a command that calls `module:function` with its arguments. Returns its `add_argument`."""
    parser = commands.add_parser(name, help=text, description=text)
    parser.set_defaults(function=function)
    return parser.add_argument


def between(low: int, high: int) -> Callable[[str], int]:
    def number(text: str) -> int:
        if not low <= int(text) <= high:
            raise argparse.ArgumentTypeError(f"should be from {low} to {high}, but is {text}")
        return int(text)

    return number
