"""A threshold that the fields themselves suggest."""

from collections.abc import Iterator

import numpy as np

from ...core import Array, Plugin, Query, Threshold, hookimpl


class Midpoint(Threshold):
    """Halfway between the two levels of the field, which two-means clustering finds."""

    def cut(self, fields: Array, query: Query) -> Array:
        size = fields.shape[1]
        if size == 1:
            return np.zeros((1, 1))
        # In one dimension the best two clusters are a split of the sorted values.
        rising = np.sort(fields, axis=1).astype(np.float64, copy=False)
        sums, below = np.cumsum(rising, axis=1), np.arange(1, size)
        low, high = sums[:, :-1] / below, (sums[:, -1:] - sums[:, :-1]) / (size - below)
        split = (below * (size - below) * (high - low) ** 2).argmax(1)[:, None]
        middle = (np.take_along_axis(low, split, 1) + np.take_along_axis(high, split, 1)) / 2
        return np.where(rising[:, :1] == rising[:, -1:], 0, middle)  # one level: go by its sign


@hookimpl
def ecphore_thresholds() -> Iterator[Plugin[Threshold]]:
    yield Plugin("midpoint", Midpoint)
