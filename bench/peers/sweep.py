"""Every threshold's figures with their intervals, in vectorised numpy.

Each count is a matrix of stays by thresholds, so one matrix product gives it in all resamples.
"""

import math

import numpy as np
from numpy.typing import NDArray

from peers.stays import Doubles, Ints, Singles, Stays

type Levels = NDArray[np.uint8]
# Each figure has three rows: its values, then their lower and upper limits.
type Figures = dict[str, Doubles]

WINDOW = SNOOZE = 12
RESAMPLES = 1000
FALSE_ALARM = -0.05
TARGETS = (60, 80, 90)


def sweep(stays: Stays, scores: Doubles, thresholds: Doubles) -> Figures:
    """Judge the scores at up to 255 ascending thresholds."""
    count = len(thresholds)
    # A row is high at the thresholds numbered below its level.
    levels = np.searchsorted(thresholds, scores, side="right").astype(np.uint8)
    is_case = stays.row_mask(stays.septic)
    cases, case_levels = stays.take(stays.septic), levels[is_case]
    others, other_levels = stays.take(~stays.septic), levels[~is_case]
    random = np.random.default_rng(1)
    by_case = poisson_weights(random, len(cases.rows))
    by_other = poisson_weights(random, len(others.rows))

    def total(weights: Singles, values: NDArray[np.generic]) -> Doubles:
        sums = weights @ values.reshape(len(values), -1).astype(np.float32, copy=False)
        return sums.astype(np.float64)

    gains = gain(cases)
    leads = lead_hours(cases, case_levels, count)
    case_alerts, snoozed_until = alerts(cases, case_levels, count)
    timely = (case_alerts > 0) & (
        snoozed_until - SNOOZE >= cases.onset[:, None] - WINDOW
    )
    before = np.where(others.hours > 0, np.roll(other_levels, 1), 0)
    continued = high_rows(others, np.minimum(other_levels, before), count)
    high = high_rows(others, other_levels, count)

    septic = total(by_case, cases.septic)
    days = total(by_other, others.rows) / 24
    false_alerts = total(by_other, alerts(others, other_levels, count)[0])
    false_high = total(by_other, high)
    earned = total(by_case, high_rows(cases, case_levels, count, gains))
    best = total(by_case, np.add.reduceat(np.maximum(gains, 0), cases.starts))
    draws = {
        "detection": total(by_case, leads > 0) / septic,
        "median_lead_h": weighted_medians(by_case, leads),
        "false_episodes_per_day": total(by_other, high - continued) / days,
        "timely_detection": total(by_case, timely) / septic,
        "false_alerts_per_day": false_alerts / days,
        "alerts_per_day": (false_alerts + total(by_case, case_alerts))
        / (days + total(by_case, cases.rows_before_onset) / 24),
        "time_in_alert": false_high / days / 24,
        "utility": (earned + FALSE_ALARM * false_high) / best,
    }
    for target in TARGETS:
        draws[f"burden_at_{target}"] = cost_at(
            target / 100, draws["timely_detection"], draws["false_alerts_per_day"]
        )
    return {name: with_interval(values) for name, values in draws.items()}


def with_interval(draws: Doubles) -> Doubles:
    return np.vstack([draws[0], np.percentile(draws[1:], [2.5, 97.5], axis=0)])


def poisson_weights(random: np.random.Generator, stays: int) -> Singles:
    """Row 0 is the stays as they are. A table look-up is far faster than Generator.poisson."""
    at_most = np.cumsum([math.exp(-1) / math.factorial(k) for k in range(16)])
    table = np.searchsorted(at_most, (np.arange(1 << 16) + 0.5) / (1 << 16))
    bits = random.integers(1 << 16, size=(RESAMPLES + 1, stays), dtype=np.uint16)
    weights = table.astype(np.float32)[bits]
    weights[0] = 1
    return weights


def high_rows(
    stays: Stays, levels: NDArray[np.integer], count: int, worth: Doubles | None = None
) -> Singles:
    """Count each stay's high rows, or add up their worth."""
    cells = np.repeat(np.arange(len(stays.rows)) * (count + 1), stays.rows) + levels
    at_level = np.bincount(cells, worth, len(stays.rows) * (count + 1))
    from_top = at_level.reshape(-1, count + 1)[:, :0:-1]
    return np.cumsum(from_top, axis=1, dtype=np.float32)[:, ::-1].copy()


def alerts(
    stays: Stays, levels: Levels, count: int
) -> tuple[NDArray[np.int16], NDArray[np.int16]]:
    """Count alerts before onset, and find the hour at which the last one's snooze ends.

    The snooze makes this a loop over hours. With the longest stays first, an hour is one slice.
    """
    order = np.argsort(-stays.rows_before_onset)
    starts, rows = stays.starts[order], stays.rows_before_onset[order]
    fired = np.zeros((len(order), count), np.int16)
    until = np.zeros_like(fired)
    numbers = np.arange(count, dtype=np.uint8)
    for hour, n in enumerate(np.searchsorted(-rows, -np.arange(rows[0]))):
        fires = levels[starts[:n] + hour, None] > numbers
        fires &= until[:n] <= hour
        step = fires.astype(np.int16)
        fired[:n] += step
        step *= hour + SNOOZE
        np.maximum(until[:n], step, out=until[:n])
    back = np.argsort(order)
    return fired[back], until[back]


def lead_hours(cases: Stays, levels: Levels, count: int) -> Ints:
    """Onset less the first high row, or 0 where that is not before onset."""
    floor = np.repeat(np.arange(len(cases.rows)) * (count + 1), cases.rows)
    highest_yet = np.maximum.accumulate(floor + levels) - floor
    rows = cases.rows[:, None]
    first = rows - high_rows(cases, highest_yet, count).astype(np.int64)
    return np.where(first < rows, np.maximum(cases.onset[:, None] - first, 0), 0)


def gain(cases: Stays) -> Doubles:
    """What each high row earns over a silent one in the challenge's utility."""
    since = cases.hours - np.repeat(cases.onset, cases.rows)
    early = np.maximum(FALSE_ALARM, (since + 12) / 6)
    return np.select([since <= -6, since <= 3], [early, (since + 15) / 9], 0.0)


def weighted_medians(weights: Singles, leads: Ints) -> Doubles:
    """Try only the leads within six standard errors of the plain median."""
    n, totals = len(leads), weights.sum(axis=1, keepdims=True)
    reach = int(3 * math.sqrt(n)) + 1
    middle = np.sort(leads, axis=0)[max(0, n // 2 - reach) : n // 2 + reach]
    medians = np.empty((len(weights), leads.shape[1]))
    for k, (column, near) in enumerate(zip(leads.T, middle.T, strict=True)):
        tried = np.unique(near)
        doubled = 2 * (weights @ (column[:, None] <= tried[:-1]).astype(np.float32))
        lower, upper = (doubled < totals).sum(axis=1), (doubled <= totals).sum(axis=1)
        medians[:, k] = (tried[lower] + tried[upper]) / 2
    return medians


def cost_at(target: float, caught: Doubles, cost: Doubles) -> Doubles:
    """Interpolate in the first pair of points, from strict to loose, that brackets the target."""
    caught, cost = (np.pad(a[:, ::-1], ((0, 0), (1, 0))) for a in (caught, cost))
    each, after = np.arange(len(caught)), np.argmax(caught >= target, axis=1)
    x0, x1 = caught[each, after - 1], caught[each, after]
    y0, y1 = cost[each, after - 1], cost[each, after]
    costs: Doubles = y0 + (y1 - y0) * (target - x0) / (x1 - x0)
    return costs[:, None]
