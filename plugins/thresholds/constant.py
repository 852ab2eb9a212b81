"""A threshold that the user chooses."""

from collections.abc import Iterator

from ...core import FixedThreshold, Plugin, Query, Threshold, hookimpl


class Constant(FixedThreshold):
    """θ = value, in the units of the learner's raw fields."""

    value: float = 0.0

    def level(self, query: Query) -> float:
        return self.value


@hookimpl
def ecphore_thresholds() -> Iterator[Plugin[Threshold]]:
    yield Plugin("constant", Constant)
