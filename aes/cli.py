"""The command line. Heavy imports wait until a command needs them."""

import argparse
import logging
import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from pathlib import Path
from typing import Any

from aes.arguments import command
from aes.errors import AesError
from aes.fitting import commands as fitting


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("aes", description="Long-tailed image classification.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    fitting.add_commands(commands)
    init = command(commands, "init", "aes.scaffold:init", "start a project with the Snakemake and DVC workflow")
    init("folder", type=Path, metavar="DIR")
    run = command(commands, "run", "aes.pipeline.start:run_directly", "run the workflow without Snakemake or DVC")
    run("targets", nargs="*", default=["all"], help="all (the default), stage1, heads, or studies such as table07")
    run("--config", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="override params.yaml")
    speed = command(commands, "speed", "aes.speed.table:write_table", "time aes against plain PyTorch")
    speed("names", nargs="*", metavar="CASE", help="default: every case")
    speed("--out", dest="path", type=Path, default=Path("results/speed.csv"))
    scale = command(commands, "scale", "aes.speed.scale:write_scale", "measure Stage 2 at iNaturalist's size")
    scale("--out", dest="path", type=Path, default=Path("results/scale.csv"))
    job = command(commands, "job", "aes.pipeline.execute:execute", "run one planned job, as the workflow's rules do")
    job("description", type=Path)
    job("log_file", type=Path)
    job("--worker", action="store_true", help=argparse.SUPPRESS)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    arguments: dict[str, Any] = vars(_parser().parse_args(argv))
    module, function = arguments.pop("function").split(":")
    on_own_data = module.startswith("aes.fitting")
    try:
        logging.basicConfig(format="%(message)s")
        signal.signal(signal.SIGTERM, signal.default_int_handler)  # so that a half-written output is removed
        if on_own_data:
            import_module("aes.runtime").tune_process()
        getattr(import_module(module), function)(**arguments)
    except BrokenPipeError:
        sys.exit(1)
    except (AesError, OSError) as error:
        sys.exit(f"aes: {error}")
    except KeyboardInterrupt:
        sys.exit("aes: Interrupted." + ("" if on_own_data else " The same command resumes."))
