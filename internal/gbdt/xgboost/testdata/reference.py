"""Record what real XGBoost does with synthetic data, for the Go tests to compare with.

Run it in this folder, with numpy, scikit-learn and xgboost installed. It writes a model for each
case, and reference.json with the rows and XGBoost's margins and SHAP values for them.
exported.json is forewarn's own model: `go test -update` in the folder above writes it first.
"""

import json
from pathlib import Path
from typing import Any

import numpy as np
import xgboost as xgb
from numpy.typing import NDArray

Floats = NDArray[np.float32]
NAMES = ["pulse", "lactate", "pressure", "fever", "noise"]


def draw(random: np.random.Generator, rows: int) -> tuple[Floats, Floats]:
    """Return rounded values with gaps, and labels that depend on both."""
    x = np.round(random.normal(size=(rows, len(NAMES))), 1)
    gaps = random.random(x.shape) < [0.05, 0.6, 0.1, 0.0, 0.2]
    margin = -2 + x[:, 0] + 1.5 * ~gaps[:, 1] + x[:, 2] * x[:, 3]
    labels = random.random(rows) < 1 / (1 + np.exp(-margin))
    return np.where(gaps, np.nan, x).astype(np.float32), labels.astype(np.float32)


def train(x: Floats, y: Floats, names: list[str] | None, rounds: int, **params: Any) -> xgb.Booster:
    settings = {"objective": "binary:logistic", "max_depth": 3, "nthread": 1} | params
    return xgb.train(settings, xgb.DMatrix(x, y, feature_names=names), rounds)


def outputs(model: xgb.Booster, rows: Floats, rounds: int = 0) -> dict[str, Any]:
    matrix = xgb.DMatrix(rows, feature_names=model.feature_names)
    used = (0, rounds)
    return {
        "names": model.feature_names,
        "margins": listed(model.predict(matrix, output_margin=True, iteration_range=used)),
        "shap": listed(model.predict(matrix, pred_contribs=True, iteration_range=used)),
    }


def listed(values: Floats) -> Any:
    """Return nested lists of short decimals, with None for a gap."""
    if values.ndim > 0:
        return [listed(value) for value in values]
    return None if np.isnan(values) else float(str(values))


def main() -> None:
    random = np.random.default_rng(1)
    x, y = draw(random, 3000)
    rows, _ = draw(random, 40)
    rows[0] = np.nan

    models = {
        "booster": train(x, y, NAMES, 6, max_depth=5, scale_pos_weight=4),
        "leafwise": train(x, y, NAMES, 3, grow_policy="lossguide", max_depth=0, max_leaves=40),
        "pruned": train(x, y, None, 4, tree_method="exact", max_depth=5, gamma=12),
        "dart": train(x, y, NAMES, 5, booster="dart", rate_drop=0.5),
        "logitraw": train(x, y, NAMES, 2, objective="binary:logitraw", base_score=0.3),
    }
    cases = {name: outputs(model, rows) for name, model in models.items()}

    wrapper = xgb.XGBClassifier(
        max_depth=2, learning_rate=1.5, num_parallel_tree=2, subsample=0.5, early_stopping_rounds=2, n_jobs=1
    )
    wrapper.fit(x[:400], y[:400], eval_set=[(x[400:], y[400:])], verbose=False)
    wrapper.save_model("wrapper.json")
    cases["wrapper"] = outputs(wrapper.get_booster(), rows, wrapper.best_iteration + 1)
    cases["wrapper"]["margins"] = listed(wrapper.predict(rows, output_margin=True))

    cases["exported"] = outputs(xgb.Booster(model_file="exported.json"), rows)

    kinds = np.nan_to_num(np.abs(x)).astype(np.int32)
    categorical = xgb.DMatrix(kinds, y, feature_types=["c"] * len(NAMES), enable_categorical=True)
    models |= {
        "categorical": xgb.train({"objective": "binary:logistic", "max_depth": 1}, categorical, 1),
        "linear": xgb.train({"objective": "binary:logistic", "booster": "gblinear"}, xgb.DMatrix(x, y), 1),
        "multiclass": train(x, y, None, 1, objective="multi:softprob", num_class=2, max_depth=1),
        "multilabel": train(x, np.stack([y, 1 - y], axis=1), None, 1, max_depth=1),
    }
    for name, model in models.items():
        model.save_model(f"{name}.json")
    reference = {"xgboost": xgb.__version__, "columns": listed(rows.T), "cases": cases}
    Path("reference.json").write_text(json.dumps(reference, separators=(",", ":")) + "\n")


if __name__ == "__main__":
    main()
