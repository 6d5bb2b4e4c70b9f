"""Time forewarn beside the fastest Python stack, on the challenge's set A."""

import argparse
import os
import platform
import shutil
import sys
import tempfile
from importlib.metadata import version
from pathlib import Path

from driver import markdown, race
from driver.process import BENCH, Failed, measure, note
from driver.rows import ROWS, Place

ARCHIVE = "training_setA.tar.gz"
LIBRARIES = ("polars", "numpy", "scikit-learn", "lightgbm", "xgboost")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/run", description=__doc__)
    parser.add_argument(
        "data",
        nargs="?",
        type=Path,
        default=os.environ.get("FOREWARN_DATA"),
        help=f"the folder that holds {ARCHIVE} (default: $FOREWARN_DATA)",
    )
    parser.add_argument(
        "--repeats", type=int, default=3, help="runs of each side (default: 3)"
    )
    parser.add_argument(
        "--only", nargs="+", choices=[row.name for row in ROWS], help="these rows"
    )
    given = parser.parse_args()
    if given.data is None or not (given.data / ARCHIVE).is_file():
        parser.error(f"give a folder that holds {ARCHIVE}")
    if given.repeats < 1:
        parser.error("--repeats must be 1 or more")
    return given


def main(given: argparse.Namespace, at: Place) -> bool:
    """Report whether the sides' results agree. A missed target shows only in the table."""
    note("preparing the inputs")
    measure(["tar", "-xzf", given.data.resolve() / ARCHIVE], at.work)
    shutil.copy(BENCH / "blog.yaml", at.work)
    measure([at.programs / "kernels", "prepare", at.work], at.work)
    rows = [row for row in ROWS if not given.only or row.name in given.only]
    races = [race.run(row, at, given.repeats) for row in rows]

    print(markdown.heading(race.COLUMNS))
    for row, outcome in zip(rows, races, strict=True):
        print(markdown.line(race.cells(row, outcome)))
    for row, outcome in zip(rows, races, strict=True):
        if outcome.crashed:
            print(
                f"\nCrashed in `{row.name}`, so not timed: {'; '.join(outcome.crashed)}."
            )
    libraries = ", ".join(f"{name} {version(name)}" for name in LIBRARIES)
    print(f"\nMedians of {given.repeats}. {markdown.setting(at.programs / 'forewarn')}")
    print(f"Python {platform.python_version()}, {libraries}.")
    return all(outcome.agrees for outcome in races)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory(prefix="forewarn-bench-") as work:
        try:
            agreed = main(
                arguments(), Place(Path(os.environ["FOREWARN_BENCH_BIN"]), Path(work))
            )
        except Failed as failure:
            sys.exit(str(failure))
    sys.exit(0 if agreed else "the two sides' results disagree")
