"""The blog's whole job as one script: python -m peers.job VARIANT WORK OUT.

It takes from plan.json only settings, and which patients to hold out, so that both sides judge the
same ones. It keeps no intermediate result, judges no baseline and draws no report.
"""

import json
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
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
type Learner = Callable[[TreeSettings, Hours, Bools, Bools], Applied]

EXPLAINED_ROWS = 10_000
SOLVER = "newton-cholesky"


@dataclass(frozen=True)
class Hours:
    rows: Singles
    labels: Bools
    sample: Singles  # the rows to explain

    def take(self, chosen: Bools) -> tuple[Singles, Bools]:
        return self.rows[chosen], self.labels[chosen]


def raised(labels: Bools) -> float:
    return float((~labels).sum() / labels.sum())


def with_lightgbm(
    variant: str, settings: TreeSettings, hours: Hours, fit: Bools, stop: Bools
) -> Applied:
    import lightgbm

    params = for_lightgbm(settings, variant) | {
        "scale_pos_weight": raised(hours.labels[fit])
    }
    binned = lightgbm.Dataset(*hours.take(fit), params=params)
    booster = lightgbm.train(
        params,
        binned,
        settings["Trees"],
        valid_sets=[binned.create_valid(*hours.take(stop))],
        callbacks=[lightgbm.early_stopping(settings["EarlyStop"], verbose=False)],
    )
    contributions = np.asarray(
        booster.predict(hours.sample, pred_contrib=True), np.float32
    )
    return np.asarray(booster.predict(hours.rows)), contributions[:, :-1]


def with_xgboost(
    settings: TreeSettings, hours: Hours, fit: Bools, stop: Bools
) -> Applied:
    import xgboost

    binned = xgboost.QuantileDMatrix(*hours.take(fit), max_bin=settings["Bins"])
    booster = xgboost.train(
        for_xgboost(settings) | {"scale_pos_weight": raised(hours.labels[fit])},
        binned,
        settings["Trees"],
        evals=[(xgboost.QuantileDMatrix(*hours.take(stop), ref=binned), "stop")],
        callbacks=[
            xgboost.callback.EarlyStopping(rounds=settings["EarlyStop"], save_best=True)
        ],
        verbose_eval=False,
    )
    contributions = booster.predict(xgboost.DMatrix(hours.sample), pred_contribs=True)
    return booster.inplace_predict(hours.rows).astype(np.float64), contributions[:, :-1]


def with_logistic(hours: Hours, medians: Singles, fit: Bools) -> Applied:
    """Fill the gaps of rows and sample in place."""
    for matrix in (hours.rows, hours.sample):
        np.copyto(matrix, medians, where=np.isnan(matrix))
    share = hours.labels[fit].mean()
    weights = np.where(hours.labels[fit], 0.5 / share, 0.5 / (1 - share)).astype(
        np.float32
    )
    linear = logistic.fit(*hours.take(fit), weights, SOLVER)
    return 1 / (1 + np.exp(-linear.margins(hours.rows))), linear.terms(hours.sample)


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
    hours = Hours(rows, labels, rows[drawn])

    applied = {
        "rolling-trees": learner(plan["Trees"], hours, ~judged & ~stop, stop),
        "rolling-logistic": with_logistic(hours, medians.to_numpy()[0], ~judged),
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
    variant, work, out = sys.argv[1:]
    learner = with_xgboost if variant == "xgboost" else partial(with_lightgbm, variant)
    main(learner, Path(work), Path(out))
