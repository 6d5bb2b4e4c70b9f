"""The challenge's files into a table, and the table into the blog's features, with polars."""

import os
from concurrent.futures import ThreadPoolExecutor
from itertools import batched
from pathlib import Path

import numpy as np
import polars as pl

from peers.stays import LABEL_LEAD, Stays

type Ranges = dict[str, tuple[float, float]]

FILES_PER_BATCH = 500
RARE = ("EtCO2", "TroponinI", "Bilirubin_direct", "Fibrinogen", "Bilirubin_total")
ROLLED = ("HR", "Temp", "Resp", "MAP", "O2Sat")
WINDOW = 6


def parse(folder: Path, ranges: Ranges) -> tuple[pl.DataFrame, Stays]:
    """Read every file, in order of name, and blank the impossible values."""
    schema = dict.fromkeys([*ranges, "SepsisLabel"], pl.Float32)

    def parse_batch(names: tuple[str, ...]) -> tuple[pl.DataFrame, list[int]]:
        bodies = []
        for name in names:
            with open(f"{folder}/{name}", "rb", buffering=0) as file:
                text = file.read()
            bodies.append(text[text.index(b"\n") + 1 :])
        # One call for many files is some twenty times faster than a call for each.
        frame = pl.read_csv(
            b"".join(bodies),
            has_header=False,
            separator="|",
            quote_char=None,
            null_values="NaN",
            schema=schema,
        )
        return frame, [body.count(b"\n") for body in bodies]

    with ThreadPoolExecutor(pl.thread_pool_size()) as pool:
        names = batched(sorted(os.listdir(folder)), FILES_PER_BATCH)
        frames, counts = zip(*pool.map(parse_batch, names), strict=True)
    table = pl.concat(frames, rechunk=True).with_columns(
        pl.when(pl.col(name).is_between(*limits)).then(name)
        for name, limits in ranges.items()
    )
    rows = np.concatenate(counts)
    labels = table["SepsisLabel"].to_numpy()
    labelled = np.add.reduceat(labels, np.cumsum(rows) - rows).astype(np.int64)
    stays = Stays(rows, labelled > 0, rows - labelled + LABEL_LEAD)
    return table.with_columns(hour=stays.hours.astype(np.int16)), stays


def features(table: pl.DataFrame) -> pl.DataFrame:
    """Compute the 48 features, with NaN for unknown.

    No expression groups by stay, which is slow. A NaN in a stay's first row stops the fill from
    the stay before, and the hour masks what a window would take from it.
    """
    hour, unknown = pl.col("hour"), pl.lit(np.nan, pl.Float32)
    inputs = [c for c in table.columns if c not in (*RARE, "SepsisLabel", "hour")]

    def last(name: str) -> pl.Expr:
        return pl.col(f"{name}_last")

    def carried(name: str) -> pl.Expr:
        value = pl.col(name)
        walled = pl.when(value.is_null() & (hour == 0)).then(unknown).otherwise(value)
        return walled.forward_fill().alias(f"{name}_last")

    def mean(name: str) -> pl.Expr:
        known = last(name).fill_nan(None)
        window = (pl.when(hour >= k).then(known.shift(k)) for k in range(WINDOW))
        return pl.mean_horizontal(window).fill_null(unknown).alias(f"{name}_mean6")

    def change(name: str) -> pl.Expr:
        within = pl.when(hour >= WINDOW).then(last(name).diff(WINDOW))
        return within.otherwise(unknown).alias(f"{name}_change6")

    def outside(name: str, low: float, high: float) -> pl.Expr:
        return last(name).is_not_nan() & ~last(name).is_between(low, high)

    sirs = pl.sum_horizontal(
        outside("HR", 0, 90),
        outside("Temp", 36, 38),
        outside("Resp", 0, 20),
        outside("WBC", 4, 12),
    )
    return (
        table.lazy()
        .select(hour, *map(carried, inputs))
        .with_columns(
            *map(mean, ROLLED),
            *map(change, ROLLED),
            sirs=sirs.cast(pl.Float32),
            shock_index=last("HR") / last("SBP"),
            pulse_pressure=last("SBP") - last("DBP"),
        )
        .drop("hour")
        .collect()
    )
