"""Gu's second threshold (section 3.3.2), which needs the true answer."""

from collections.abc import Iterator
from typing import Annotated

import numpy as np
from msgspec import Meta

from ...core import Array, InputError, Plugin, Query, Threshold, hookimpl


class Bisection(Threshold):
    """An oracle: halve the fields' range in search of the θ with the least error to `reference`.

    It keeps the half that holds the better cut. The error is not unimodal in θ, so a half is
    judged by its best cut and not by its middle; the search then cannot miss the least error.
    """

    #: Stop at the first θ with at most this share of wrong bits. 0 finds the best of all.
    tolerance: Annotated[float, Meta(ge=0, le=1)] = 0.1

    oracle = True

    def cut(self, fields: Array, query: Query) -> Array:
        if query.reference is None:
            raise InputError("Bisection needs the true patterns as reference.")
        truths = query.reference.values > 0.5
        return np.array([[self.search(*each)] for each in zip(fields, truths, strict=True)])

    def search(self, field: Array, truth: Array) -> float:
        """One cue's threshold."""
        levels, rank = np.unique(field.astype(np.float64), return_inverse=True)
        cuts = np.concatenate([levels[:1] - 1, (levels[:-1] + levels[1:]) / 2, levels[-1:] + 1])
        # Raising the cut past a level loses its true ones and clears its false ones.
        changes = np.bincount(rank, np.where(truth, 1, -1))
        errors = np.cumsum(np.concatenate([[np.count_nonzero(~truth)], changes]))
        best, low, high = cuts[errors.argmin()], cuts[0], cuts[-1]
        for _ in range(64):
            middle = (low + high) / 2
            place = np.searchsorted(levels, middle)
            if errors[place] <= self.tolerance * len(field):
                return cuts[place]
            low, high = (low, middle) if best < middle else (middle, high)
        return best


@hookimpl
def ecphore_thresholds() -> Iterator[Plugin[Threshold]]:
    yield Plugin("bisection", Bisection)
