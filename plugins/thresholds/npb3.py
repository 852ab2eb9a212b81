"""Gu's first threshold (section 3.3.1)."""

from collections.abc import Iterator
from typing import Literal

from ...core import Array, FixedThreshold, Plugin, Query, Threshold, hookimpl


class Npb3(FixedThreshold):
    """θ = N·p·b³ with b = (whites − blacks)/N: the mean crosstalk of Hebb's rule."""

    #: Whose whites and blacks are counted.
    source: Literal["cue", "learned"] = "cue"

    def level(self, query: Query) -> Array | float:
        layout, cues = query.network.layout, query.cues
        counted = cues.size if cues.known is None else cues.known.sums
        b = 2 * (layout.activity if self.source == "learned" else cues.sums / counted) - 1
        return layout.inputs.size * layout.count * b**3


@hookimpl
def ecphore_thresholds() -> Iterator[Plugin[Threshold]]:
    yield Plugin("npb3", Npb3)
