"""Stored pictures, indexed for a search that narrows from all of them to a few."""

from typing import NamedTuple

import numpy as np

from ...core import Patterns, parallel_map, spans
from . import coarse, fine
from .canvas import AT_REST, SIDE, canvases

# How many patterns pass the first sweep, and how many the second.
_SHORTLIST = 256
_FINALISTS = 8


class Ranking(NamedTuple):
    """Stored patterns, best first, and the cue's pose over the first."""

    indices: np.ndarray
    scores: np.ndarray
    pose: np.ndarray


class Gallery:
    """Patterns with their coarse codes, and the poses to try: see `Aligned` for the limits."""

    def __init__(self, patterns: Patterns, shift: float, rotation: float, scale: float) -> None:
        self._patterns = patterns
        shares = list(spans(len(patterns), 64))
        codes = parallel_map(lambda rows: coarse.encode(canvases(patterns[rows])), shares)
        self._codes = np.concatenate(list(codes))
        self._wide = coarse.sweep(shift * SIDE, rotation, scale, coarse.CELL)
        self._close = coarse.sweep(shift * SIDE, rotation, scale, coarse.CELL // 2)
        self._free = np.array([shift, shift, scale, rotation]) > 0

    def rank(self, cue: np.ndarray, known: np.ndarray, top: int) -> Ranking:
        """The `top` patterns for a cue's canvas, of which the `known` part counts."""
        rows = np.arange(len(self._codes))
        if len(rows) > (kept := max(_SHORTLIST, 2 * top)):
            rows = _best(coarse.search(cue, self._codes, self._wide)[0], kept)
        votes, numbers = coarse.search(cue, self._codes[rows], self._close)
        finalists = _best(votes, top - 1 + _FINALISTS)
        rows, starts = rows[finalists], self._close.poses(numbers[finalists])
        detail = fine.detail(cue)

        def settle(k: int) -> tuple[float, np.ndarray]:
            stored = canvases(self._patterns[rows[k : k + 1]])[0]
            pose = fine.refine(detail, stored, starts[k], self._free)
            score = fine.likeness(detail, known, fine.detail(stored), pose)
            return (score, pose) if score > 0 else (0.0, AT_REST)

        scores, poses = zip(*parallel_map(settle, range(len(rows))), strict=True)
        order = np.lexsort((rows, np.negative(scores)))[:top]
        return Ranking(rows[order], np.array(scores)[order], poses[order[0]])


def _best(votes: np.ndarray, count: int) -> np.ndarray:
    return np.argsort(-votes, kind="stable")[:count]
