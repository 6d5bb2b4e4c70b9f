"""Stays packed end to end, as both sides lay them out."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

type Bools = NDArray[np.bool_]
type Ints = NDArray[np.int64]
type Singles = NDArray[np.float32]
type Doubles = NDArray[np.float64]

LABEL_LEAD = 6


@dataclass(frozen=True)
class Stays:
    rows: Ints
    septic: Bools
    onset: Ints

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum(self.rows) - self.rows

    @cached_property
    def hours(self) -> Ints:
        """Each row's number within its stay."""
        return np.arange(self.rows.sum()) - np.repeat(self.starts, self.rows)

    @cached_property
    def labels(self) -> Bools:
        first = np.where(self.septic, self.onset - LABEL_LEAD, self.rows)
        return self.hours >= np.repeat(first, self.rows)

    @cached_property
    def rows_before_onset(self) -> Ints:
        return np.where(self.septic, np.minimum(self.rows, self.onset), self.rows)

    def row_mask(self, chosen: Bools) -> Bools:
        return np.repeat(chosen, self.rows)

    def take(self, chosen: Bools) -> "Stays":
        return Stays(self.rows[chosen], self.septic[chosen], self.onset[chosen])
