"""The blog's whole job as one script: python -m peers.job LEARNER WORK OUT.

It takes from plan.json only settings, and which patients to hold out, so that both sides judge the
same ones. It keeps no intermediate result, judges no baseline and draws no report.
"""

import json
import sys
from collections.abc import Callable
from pathlib import Path

import numpy as np

from peers import logistic, tables
from peers.hourly import hourly_figures
from peers.inputs import read_json
from peers.settings import TreeSettings, for_lightgbm, for_xgboost
from peers.stays import Bools, Doubles, Singles
from peers.sweep import sweep

# A model's probabilities for all rows, and its contributions for the sampled ones.
type Applied = tuple[Doubles, Singles]
type Learner = Callable[[TreeSettings, Singles, Bools, Bools, Bools, Singles], Applied]

EXPLAINED_ROWS = 10_000
SOLVER = "newton-cholesky"


def raised(labels: Bools) -> float:
    return float((~labels).sum() / labels.sum())


def with_lightgbm(
    settings: TreeSettings,
    rows: Singles,
    labels: Bools,
    fit: Bools,
    stop: Bools,
    sample: Singles,
) -> Applied:
    import lightgbm

    params = for_lightgbm(settings, "columns") | {
        "scale_pos_weight": raised(labels[fit])
    }
    binned = lightgbm.Dataset(rows[fit], labels[fit], params=params)
    booster = lightgbm.train(
        params,
        binned,
        settings["Trees"],
        valid_sets=[binned.create_valid(rows[stop], labels[stop])],
        callbacks=[lightgbm.early_stopping(settings["EarlyStop"], verbose=False)],
    )
    contributions = np.asarray(booster.predict(sample, pred_contrib=True), np.float32)
    return np.asarray(booster.predict(rows)), contributions[:, :-1]


def with_xgboost(
    settings: TreeSettings,
    rows: Singles,
    labels: Bools,
    fit: Bools,
    stop: Bools,
    sample: Singles,
) -> Applied:
    import xgboost

    binned = xgboost.QuantileDMatrix(rows[fit], labels[fit], max_bin=settings["Bins"])
    booster = xgboost.train(
        for_xgboost(settings) | {"scale_pos_weight": raised(labels[fit])},
        binned,
        settings["Trees"],
        evals=[(xgboost.QuantileDMatrix(rows[stop], labels[stop], ref=binned), "stop")],
        callbacks=[
            xgboost.callback.EarlyStopping(rounds=settings["EarlyStop"], save_best=True)
        ],
        verbose_eval=False,
    )
    contributions = booster.predict(xgboost.DMatrix(sample), pred_contribs=True)
    return booster.inplace_predict(rows).astype(np.float64), contributions[:, :-1]


def with_logistic(
    rows: Singles, medians: Singles, labels: Bools, fit: Bools, sample: Singles
) -> Applied:
    """Fill the gaps of rows and sample in place."""
    for matrix in (rows, sample):
        np.copyto(matrix, medians, where=np.isnan(matrix))
    share = labels[fit].mean()
    weights = np.where(labels[fit], 0.5 / share, 0.5 / (1 - share)).astype(np.float32)
    linear = logistic.fit(rows[fit], labels[fit], weights, SOLVER)
    return 1 / (1 + np.exp(-linear.margins(rows))), linear.terms(sample)


def main(learner: Learner, work: Path, out: Path) -> None:
    plan = read_json(work / "plan.json")
    table, stays = tables.parse(work / "training_setA", dict(plan["Ranges"]))
    frame = tables.features(table)
    del table
    held_out = np.array(plan["HeldOut"])
    judged, labels = stays.row_mask(held_out), stays.labels
    stop = stays.row_mask(np.array(plan["Stopping"])) & ~judged
    names = frame.columns
    medians = (
        frame.lazy().filter(~judged).fill_nan(None).median().fill_null(0).collect()
    )
    rows = frame.to_numpy(order="c", writable=True)
    del frame
    drawn = np.random.default_rng(1).choice(
        np.flatnonzero(judged), EXPLAINED_ROWS, replace=False
    )
    sample = rows[drawn]

    applied = {
        "rolling-trees": learner(
            plan["Trees"], rows, labels, ~judged & ~stop, stop, sample
        ),
        "rolling-logistic": with_logistic(
            rows, medians.to_numpy()[0], labels, ~judged, sample
        ),
    }
    judges, results = stays.take(held_out), {}
    for system, (scores, contributions) in applied.items():
        thresholds = np.percentile(np.sort(scores[~judged]), plan["Percentiles"])
        results[system] = {
            **hourly_figures(judges, scores[judged]),
            "sweep": sweep(judges, scores[judged], thresholds),
            "effects": dict(
                zip(names, np.abs(contributions).mean(axis=0).tolist(), strict=True)
            ),
        }
    (out / "results.json").write_text(json.dumps(results, default=np.ndarray.tolist))


if __name__ == "__main__":
    learners: dict[str, Learner] = {"lightgbm": with_lightgbm, "xgboost": with_xgboost}
    main(learners[sys.argv[1]], Path(sys.argv[2]), Path(sys.argv[3]))
