"""Time every command, input format and store on simulated stays, at several sizes."""

import argparse
import os
import sys
import tempfile
from pathlib import Path

from driver import markdown
from driver.cases import CASES, HEAVY, Timing, Trial
from driver.process import Failed, note

COLUMNS = (
    "Case",
    "Command",
    "Stays",
    "Time",
    "Per 1,000 stays",
    "CPU",
    "Peak MB",
    "Stages, s",
)
LEAST_STAYS = 50


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="bench/wide", description=__doc__)
    parser.add_argument(
        "--stays",
        nargs="+",
        type=int,
        default=[50, 30_000, 300_000],
        help="the sizes (default: 50 30000 300000)",
    )
    parser.add_argument(
        "--only", nargs="+", choices=CASES, default=CASES, help="these cases"
    )
    given = parser.parse_args()
    if min(given.stays) < LEAST_STAYS:
        parser.error(f"--stays must be {LEAST_STAYS} or more")
    return given


def cells(timing: Timing, stays: int) -> list[str]:
    return [
        timing.command,
        f"{stays:,}",
        markdown.seconds(timing.cost.seconds),
        markdown.seconds(1000 * timing.cost.seconds / stays),
        markdown.seconds(timing.cost.cpu_seconds),
        f"{timing.cost.megabytes:,.0f}",
        ", ".join(f"{name} {seconds:.1f}" for name, seconds in timing.stages.items()),
    ]


def time_case(name: str, stays: int, programs: Path) -> bool:
    """Print each line as it comes, and report whether all commands succeeded."""
    with tempfile.TemporaryDirectory(prefix="forewarn-bench-") as folder:
        try:
            for timing in CASES[name](Trial(programs, Path(folder), stays)):
                print(markdown.line([name, *cells(timing, stays)]), flush=True)
        except Failed as failure:
            print(markdown.line([name, "**failed**", f"{stays:,}"]), flush=True)
            note(str(failure))
            return False
    return True


def main() -> int:
    given, programs = arguments(), Path(os.environ["FOREWARN_BENCH_BIN"])
    print(markdown.heading(COLUMNS))
    passed = [
        time_case(name, max(stays // HEAVY.get(name, 1), LEAST_STAYS), programs)
        for name in given.only
        for stays in given.stays
    ]
    print(f"\n{markdown.setting(programs / 'forewarn')}")
    return 0 if all(passed) else 1


if __name__ == "__main__":
    sys.exit(main())
