"""Run a command and measure it."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

type Command = Sequence[str | Path]

BENCH = Path(__file__).resolve().parent.parent

# These would hold one side to fewer threads or to an older processor's kernels.
HANDICAPS = ("OPENBLAS_", "OMP_", "MKL_", "POLARS_", "GOMAXPROCS")


class Failed(Exception):
    """A command's exit status was not 0."""


@dataclass(frozen=True)
class Cost:
    seconds: float
    cpu_seconds: float
    megabytes: float


def environment() -> dict[str, str]:
    kept = {k: v for k, v in os.environ.items() if not k.startswith(HANDICAPS)}
    return kept | {"PYTHONPATH": str(BENCH)}


def output_of(command: Command) -> str:
    return subprocess.check_output(command, env=environment(), text=True).strip()


def measure(
    command: Command, folder: Path, extra: Mapping[str, str] | None = None
) -> Cost:
    """Return the wall time, the processor time and the peak resident memory."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        with subprocess.Popen(
            command,
            cwd=folder,
            env={**environment(), **(extra or {})},
            stdout=log,
            stderr=log,
        ) as child:
            _, status, usage = os.wait4(child.pid, 0)
        seconds = time.perf_counter() - start
        if status != 0:
            log.seek(0)
            raise Failed(f"{' '.join(map(str, command))} failed:\n{log.read()[-2000:]}")
    peak_bytes = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(seconds, usage.ru_utime + usage.ru_stime, peak_bytes / 1e6)


def note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
