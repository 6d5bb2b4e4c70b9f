"""Time one stage in a peer: python -m peers.stages STAGE VARIANT WORK OUT.

Imports and loading the inputs are not timed. Each stage imports only its own library, so that
another's does not count in its memory. What it computed goes to OUT, for peers.agree.
"""

import json
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path

import numpy as np

from peers.inputs import Problem, read_json, read_matrix, read_stays
from peers.settings import for_lightgbm, for_xgboost


@contextmanager
def timed(out: Path) -> Iterator[None]:
    start = time.perf_counter()
    yield
    (out / "seconds").write_text(str(time.perf_counter() - start))


def parse(_: str, work: Path, out: Path) -> None:
    from peers import tables

    ranges = read_json(work / "plan.json")["Ranges"]
    with timed(out):
        table, _stays = tables.parse(work / "training_setA", dict(ranges))
        for name, frame in (("hours", table), ("features", tables.features(table))):
            frame.write_parquet(
                out / f"{name}.parquet", compression="lz4", statistics=False
            )


def lightgbm_trees(problem: Problem, variant: str, out: Path) -> None:
    import lightgbm

    settings, forests = problem.settings(), problem.forests()
    params = for_lightgbm(settings, variant)
    rows, labels, weights = (
        problem.train(by_row=True),
        problem.labels(),
        problem.weights(),
    )
    subsets = [
        None if used.all() else np.flatnonzero(used).tolist() for used in forests
    ]
    with timed(out):
        binned = lightgbm.Dataset(
            rows, labels, weight=weights, params=params
        ).construct()
        boosters = [
            lightgbm.train(
                params | {"seed": seed},
                binned if subset is None else binned.subset(subset),
                settings["Trees"],
            )
            for seed, subset in enumerate(subsets)
        ]
    del rows, binned
    test = problem.test()
    margins = [np.asarray(b.predict(test, raw_score=True)) for b in boosters]
    np.mean(margins, axis=0).tofile(out / "margins.f64")


def xgboost_trees(problem: Problem, out: Path) -> None:
    import xgboost

    settings = problem.settings()
    rows, labels, weights = (
        problem.train(by_row=True),
        problem.labels(),
        problem.weights(),
    )
    with timed(out):
        binned = xgboost.QuantileDMatrix(
            rows, labels, weight=weights, max_bin=settings["Bins"]
        )
        booster = xgboost.train(for_xgboost(settings), binned, settings["Trees"])
    margins = booster.inplace_predict(problem.test(), predict_type="margin")
    margins.astype(np.float64).tofile(out / "margins.f64")


def trees(name: str, variant: str, work: Path, out: Path) -> None:
    if variant == "xgboost":
        xgboost_trees(Problem(work / name), out)
    else:
        lightgbm_trees(Problem(work / name), variant, out)


def logistic(solver: str, work: Path, out: Path) -> None:
    from peers.logistic import fit

    problem = Problem(work / "logistic")
    rows, labels, weights = (
        problem.train(by_row=True),
        problem.labels(),
        problem.weights(),
    )
    with timed(out):
        linear = fit(rows, labels, weights, solver)
    linear.margins(problem.test()).tofile(out / "margins.f64")


def predict(_: str, work: Path, out: Path) -> None:
    import xgboost

    booster = xgboost.Booster(model_file=work / "forest.xgboost.json")
    rows = read_matrix(work / "rolling.f32", by_row=True)
    with timed(out):
        margins = booster.inplace_predict(
            rows, predict_type="margin", validate_features=False
        )
    margins.astype(np.float64).tofile(out / "values.f64")


def shap(_: str, work: Path, out: Path) -> None:
    import xgboost

    booster = xgboost.Booster(model_file=work / "forest.xgboost.json")
    rows = xgboost.DMatrix(read_matrix(work / "sample.f32", by_row=True))
    with timed(out):
        values = booster.predict(rows, pred_contribs=True, validate_features=False)
    values[:, :-1].T.astype(np.float64).tofile(out / "values.f64")


def sweep(_: str, work: Path, out: Path) -> None:
    from peers.sweep import sweep

    stays, scores = read_stays(work), np.fromfile(work / "scores.f64")
    thresholds = np.array([t["value"] for t in read_json(work / "thresholds.json")])
    with timed(out):
        figures = sweep(stays, scores, thresholds)
    (out / "figures.json").write_text(json.dumps(figures, default=np.ndarray.tolist))


STAGES: dict[str, Callable[[str, Path, Path], None]] = {
    "parse": parse,
    "blog-trees": partial(trees, "blog-trees"),
    "history-trees": partial(trees, "history-trees"),
    "logistic": logistic,
    "predict": predict,
    "shap": shap,
    "sweep": sweep,
}

if __name__ == "__main__":
    STAGES[sys.argv[1]](sys.argv[2], Path(sys.argv[3]), Path(sys.argv[4]))
