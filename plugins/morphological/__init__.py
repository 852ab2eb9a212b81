"""Memories of differences yᵢ − xⱼ, joined by their maximum, minimum or median."""

from collections.abc import Iterator

from ...core import Learner, Plugin, hookimpl
from .median import Median
from .memory import Morphological

ECPHORE_API = 1


@hookimpl
def ecphore_learners() -> Iterator[Plugin[Learner]]:
    yield Plugin("morphological", Morphological)
    yield Plugin("median", Median)
