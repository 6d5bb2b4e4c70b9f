"""The rows of the comparison, and how each side of a row is run."""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from pathlib import Path

from driver.process import Cost, measure


@dataclass(frozen=True)
class Place:
    programs: Path
    work: Path  # the data, and the inputs that `kernels prepare` wrote


# A side runs once, with an empty folder for its results.
type Side = Callable[[Place, Path], Cost]


def self_timed(cost: Cost, out: Path) -> Cost:
    return replace(cost, seconds=float((out / "seconds").read_text()))


def kernel(stage: str) -> Side:
    return lambda at, out: self_timed(
        measure([at.programs / "kernels", stage, at.work, out], out), out
    )


def peer(stage: str, variant: str = "") -> Side:
    return lambda at, out: self_timed(
        measure(
            [sys.executable, "-m", "peers.stages", stage, variant, at.work, out], out
        ),
        out,
    )


def script(variant: str) -> Side:
    return lambda at, out: measure(
        [sys.executable, "-m", "peers.job", variant, at.work, out], out
    )


def whole_run(at: Place, out: Path) -> Cost:
    return measure(
        [at.programs / "forewarn", "run", at.work / "blog.yaml", "--out", "report"], out
    )


def first_stages(at: Place, out: Path) -> Cost:
    cost = whole_run(at, out)
    stages = json.loads((out / "report" / "run.json").read_text())["stages"]
    return replace(
        cost, seconds=stages["parse"]["seconds"] + stages["features"]["seconds"]
    )


def second_run(at: Place, out: Path) -> Cost:
    whole_run(at, out)
    return whole_run(at, out)


LIGHTGBM = {
    f"LightGBM (by {variant})": variant
    for variant in ("columns", "rows", "columns, quantised", "rows, quantised")
}
BOOSTERS = LIGHTGBM | {"XGBoost": "xgboost"}


@dataclass(frozen=True)
class Row:
    name: str
    work: str
    target: float  # the least ratio or, without peers, the most seconds
    forewarn: Side
    peers: dict[str, Side] = field(default_factory=dict)
    less_memory: bool = False


ROWS = (
    Row(
        "parse",
        "parse, features, Parquet written",
        2,
        first_stages,
        {"polars": peer("parse")},
    ),
    Row(
        "blog-trees",
        "train the blog's 200 trees, binning included",
        2,
        kernel("blog-trees"),
        {name: peer("blog-trees", v) for name, v in BOOSTERS.items()},
    ),
    Row(
        "history-trees",
        "train `history-trees`",
        2,
        kernel("history-trees"),
        {name: peer("history-trees", v) for name, v in LIGHTGBM.items()},
    ),
    Row(
        "logistic",
        "logistic fit",
        2,
        kernel("logistic"),
        {
            f"scikit-learn ({solver})": peer("logistic", solver)
            for solver in ("lbfgs", "newton-cholesky", "newton-cg")
        },
    ),
    Row("predict", "predict", 2, kernel("predict"), {"XGBoost": peer("predict")}),
    Row("shap", "TreeSHAP", 3, kernel("shap"), {"XGBoost": peer("shap")}),
    Row(
        "sweep",
        "sweep and 1,000 resamples",
        10,
        kernel("sweep"),
        {"numpy": peer("sweep")},
    ),
    Row(
        "job",
        "the blog's whole job, cold",
        2,
        whole_run,
        {f"script with {name}": script(v) for name, v in BOOSTERS.items()},
        less_memory=True,
    ),
    Row("again", "the same command again", 1, second_run),
)
