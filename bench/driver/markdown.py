"""What both benchmarks print."""

import os
import platform
from collections.abc import Iterable, Sequence
from pathlib import Path

from driver.process import output_of


def line(cells: Iterable[str]) -> str:
    return "| " + " | ".join(cells) + " |"


def heading(cells: Sequence[str]) -> str:
    return line(cells) + "\n" + line("---" for _ in cells)


def seconds(value: float) -> str:
    return f"{value:.{3 if value < 0.1 else 2 if value < 10 else 1}f} s"


def setting(forewarn: Path) -> str:
    """Describe the machine and the build."""
    processor, cores = platform.machine(), os.cpu_count()
    if platform.system() == "Linux":
        cores = len(os.sched_getaffinity(0))
        lines = Path("/proc/cpuinfo").read_text().splitlines()
        names = (
            text.partition(": ")[2] for text in lines if text.startswith("model name")
        )
        processor = next(names, processor)
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    version, go = (
        output_of([forewarn, "--version"]),
        output_of(["go", "env", "GOVERSION"]),
    )
    return f"{processor}, {cores} cores, {memory:.0f} GiB, {platform.system()}; {version}, {go}."
