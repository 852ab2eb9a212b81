"""Hopfield's own threshold."""

from collections.abc import Iterator

from ...core import FixedThreshold, Plugin, Query, Threshold, hookimpl


class Zero(FixedThreshold):
    """θ = 0, which suits patterns with as many bits on as off."""

    def level(self, query: Query) -> float:
        return 0.0


@hookimpl
def ecphore_thresholds() -> Iterator[Plugin[Threshold]]:
    yield Plugin("zero", Zero)
