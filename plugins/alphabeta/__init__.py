"""The Alpha-Beta memories of Sánchez Garfias's thesis, and their bidirectional form."""

from collections.abc import Iterator

from ...core import Learner, Plugin, hookimpl
from .bam import AlphaBetaBam
from .memory import AlphaBeta

ECPHORE_API = 1


@hookimpl
def ecphore_learners() -> Iterator[Plugin[Learner]]:
    yield Plugin("alpha-beta", AlphaBeta)
    yield Plugin("alpha-beta-bam", AlphaBetaBam)
