"""Check that both sides computed the same thing: python -m peers.agree ROW WORK OURS THEIRS.

Prints JSON: whether they agree, and the evidence. One judge takes both sides' AUROC.
"""

import csv
import json
import sys
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from peers.hourly import auroc
from peers.inputs import Problem, read_json, read_matrix

type Verdict = tuple[bool, str]

AUROC_SLACK = 0.005
# Early stopping on a tenth of the patients moves AUROC this much between two learners.
STOPPED_AUROC_SLACK = 0.02
# XGBoost and polars add in float32.
SINGLE_TOLERANCE = 1e-4
# forewarn rounds figures to six decimals.
FIGURE_TOLERANCE = 2e-6
# The sides draw different resamples. With 1,000, a limit varies by about 3% of the width.
LIMIT_TOLERANCE = 0.1


def features(work: Path, _ours: Path, theirs: Path) -> Verdict:
    expected = read_matrix(work / "rolling.f32")
    names = read_json(work / "rolling.names")
    found = pl.read_parquet(theirs / "features.parquet", columns=names).to_numpy()
    differing = (
        ~np.isclose(expected, found, SINGLE_TOLERANCE, 0, equal_nan=True)
    ).sum()
    return not differing, f"{differing:,} of {expected.size:,} values differ"


def models(name: str, work: Path, ours: Path, theirs: Path) -> Verdict:
    labels = Problem(work / name).test_labels()
    own, other = (
        auroc(labels, np.fromfile(out / "margins.f64")) for out in (ours, theirs)
    )
    return own >= other - AUROC_SLACK, f"AUROC {own:.4f} against {other:.4f}"


def values(_work: Path, ours: Path, theirs: Path) -> Verdict:
    gap = np.abs(
        np.fromfile(ours / "values.f64") - np.fromfile(theirs / "values.f64")
    ).max()
    return gap <= SINGLE_TOLERANCE, f"differ by at most {gap:.0e}"


def figures(_work: Path, ours: Path, theirs: Path) -> Verdict:
    found = read_json(theirs / "figures.json")
    gaps, limit_gaps = [], []
    for name, estimates in read_json(ours / "figures.json").items():
        own, other = np.array(estimates, float), np.array(found[name])
        gaps.append(np.abs(own[0] - other[0]).max())
        varies = own[2] > own[1]
        if varies.any():
            apart = np.abs(own[1:] - other[1:])[:, varies] / (own[2] - own[1])[varies]
            limit_gaps.append(apart.mean())
    gap, limit_gap = np.max(gaps), np.max(limit_gaps)
    return (
        gap <= FIGURE_TOLERANCE and limit_gap <= LIMIT_TOLERANCE,
        f"figures within {gap:.0e}, limits within {limit_gap:.0%} of the width",
    )


def job(_work: Path, ours: Path, theirs: Path) -> Verdict:
    with (ours / "report" / "summary.csv").open(encoding="utf-8-sig") as file:
        own = {line["system"]: float(line["auroc"]) for line in csv.DictReader(file)}
    other = {
        name: found["auroc"]
        for name, found in read_json(theirs / "results.json").items()
    }
    return (
        own["rolling-logistic"] >= other["rolling-logistic"] - AUROC_SLACK
        and own["rolling-trees"] >= other["rolling-trees"] - STOPPED_AUROC_SLACK,
        "AUROC "
        + ", ".join(f"{own[n]:.4f} against {other[n]:.4f} ({n})" for n in other),
    )


CHECKS: dict[str, Callable[[Path, Path, Path], Verdict]] = {
    "parse": features,
    "blog-trees": partial(models, "blog-trees"),
    "history-trees": partial(models, "history-trees"),
    "logistic": partial(models, "logistic"),
    "predict": values,
    "shap": values,
    "sweep": figures,
    "job": job,
}

if __name__ == "__main__":
    agrees, evidence = CHECKS[sys.argv[1]](*map(Path, sys.argv[2:]))
    print(json.dumps([bool(agrees), evidence]))
