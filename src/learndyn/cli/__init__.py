"""The ``learndyn`` command. A subcommand is imported only when called, so help comes at once."""

import argparse
import importlib
import io
import logging
import re
import sys
from collections.abc import Sequence
from pathlib import Path

from learndyn.base.errors import LearndynError
from learndyn.base.version import __version__


def main(arguments: Sequence[str] | None = None) -> int:
    """Run one subcommand, and return the exit status."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="replace")  # An ASCII terminal has no λ.
    options = vars(_parser().parse_args(arguments))
    module, function = options.pop("handler")
    try:
        getattr(importlib.import_module(f"learndyn.cli.{module}"), function)(**options)
    except (LearndynError, OSError) as error:
        print(f"learndyn: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        logging.getLogger("asyncio").disabled = True  # It would report the dead kernel at exit.
        print("\nlearndyn: interrupted. The same command resumes the work.", file=sys.stderr)
        return 130
    return 0


def _path(text: str) -> Path:
    return Path(text).expanduser()  # No shell expands the ~ in --out=~/runs.


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="learndyn", description="Executable papers on how neural networks learn and forget."
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, handler: tuple[str, str], purpose: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        subparser.set_defaults(handler=handler)
        return subparser

    def takes_parameters(subparser: argparse.ArgumentParser, name: str) -> None:
        subparser._negative_number_matcher = re.compile(r"-\.?\d")  # -1e-3 is a value, not a flag.
        subparser.add_argument(
            "-p",
            dest="pairs",
            nargs=2,
            action="append",
            default=[],
            metavar=("NAME", "VALUE"),
            help=f"set {name}, or one experiment's as EXPERIMENT.SETTING",
        )
        subparser.add_argument(
            "-f", dest="file", type=_path, help="a YAML file of parameters; -p wins over it"
        )
        subparser.add_argument(
            "--jobs", metavar="N", help="worker processes (default: one for each core)"
        )
        subparser.add_argument("--scheduler", metavar="ADDRESS", help="compute on a Dask cluster")

    check = command("check", ("check", "check"), "Compute and judge single claims.")
    check.add_argument("claims", nargs="+", metavar="CLAIM", help="an id, such as K9")
    check.add_argument("--profile", help="the size: quick, cpu (the default, as published) or gpu")
    takes_parameters(check, "a setting")
    check.add_argument(
        "--trials", type=int, default=1, metavar="N", help="blocks of seeds to judge (default: 1)"
    )
    check.add_argument("--out", type=_path, metavar="DIR", help="default: runs/check")
    check.add_argument("--dry-run", action="store_true", help="say how long it would take")

    diagnose = command(
        "diagnose",
        ("diagnose", "diagnose"),
        "Measure what a fine-tuned model forgot, find where, and repair it.",
    )
    diagnose.add_argument("before", metavar="BEFORE", help="a hub name, or a model's folder")
    diagnose.add_argument("after", metavar="AFTER", help="its fine-tune, or a LoRA adapter")
    for task in ("old", "new"):
        about = f"examples of the {task} task: text, JSONL, CSV or npz"
        diagnose.add_argument(f"--{task}", required=True, metavar="FILE", help=about)
    for task in ("old", "new"):
        about = f"examples that no model trained on, if those in --{task} may have been"
        diagnose.add_argument(f"--{task}-test", metavar="FILE", help=about)
    diagnose.add_argument(
        "--out",
        type=_path,
        default=Path("runs/diagnosis"),
        metavar="DIR",
        help="default: runs/diagnosis",
    )
    diagnose.add_argument(
        "--save-repair", type=_path, metavar="DIR", help="a new folder for the repaired model"
    )
    diagnose.add_argument(
        "--text", action="append", default=[], metavar="FIELD", help="a field with the examples"
    )
    diagnose.add_argument("--label", metavar="FIELD", help="the field with their labels")
    diagnose.add_argument(
        "--head",
        choices=("shared", "replaced"),
        help="whether one head serves both tasks (default: found from its weights)",
    )
    for flag, about in {
        "--examples": "test examples of each task; more take longer, and narrow the intervals",
        "--length": "the most tokens in an example (default: 64, or 128 for a classifier)",
        "--batch-size": "examples in one forward pass",
    }.items():
        diagnose.add_argument(flag, type=int, metavar="N", help=about)
    diagnose.add_argument(
        "--distil", type=int, default=0, metavar="STEPS", help="also try a short distillation"
    )
    diagnose.add_argument("--seed", type=int, default=0, help="decides which examples are used")
    diagnose.add_argument("--device", help="cpu (the default), cuda or auto")

    run = command("run", ("run", "run"), "Compute chapters afresh, and print their verdicts.")
    run.add_argument(
        "chapters", nargs="*", metavar="CHAPTER", help="or CHAPTER/NOTEBOOK; default: all of them"
    )
    run.add_argument("--profile", help="the size: quick (the default), cpu or gpu")
    takes_parameters(run, "a notebook parameter")
    run.add_argument("--out", type=_path, metavar="DIR", help="default: runs/<profile>")
    run.add_argument(
        "--dry-run",
        action="store_true",
        help="list the points, downloads and time; compute nothing",
    )
    run.add_argument("--no-html", dest="html", action="store_false", help="do not render the pages")

    build = command("build", ("site", "build"), "Render the published book.")
    build.add_argument(
        "--out", type=_path, default=Path("_build/html"), metavar="DIR", help="default: _build/html"
    )

    build.add_argument(
        "--repository", metavar="URL", help="add source links and launch buttons for this address"
    )
    build.add_argument("--branch", default="main", help="of that repository (default: main)")

    publish = command(
        "publish",
        ("publish", "publish"),
        "For maintainers: refresh a chapter's results, trials, notebooks and claims.json.",
    )
    publish.add_argument("chapter", metavar="CHAPTER", help="a chapter, or `guide`")
    publish.add_argument(
        "--only",
        nargs="+",
        action="extend",
        metavar="NAME",
        help="refresh only these experiments or notebooks",
    )
    publish.add_argument(
        "--force", action="store_true", help="recompute results that are not stale"
    )
    publish.add_argument(
        "--from", dest="source", type=_path, metavar="DIR", help="take in the results of a run"
    )
    publish.add_argument("--jobs", metavar="N", help="worker processes")

    spectrum = command(
        "spectrum",
        ("spectrum", "spectrum"),
        "Measure the spectrum of your data, and predict a linear student's learning curve.",
    )
    spectrum.add_argument(
        "file", type=_path, metavar="FILE", help=".npy, .npz, CSV or Parquet; a row an example"
    )
    spectrum.add_argument("--key", metavar="NAME", help="which array of a .npz file to use")
    spectrum.add_argument(
        "--target", "--targets", metavar="NAME", help="the column, array or file of the targets"
    )
    spectrum.add_argument("--classes", action="store_true", help="the targets number classes")
    spectrum.add_argument(
        "--drop", action="append", default=[], metavar="NAME", help="a column to leave out"
    )
    spectrum.add_argument(
        "--ranks", nargs=2, type=int, metavar=("FIRST", "LAST"), help="the eigenvalues to fit"
    )
    spectrum.add_argument(
        "--learning-rate",
        type=float,
        default=0.1,
        metavar="RATE",
        help="the step size times the total variance (default: 0.1)",
    )
    spectrum.add_argument(
        "--no-centre", dest="centre", action="store_false", help="keep each column's mean"
    )
    spectrum.add_argument("--out", type=_path, metavar="DIR", help="default: runs/spectrum/<name>")

    cache = command("cache", ("cache", "cache"), "Show the cache's size, or prune it.")
    cache.add_argument("--prune", action="store_true", help="delete what other code computed")
    cache.add_argument(
        "--clear", action="store_true", help="delete every point that is not running"
    )

    listing = command("list", ("listing", "show"), "List the chapters, or one chapter in full.")
    listing.add_argument("chapter", nargs="?", metavar="CHAPTER")
    return parser
