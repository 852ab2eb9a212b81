"""The Correlograph's threshold."""

import math
from collections.abc import Iterator
from typing import Literal

import numpy as np

from ...core import Array, FixedThreshold, Plugin, Query, Threshold, hookimpl


class Willshaw(FixedThreshold):
    """On where the field reaches u, which is the number of active inputs unless it is given."""

    #: A constant, or "log2" for log₂ of the number of inputs.
    u: float | Literal["log2"] | None = None

    def level(self, query: Query) -> Array | float:
        u = math.log2(query.cues.size) if self.u == "log2" else self.u
        # Fields are counts, so half a step below u makes "above" mean "at least", with no ties.
        return np.ceil(query.cues.sums if u is None else u) - 0.5


@hookimpl
def ecphore_thresholds() -> Iterator[Plugin[Threshold]]:
    yield Plugin("willshaw", Willshaw)
