"""The Hopfield family: recurrent networks of ±1 neurons, and the modern network."""

from collections.abc import Iterator

from ...core import Learner, Plugin, Preset, Recaller, hookimpl
from .covariance import Covariance
from .dense import Attention, Dense
from .dynamics import Async, Graded, Stochastic, Sync
from .hebb import Hebb
from .perceptron import Perceptron
from .projection import Projection
from .storkey import Storkey

ECPHORE_API = 1


@hookimpl
def ecphore_learners() -> Iterator[Plugin[Learner]]:
    yield Plugin("hebb", Hebb)
    yield Plugin("covariance", Covariance)
    yield Plugin("storkey", Storkey)
    yield Plugin("projection", Projection)
    yield Plugin("perceptron", Perceptron)
    yield Plugin("dense", Dense)


@hookimpl
def ecphore_recallers() -> Iterator[Plugin[Recaller]]:
    yield Plugin("sync", Sync)
    yield Plugin("async", Async)
    yield Plugin("stochastic", Stochastic)
    yield Plugin("graded", Graded)
    yield Plugin("attention", Attention)


@hookimpl
def ecphore_presets() -> Iterator[Preset]:
    yield Preset("default", "What a memory is when nothing else is said.", {"learner": "dense"})
