"""The Lernmatrix's threshold."""

from collections.abc import Iterator

import numpy as np

from ...core import Array, Plugin, Query, Threshold, hookimpl


class Winner(Threshold):
    """Only the highest field stays on, or all that share the first place."""

    def cut(self, fields: Array, query: Query) -> Array:
        return np.nextafter(fields.max(1, keepdims=True).astype(np.float64), -np.inf)


@hookimpl
def ecphore_thresholds() -> Iterator[Plugin[Threshold]]:
    yield Plugin("winner", Winner)
