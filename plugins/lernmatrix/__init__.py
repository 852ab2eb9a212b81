"""Memories that sum: the Lernmatrix, its correlation kin, and its Alpha-Beta extensions."""

from collections.abc import Iterator

from ...core import Learner, Matcher, Plugin, Recaller, hookimpl
from .bam import Bam
from .extended import ExtendedLernmatrix, FuzzyAlphaBeta, LeastDistance, WinningRow
from .linear import Linear
from .sdm import Reread, SparseDistributed
from .steinbuch import Lernmatrix
from .willshaw import Correlograph

ECPHORE_API = 1


@hookimpl
def ecphore_learners() -> Iterator[Plugin[Learner]]:
    yield Plugin("lernmatrix", Lernmatrix)
    yield Plugin("willshaw", Correlograph)
    yield Plugin("linear", Linear)
    yield Plugin("bam", Bam)
    yield Plugin("sdm", SparseDistributed)
    yield Plugin("extended-lernmatrix", ExtendedLernmatrix)
    yield Plugin("fuzzy-alpha-beta", FuzzyAlphaBeta)


@hookimpl
def ecphore_recallers() -> Iterator[Plugin[Recaller]]:
    yield Plugin("reread", Reread)
    yield Plugin("winning-row", WinningRow)


@hookimpl
def ecphore_matchers() -> Iterator[Plugin[Matcher]]:
    yield Plugin("distance", LeastDistance)
