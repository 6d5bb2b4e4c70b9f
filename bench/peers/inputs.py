"""The inputs that `kernels prepare` writes for both sides. Matrices are stored by column."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from peers.settings import TreeSettings
from peers.stays import Bools, Singles, Stays


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_stays(work: Path) -> Stays:
    stays = read_json(work / "stays.json")
    return Stays(
        *(np.array([s[key] for s in stays]) for key in ("Rows", "Septic", "Onset"))
    )


def read_matrix(path: Path, by_row: bool = False) -> Singles:
    """Return rows by features. A library that is faster on rows gets them for free."""
    width = len(read_json(path.with_suffix(".names")))
    if not by_row:
        return np.fromfile(path, np.float32).reshape(width, -1).T
    # A column at a time, so that the peak of memory is one copy.
    height = path.stat().st_size // (4 * width)
    matrix = np.empty((height, width), np.float32)
    with path.open("rb") as file:
        for j in range(width):
            matrix[:, j] = np.fromfile(file, np.float32, height)
    return matrix


@dataclass(frozen=True)
class Problem:
    """Rows to learn from, and other patients' rows to judge on."""

    folder: Path

    def train(self, by_row: bool = False) -> Singles:
        return read_matrix(self.folder / "train.f32", by_row)

    def test(self) -> Singles:
        return read_matrix(self.folder / "test.f32", by_row=True)

    def labels(self) -> Bools:
        return np.fromfile(self.folder / "labels.bool", np.bool_)

    def test_labels(self) -> Bools:
        return np.fromfile(self.folder / "test-labels.bool", np.bool_)

    def weights(self) -> Singles:
        return np.fromfile(self.folder / "weights.f32", np.float32)

    def forests(self) -> list[Bools]:
        """The rows that each forest trains on."""
        folds = np.fromfile(self.folder / "folds.u8", np.uint8)
        return [
            folds != k for k in range(read_json(self.folder / "recipe.json")["Forests"])
        ]

    def settings(self) -> TreeSettings:
        settings: TreeSettings = read_json(self.folder / "recipe.json")["Params"]
        return settings
