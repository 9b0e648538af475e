"""The command line. Heavy imports wait until a command needs them."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from aes.errors import AesError


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("aes", description="Long-tailed image classification with AES and TLC.")
    commands = parser.add_subparsers(dest="command", required=True)
    run = commands.add_parser("run", help="run the workflow without Snakemake or DVC")
    run.add_argument(
        "targets", nargs="*", default=["all"], help="all (the default), stage1, heads, or studies such as table07"
    )
    run.add_argument(
        "--config", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="override params.yaml"
    )
    speed = commands.add_parser("speed", help="time aes against plain PyTorch")
    speed.add_argument("cases", nargs="*", help="default: every case")
    speed.add_argument("--out", type=Path, default=Path("results/speed.csv"))
    job = commands.add_parser("job", help="run one planned job, as the workflow's rules do")
    job.add_argument("description", type=Path)
    job.add_argument("log", type=Path)
    return parser


def main(argv: Sequence[str] | None = None) -> None:
    arguments = _parser().parse_args(argv)
    try:
        if arguments.command == "run":
            from aes.params import parse_assignments
            from aes.pipeline.start import run_directly

            run_directly(parse_assignments(arguments.config), arguments.targets)
        elif arguments.command == "speed":
            from aes.speed.table import write_table

            write_table(arguments.cases, arguments.out)
        else:
            from aes.pipeline.execute import execute

            execute(arguments.description, arguments.log)
    except AesError as error:
        sys.exit(f"aes: {error}")
    except KeyboardInterrupt:
        sys.exit("aes: Interrupted. The same command resumes.")
