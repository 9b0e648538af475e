"""The command line. Heavy imports wait until a command needs them."""

import argparse
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from aes.arguments import command
from aes.errors import AesError
from aes.fitting import commands as fitting
from aes.results import commands as results
from aes.startup import lasting_imports


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("aes", description="Long-tailed image classification.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    fitting.add_commands(commands)
    init = command(commands, "init", "aes.scaffold:init", "start a project with the Snakemake and DVC workflow")
    init("folder", type=Path, metavar="DIR")
    results.add_commands(commands)
    speed = command(commands, "speed", "aes.speed.table:write_table", "time aes against plain PyTorch")
    speed("names", nargs="*", metavar="CASE", help="default: every case")
    speed("--out", dest="path", type=Path, default=Path("results/speed.csv"))
    scale = command(commands, "scale", "aes.speed.scale:write_scale", "measure Stage 2 at iNaturalist's size")
    scale("--out", dest="path", type=Path, default=Path("results/scale.csv"))
    return parser


def _prefer_the_checkout(argv: Sequence[str] | None) -> None:
    """In a checkout, jobs import its own aes/, as Snakemake does. So must the command that plans them."""
    if Path("aes/cli.py").is_file() and not Path("aes/cli.py").samefile(__file__) and not sys.flags.safe_path:
        os.execv(sys.executable, [sys.executable, "-m", "aes", *(sys.argv[1:] if argv is None else argv)])


def main(argv: Sequence[str] | None = None) -> None:
    arguments: dict[str, Any] = vars(_parser().parse_args(argv))
    module, function = arguments.pop("function").split(":")
    on_own_data = module.startswith("aes.fitting")
    if module.startswith(("aes.host", "aes.results")):
        _prefer_the_checkout(argv)
    try:
        logging.basicConfig(format="%(message)s")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a half-written output is removed
        with lasting_imports():
            if on_own_data:
                import_module("aes.runtime").tune_process()
            run = getattr(import_module(module), function)
        run(**arguments)
    except BrokenPipeError:
        sys.exit(1)
    except (AesError, OSError) as error:
        sys.exit(f"aes: {error}")
    except KeyboardInterrupt:
        sys.exit("aes: Interrupted." + ("" if on_own_data else " The same command resumes."))
