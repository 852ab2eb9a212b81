"""Measures of restoration and identification, and the baseline that every report shows.

The measures of restoration compare two batches (count, *shape) and give a value per pattern.
`span` is black and white; it defaults to what the true patterns show.
"""

from typing import NamedTuple

import numpy as np

from ..errors import InputError
from ..intake import numbers
from ..matrix import spans
from ..patterns import Array
from .noise import value_range

Span = tuple[float, float] | None


def _shares(answers: Array, truth: Array, span: Span) -> tuple[Array, Array]:
    """Both batches as rows of values from 0 to 1."""
    answers, truth = numbers(answers, "Answer"), numbers(truth, "Pattern")
    if answers.shape != truth.shape:
        raise InputError(f"The answers have shape {answers.shape}, but the truth {truth.shape}.")
    low, high = span or value_range(truth)
    count = len(truth) if truth.ndim > 1 else 1
    a, b = (
        (x.reshape(count, -1).astype(np.float64) - low) / (high - low) for x in (answers, truth)
    )
    return a.clip(0, 1), b.clip(0, 1)


def bit_error(answers: Array, truth: Array, span: Span = None) -> Array:
    """The share of wrong bits. For graded patterns: the mean error as a share of the range."""
    a, b = _shares(answers, truth, span)
    return abs(a - b).mean(1)


def dice(answers: Array, truth: Array, span: Span = None) -> Array:
    """2|A ∩ B| / (|A| + |B|) of the whites, with the minimum as the intersection of greys.

    A blank answer to a sparse pattern has a low bit error, but a Dice of 0.
    """
    a, b = _shares(answers, truth, span)
    total = (a + b).sum(1)
    return np.divide(2 * np.minimum(a, b).sum(1), total, np.ones(len(a)), where=total != 0)


def exact(answers: Array, truth: Array, span: Span = None) -> Array:
    """Whether each answer is the true pattern, to a millionth of the range."""
    _shares(answers, truth, span)
    low, high = span or value_range(np.asarray(truth))
    gaps = abs(np.subtract(answers, truth, dtype=np.float64))
    return gaps.reshape(len(gaps) if gaps.ndim > 1 else 1, -1).max(1) <= 1e-6 * (high - low)


def distances(cues: Array, stored: Array) -> Array:
    """Squared Euclidean distances (cues, stored): for bits, the Hamming distances."""
    x, y = cues.reshape(len(cues), -1), stored.reshape(len(stored), -1)
    squares = np.empty((len(x), len(y)))
    step = max(1, 2**23 // x.shape[1])
    for columns in spans(len(y), step):
        b = y[columns].astype(np.float64)
        for rows in spans(len(x), step):
            a = x[rows].astype(np.float64)
            squares[rows, columns] = np.vecdot(a, a)[:, None] + np.vecdot(b, b) - 2 * a @ b.T
    return squares


def nearest_neighbour(cues: Array, stored: Array) -> Array:
    """The index of the stored pattern that is nearest to each cue; the first wins a tie."""
    return distances(cues, stored).argmin(1)


class Roc(NamedTuple):
    """The shares of pairs that are accepted as a cut on the score falls, from none to all."""

    false_accepts: Array
    true_accepts: Array


def roc(genuine: Array, impostor: Array) -> Roc:
    """The ROC curve, from the scores of true and of false pairs. Higher means more alike."""
    true, false = (np.sort(np.ravel(scores).astype(np.float64)) for scores in (genuine, impostor))
    if not len(true) or not len(false):
        raise InputError(
            f"A ROC curve needs true and false pairs, and got {len(true)} and {len(false)}."
        )
    cuts = np.unique(np.concatenate([true, false]))[::-1]
    return Roc(*(np.append(0, 1 - x.searchsorted(cuts) / len(x)) for x in (false, true)))


def equal_error_rate(genuine: Array, impostor: Array) -> float:
    """Where the ROC curve has as many false accepts as false rejects, between its points."""
    false, true = roc(genuine, impostor)
    return float(np.interp(1, false + true, false))


def rank_one(scores: Array, truth: Array) -> float:
    """The share of rows of `scores` (cues, people) in which column `truth` beats every other."""
    scores = np.asarray(scores)
    own = scores[np.arange(len(scores)), truth]
    return float(np.mean((scores >= own[:, None]).sum(1) == 1))
