"""The coarse search: every pose of a cue against many patterns, by popcount.

A pattern's code has a bit for each 4 × 4 cell, set where the cell is whiter than its surroundings.
A cue, turned and scaled, marks cells as ridge, flank or neither. A pose's vote is the code's bits
under ridges less those under flanks, over the root of the number of marked cells.
"""

from typing import NamedTuple

import numpy as np

from ...core import Patterns, parallel
from ...core.kernels.jit import kernel, popcount
from .canvas import CENTRE, SIDE, blur, sample

CELL = 4
_CELLS = SIDE // CELL
_WORDS = _CELLS * _CELLS // 64
# Codes lie word-major in blocks, so that a vector holds the same word of eight patterns.
_BLOCK = 64
_POSE_BITS = 24
_LOW_HALF = np.uint64(0xFFFFFFFF)


class Sweep(NamedTuple):
    """The poses to try: each turn and zoom, with each shift of a lattice."""

    #: (n, 2): zoom times the cosine and the sine of the angle.
    turns: np.ndarray
    #: (m, 2): pixels down and to the right, along the stored pattern's axes.
    shifts: np.ndarray

    def poses(self, numbers: np.ndarray) -> np.ndarray:
        """The numbered poses, in the form that `canvas.sample` takes."""
        turn, shift = np.divmod(numbers, len(self.shifts))
        (cos, sin), (down, right) = self.turns[turn].T, self.shifts[shift].T
        return np.c_[cos, sin, cos * down - sin * right, sin * down + cos * right]


def sweep(reach: float, degrees: float, zoom: float, step: int) -> Sweep:
    """Poses `step` pixels apart, that reach as far as the three limits."""
    # A vessel halfway to the corner moves by about this much from one turn or zoom to the next.
    spacing = step / (0.36 * SIDE)
    angles, zooms = (_cover(limit, spacing) for limit in (np.radians(degrees), zoom))
    turns = np.outer(1 + zooms, np.exp(1j * angles)).ravel()
    # A shift may be meant along the axes of either picture, which differ by the turn.
    turn = min(np.radians(degrees), np.pi / 4)
    most = reach * (np.cos(turn) + np.sin(turn))
    axis = step * np.arange(-(count := round(most / step)), count + 1)
    shifts = np.stack(np.meshgrid(axis, axis, indexing="ij"), -1).reshape(-1, 2)
    shifts = shifts[np.hypot(*shifts.T) <= 2**0.5 * reach * (1 + zoom) + step / 2]
    return Sweep(np.c_[turns.real, turns.imag].round(6), shifts)


def _cover(limit: float, spacing: float) -> np.ndarray:
    """The fewest values, zero among them, that come within about half a spacing of ±limit."""
    count = int(np.ceil(limit / spacing - 0.6))
    return np.arange(-count, count + 1) * limit / (count + 0.5)


def _relief(canvas: np.ndarray) -> np.ndarray:
    """How much whiter each pixel's cell is than its surroundings."""
    near = blur(blur(canvas, 2, 1), 1, 2)
    return near - blur(near, 2, 4)


def encode(canvases: np.ndarray) -> np.ndarray:
    """The codes (count, words) of canvases."""
    cells = np.array([_relief(canvas)[2::CELL, 2::CELL] > 0.01 for canvas in canvases])
    return Patterns.from_bits(cells).data


