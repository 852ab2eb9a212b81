"""Bisection's aim, without the answer."""

from collections.abc import Iterator

import numpy as np

from ...core import Array, Plugin, Query, Threshold, hookimpl
from .ranks import keep_highest


class Activity(Threshold):
    """The k highest fields stay on, where k is the mean number of ones in a learned pattern."""

    def cut(self, fields: Array, query: Query) -> Array:
        ones = query.network.layout.activity * fields.shape[1]
        return keep_highest(fields, np.full(len(fields), ones))


@hookimpl
def ecphore_thresholds() -> Iterator[Plugin[Threshold]]:
    yield Plugin("activity", Activity)
