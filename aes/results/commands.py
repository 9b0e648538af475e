"""The arguments of `aes run`, `aes results` and `aes upgrade`."""

import argparse
import math
from pathlib import Path

from aes.arguments import Commands, between, command


def _positive(text: str) -> float:
    if not 0 < float(text) < math.inf:
        raise argparse.ArgumentTypeError(f"should be above 0, but is {text}")
    return float(text)


def add_commands(commands: Commands) -> None:
    run = command(commands, "run", "aes.host.run:run", "run the workflow without Snakemake or DVC")
    run(
        "targets", nargs="*", default=["all"], help="all (the default), draw, stage1, heads, or studies such as table07"
    )
    run("--missing", action="store_true", help="work through the missing runs in order, and draw nothing")
    run("--minutes", type=_positive, metavar="N", help="likewise, and stop within this time")
    run(
        "--bundle", type=Path, metavar="FILE", help="likewise, and write the records to this file (with --list: folder)"
    )
    run("--list", dest="agenda", type=Path, metavar="FILE", help="likewise, for each run that the file lists")
    run("--rehearse", action="store_true", help="run that list in miniature, with no data")
    run("--backbones", action="store_true", help="put the backbones in the bundle too")
    run("--jobs", type=between(1, 64), metavar="N", help="small runs at once (default on a GPU, with --missing: 4)")

    text = "check, verify, carry or import run records"
    results = commands.add_parser("results", help=text, description=text).add_subparsers(
        required=True, metavar="COMMAND"
    )
    status = command(results, "status", "aes.results.status:status", "say which runs are current, stale or missing")
    status("studies", nargs="*", default=["all"], metavar="STUDY", help="default: the selected ones")
    status("--every", action="store_true", help="list every run")
    status("--check", action="store_true", help="fail if a run is stale or a record damaged, and estimate no cost")

    verify = command(results, "verify", "aes.results.verify:verify", "retrain runs, and compare with their records")
    verify("names", nargs="*", default=["headline"], metavar="NAME", help="studies or variants (default: headline)")
    verify("--ratio", dest="ratios", nargs="+", metavar="R", help="default: the first")
    verify("--seed", dest="seeds", nargs="+", type=int, metavar="S", help="default: all")
    verify("--tolerance", type=_positive, default=2.0, metavar="POINTS", help="fail beyond this (default: 2)")

    carry = command(results, "carry", "aes.results.carry:carry", "keep records current across a harmless source edit")
    carry("--reason", default="", metavar="TEXT", help="why the changed lines that no miniature can test are harmless")

    take = command(results, "import", "aes.host.receive:import_bundle", "check a bundle, and add its records")
    take("file", type=Path, metavar="FILE")
    take("--stale", action="store_true", help="accept records of another source, which then count as stale")

    upgrade = command(commands, "upgrade", "aes.results.upgrade:upgrade", "bring a project of aes 0.3 up to date")
    upgrade("--trained-on", default="", metavar="DEVICE", help="for the runs whose results name none")

    for add in run, status, verify, carry, take, upgrade:
        add("--config", nargs="+", action="extend", default=[], metavar="KEY=VALUE", help="override params.yaml")