def _levels(relief: np.ndarray) -> tuple[float, float]:
    """Cuts that leave as many flanks as ridges, so that a code gains nothing by many bits."""
    ordered = np.sort(relief, axis=None)
    marked = min(int((relief > 0.015).sum()), int((relief < 0).sum()), SIDE**2 * 3 // 10)
    return ordered[marked], ordered[-1 - marked]


def search(cue: np.ndarray, codes: np.ndarray, poses: Sweep) -> tuple[np.ndarray, np.ndarray]:
    """Each code's best vote for a cue's canvas, and the number of the pose that won it."""
    relief = _relief(cue)
    flank, ridge = _levels(relief)
    blocks = np.zeros((-(-len(codes) // _BLOCK) * _BLOCK, _WORDS), np.uint64)
    blocks[: len(codes)] = codes
    blocks = np.ascontiguousarray(blocks.reshape(-1, _BLOCK, _WORDS).transpose(0, 2, 1))
    best = np.zeros((len(poses.turns), len(blocks), _BLOCK), np.int64)
    work = best.size * len(poses.shifts) * _WORDS / 4
    parallel(_vote, len(best), work, relief, flank, ridge, *poses, blocks, best)
    winners = best.max(0).ravel()[: len(codes)]
    bits = np.bitwise_count(codes).sum(1, dtype=np.int64)
    spread = np.sqrt(1 + bits * (1 - bits / _CELLS**2))
    return (winners >> _POSE_BITS) / spread, winners & (2**_POSE_BITS - 1)


@kernel
def _vote(
    start: int,
    stop: int,
    relief: np.ndarray,
    flank: float,
    ridge: float,
    turns: np.ndarray,
    shifts: np.ndarray,
    blocks: np.ndarray,
    best: np.ndarray,
) -> None:
    for turn in range(start, stop):
        ridges, marks = _templates(relief, flank, ridge, turns[turn], shifts)
        counts = np.zeros((len(shifts), 2), np.int64)
        for shift in range(len(shifts)):
            marked = 0
            for word in range(_WORDS):
                counts[shift, 0] += popcount(ridges[shift, word])
                marked += popcount(marks[shift, word])
            counts[shift, 1] = int(4096 / np.sqrt(marked + 16)) << _POSE_BITS
        for block in range(len(blocks)):
            codes, top = blocks[block].ravel(), best[turn, block]
            for shift in range(len(shifts)):
                on, weight, number = counts[shift, 0], counts[shift, 1], turn * len(shifts) + shift
                ridge_words, mark_words = ridges[shift], marks[shift]
                for j in range(_BLOCK):
                    wrong = 0
                    for w in range(_WORDS):
                        wrong += popcount((codes[w * _BLOCK + j] ^ ridge_words[w]) & mark_words[w])
                    top[j] = max(top[j], (on - wrong) * weight + number)


@kernel
def _templates(
    relief: np.ndarray, flank: float, ridge: float, turn: np.ndarray, shifts: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """For each shift, the cue's ridge cells and all its marked cells, laid out like codes."""
    # Shifts that differ by whole cells are windows onto one wider picture, a word to a row.
    margin = _CELLS // 2
    rows = np.zeros((CELL, CELL, 2, 2 * _CELLS), np.uint64)
    drawn = np.zeros((CELL, CELL), np.bool_)
    pose = np.array([turn[0], turn[1], 0.0, 0.0])
    windows = np.empty((2, len(shifts), _WORDS), np.uint64)
    for shift in range(len(shifts)):
        top, down = divmod(shifts[shift, 0] + CELL * margin, CELL)
        left, right = divmod(shifts[shift, 1] + CELL * margin, CELL)
        wide = rows[down, right]
        if not drawn[down, right]:
            drawn[down, right] = True
            for y in range(2 * _CELLS):
                for x in range(2 * _CELLS):
                    value = sample(
                        relief,
                        pose,
                        CELL * (y - margin) + 2 + down - CENTRE,
                        CELL * (x - margin) + 2 + right - CENTRE,
                    )
                    wide[0, y] |= np.uint64(value > ridge) << np.uint64(x)
                    wide[1, y] |= np.uint64((value > ridge) | (value < flank)) << np.uint64(x)
        for plane in range(2):
            for w in range(_WORDS):
                upper = wide[plane, top + 2 * w] >> np.uint64(left)
                lower = wide[plane, top + 2 * w + 1] >> np.uint64(left)
                windows[plane, shift, w] = upper & _LOW_HALF | lower << np.uint64(32)
    return windows[0], windows[1]
