"""forewarn's settings for trees, in the words of LightGBM and XGBoost."""

from typing import Any, TypedDict

# As many rows as forewarn samples to place its bins; LightGBM's default takes more.
CUT_ROWS_PER_BIN = 200


class TreeSettings(TypedDict):
    """The fields of gbdt.Params."""

    Trees: int
    MaxDepth: int
    MaxLeaves: int
    MinLeafRows: int
    Bins: int
    EarlyStop: int
    Rate: float
    L2: float
    MinChildHessian: float
    ColumnShare: float
    RowShare: float
    RandomThresholds: bool
    Monotone: list[int] | None


def for_lightgbm(s: TreeSettings, variant: str) -> dict[str, Any]:
    """The variant may say "rows" for row-wise histograms and "quantised" for integer gradients."""
    params: dict[str, Any] = {
        "objective": "binary",
        "metric": "auc",
        "verbosity": -1,
        "learning_rate": s["Rate"],
        "max_depth": s["MaxDepth"],
        "num_leaves": s["MaxLeaves"] or 2 ** s["MaxDepth"],
        "min_data_in_leaf": s["MinLeafRows"],
        "min_sum_hessian_in_leaf": s["MinChildHessian"],
        "lambda_l2": s["L2"],
        "max_bin": min(s["Bins"], 255),
        "bin_construct_sample_cnt": CUT_ROWS_PER_BIN * s["Bins"],
        "feature_fraction": s["ColumnShare"],
        "bagging_fraction": s["RowShare"],
        "bagging_freq": int(s["RowShare"] < 1),
        "extra_trees": s["RandomThresholds"],
        "force_row_wise" if "rows" in variant else "force_col_wise": True,
        "use_quantized_grad": "quantised" in variant,
    }
    if s["Monotone"] and any(s["Monotone"]):
        params["monotone_constraints"] = s["Monotone"]
    return params


def for_xgboost(s: TreeSettings) -> dict[str, Any]:
    """Cover only the settings that the blog's trees use."""
    return {
        "objective": "binary:logistic",
        "eval_metric": "auc",
        "tree_method": "hist",
        "eta": s["Rate"],
        "max_depth": s["MaxDepth"],
        "min_child_weight": s["MinChildHessian"],
        "lambda": s["L2"],
        "max_bin": s["Bins"],
    }
