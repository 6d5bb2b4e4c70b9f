"""What the wide benchmark times. Each case works in an empty folder of its own."""

import json
import subprocess
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from driver.process import Cost, Failed, measure

MODEL = "report/models/history-trees.json"
LEAST_DEMO_STAYS = 200


@dataclass
class Trial:
    programs: Path
    folder: Path
    stays: int
    environment: dict[str, str] = field(default_factory=dict)

    def simulate(self, shape: str, stays: int = 0) -> None:
        """Write ./data and ./study.yaml."""
        command = ("write", shape, str(stays or self.stays), ".")
        measure([self.programs / "fixtures", *command], self.folder)
        measure(["sync"], self.folder)

    def forewarn(self, line: str) -> Cost:
        return measure(
            [self.programs / "forewarn", *line.split()], self.folder, self.environment
        )

    def run(self, flags: str = "") -> "Timing":
        cost = self.forewarn(f"run study.yaml --out report {flags}")
        stages = json.loads((self.folder / "report" / "run.json").read_text())["stages"]
        return Timing(
            "run", cost, {name: stage["seconds"] for name, stage in stages.items()}
        )


@dataclass(frozen=True)
class Timing:
    command: str
    cost: Cost
    stages: dict[str, float] = field(default_factory=dict)


type Case = Callable[[Trial], Iterator[Timing]]


def commands(trial: Trial) -> Iterator[Timing]:
    trial.simulate("psv")
    yield Timing("check", trial.forewarn("check study.yaml"))
    yield trial.run()
    yield Timing("run again", trial.run().cost)
    for name, line in {
        "score": f"score {MODEL} data --out scores",
        "score --format challenge": f"score {MODEL} data --out answers --format challenge --threshold 0.03",
        "challenge-score": "challenge-score data answers",
        "explain": f"explain {MODEL} data --stay p000007 --out stay.html",
    }.items():
        yield Timing(name, trial.forewarn(line))


def demo(trial: Trial) -> Iterator[Timing]:
    each = max(trial.stays // 2, LEAST_DEMO_STAYS)
    yield Timing(f"demo --stays {each}", trial.forewarn(f"demo --stays {each}"))


def schedule(trial: Trial) -> Iterator[Timing]:
    trial.simulate("psv")
    with (trial.folder / "study.yaml").open("a") as study:
        study.write("monitor: {settle: 0s}\n")
    trial.forewarn("schedule create study.yaml --every 24h --paused")
    yield Timing("first tick", trial.forewarn("schedule trigger wide"))
    yield Timing("tick, no new stays", trial.forewarn("schedule trigger wide"))
    trial.simulate("psv", trial.stays + trial.stays // 10)
    yield Timing("tick, a tenth more", trial.forewarn("schedule trigger wide"))


def s3(trial: Trial) -> Iterator[Timing]:
    """Keep both the data and the store behind the delay."""
    trial.simulate("psv")
    command = [trial.programs / "fixtures", "s3", trial.folder / "data"]
    with subprocess.Popen(
        list(map(str, command)), stdin=subprocess.PIPE, stdout=subprocess.PIPE
    ) as server:
        announcement = server.stdout.readline() if server.stdout else b""
        if not announcement:
            raise Failed("the S3 server did not start")
        served = json.loads(announcement)
        trial.environment = dict(
            setting.split("=", 1) for setting in served["environment"]
        )
        study, bucket = trial.folder / "study.yaml", served["bucket"]
        study.write_text(
            study.read_text().replace("data: data", f"data: {bucket}/data")
        )
        yield Timing("check", trial.forewarn("check study.yaml"))
        yield trial.run(f"--store {bucket}/store")
        yield Timing("run again", trial.run(f"--store {bucket}/store").cost)


def export(shape: str, trial: Trial) -> Iterator[Timing]:
    trial.simulate(shape)
    yield Timing("check", trial.forewarn("check study.yaml"))
    yield trial.run()


FORMATS = (
    "tar.gz",
    "zip",
    "csv",
    "parquet",
    "events",
    "yaib",
    "meds",
    "clif",
    "seismometer",
)

CASES: dict[str, Case] = {
    "psv": commands,
    "demo": demo,
    "schedule": schedule,
    "s3": s3,
    **{shape: partial(export, shape) for shape in (*FORMATS, "ward", "dense")},
}

# These have about eight times the values in a stay, and get that many times fewer stays.
HEAVY = {"ward": 8, "dense": 8}
