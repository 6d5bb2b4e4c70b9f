"""The figures that pool rows, without intervals."""

import numpy as np

from peers.stays import Bools, Doubles, Stays


def auroc(labels: Bools, scores: Doubles) -> float:
    return ordered_pairs(labels, scores) / float(labels.sum() * (~labels).sum())


def ordered_pairs(labels: Bools, scores: Doubles) -> float:
    """Count the pairs in which the labelled row scores higher, and a tie as half."""
    negatives, positives = np.sort(scores[~labels]), scores[labels]
    below = np.searchsorted(negatives, positives, side="left")
    at_most = np.searchsorted(negatives, positives, side="right")
    return float(below.sum() + at_most.sum()) / 2


def hourly_figures(stays: Stays, scores: Doubles) -> dict[str, float]:
    labels, hours = stays.labels, stays.hours
    positives, negatives = np.sort(scores[labels]), np.sort(scores[~labels])
    true = len(positives) - np.searchsorted(positives, positives)
    false = len(negatives) - np.searchsorted(negatives, positives)

    # Probabilities raised by twice their hour rank by hour first, so one sort serves all hours.
    at_hour = [
        np.bincount(hours[rows], minlength=stays.rows.max())
        for rows in (labels, ~labels)
    ]
    across_hours = at_hour[0] @ (np.cumsum(at_hour[1]) - at_hour[1])
    same_hour = ordered_pairs(labels, scores + 2 * hours) - across_hours

    high = scores >= 0.5
    return {
        "auroc": auroc(labels, scores),
        "auroc_same_hour": float(same_hour / (at_hour[0] @ at_hour[1])),
        "auprc": float(np.mean(true / (true + false))),
        "precision": float(labels[high].mean()),
        "recall": float(high[labels].mean()),
    }
