"""How alike patterns are: a correlation that favours neither bright, dark nor sparse ones.

It is Pearson's, after both patterns have been given two more components: the lowest and the
highest stored value. In long patterns these two hardly count. They keep the correlation defined
for flat patterns, and let it reach 1 only for an exact copy.
"""

import numpy as np

from .matrix import spans
from .patterns import Array, Patterns
from .resources import budget, parallel


def anchors(stored: Patterns) -> tuple[float, float]:
    """The two extra components."""

    def extremes() -> tuple[float, float]:
        low, high = float(stored.data.min()), float(stored.data.max())
        return (low, high) if low < high else (low - 1, high + 1)

    return (0.0, 1.0) if stored.binary else stored.cached("anchors", extremes)


def correlate(cues: Patterns, stored: Patterns) -> Array:
    """The correlations (cues, stored), each over the components that the cue knows."""
    if cues.binary and stored.binary:
        from .kernels.bits import shared_ones

        size = cues.size + 2.0 if cues.known is None else cues.known.sums[:, None] + 2.0
        theirs = (stored.sums if cues.known is None else shared_ones(cues.known, stored)) + 1.0
        mine = cues.sums[:, None] + 1.0
        return _pearson(size, mine, theirs, mine, theirs, shared_ones(cues, stored) + 1.0)
    known, size, x = _graded(cues, stored)
    mine, my_squares = x.sum(1, keepdims=True), np.vecdot(x, x)[:, None] + 2
    parts = []
    for span in spans(len(stored), max(1, 2**21 // stored.size)):
        y = _centred(stored[span], stored)
        if cues.known is None:
            theirs, squares = y.sum(1), np.vecdot(y, y)
        else:
            theirs, squares = known @ y.T, known @ (y * y).T
        parts.append(_pearson(size[:, None], mine, theirs, my_squares, squares + 2, x @ y.T + 2))
    return np.hstack(parts)


def correlate_pairs(cues: Patterns, stored: Patterns, indices: Array) -> Array:
    """The correlation of each cue with one stored pattern."""
    if not (cues.binary or stored.binary) and cues.known is None:
        from .kernels.graded import moments

        (low, high), n = anchors(stored), cues.size
        (x, y), sums = np.split(moments(cues, stored, indices, np.zeros(1, int)), [2])
        x, y = ((2 * mean - low - high) / (high - low) for mean in (x, y))
        xx, yy, xy = sums * (2 / (high - low)) ** 2 + n * np.array([x * x, y * y, x * y]) + 2
        return _pearson(n + 2.0, n * x, n * y, xx, yy, xy)
    others = stored[indices]
    if cues.binary and stored.binary and cues.known is None:
        mine, theirs = cues.sums + 1.0, stored.sums[indices] + 1.0
        shared = np.bitwise_count(cues.data & others.data).sum(1, dtype=np.int32) + 1.0
        return _pearson(cues.size + 2.0, mine, theirs, mine, theirs, shared)
    known, size, x = _graded(cues, stored)
    y = _centred(others, stored) * known
    squares = np.vecdot(x, x) + 2, np.vecdot(y, y) + 2
    return _pearson(size, x.sum(1), y.sum(1), *squares, np.vecdot(x, y) + 2)


def _centred(patterns: Patterns, stored: Patterns) -> Array:
    """Values on a scale that puts the anchors at ±1, where they cancel in sums."""
    low, high = anchors(stored)
    values = np.subtract(patterns.values, (low + high) / 2, dtype=np.float64)
    values *= 2 / (high - low)
    return values


def _graded(cues: Patterns, stored: Patterns) -> tuple[Array, Array, Array]:
    """The cues' mask, their lengths with the anchors, and their centred values."""
    known = np.ones((1, cues.size)) if cues.known is None else cues.known.values.astype(np.float64)
    x = _centred(cues, stored)
    return known, known.sum(1) + 2, x if cues.known is None else x * known


def _pearson(n: Array | float, x: Array, y: Array, xx: Array, yy: Array, xy: Array) -> Array:
    return (n * xy - x * y) / np.sqrt((n * xx - x * x) * (n * yy - y * y))


def nearest(cues: Patterns, stored: Patterns, top: int = 1) -> tuple[Array, Array]:
    """Indices and correlations (cues, top) of the best stored patterns; the older wins a tie."""
    if cues.binary and stored.binary and cues.known is None and top <= 64:
        from .kernels.bits import most_correlated

        return most_correlated(cues, stored, top)
    indices, scores = np.empty((len(cues), top), np.intp), np.empty((len(cues), top))
    for span in spans(len(cues), max(1, budget() // (64 * len(stored)))):
        indices[span], scores[span] = best(_contenders(cues[span], stored, top), top)
    if not stored.binary and cues.known is None:
        # Rounding can rank a near copy above an exact one.
        near = np.flatnonzero(scores[:, 0] > 1 - 1e-9)
        rows = cues[near].values
        inexact = (stored.data[indices[near, 0]] != rows).any(1)
        for cue, row in zip(near[inexact], rows[inexact], strict=True):
            for copy in np.flatnonzero((stored.data == row).all(1))[:1]:
                indices[cue] = [copy, *indices[cue][indices[cue] != copy]][:top]
    return indices, scores


def _contenders(cues: Patterns, stored: Patterns, top: int) -> Array:
    """`correlate`, but where that is quicker, with −∞ for those that cannot be in the top."""
    if cues.binary or stored.binary or cues.known is not None or 8 * stored.data.size > budget():
        return correlate(cues, stored)
    from .kernels.graded import standardised

    ends = anchors(stored)
    units = stored.cached("standardised", lambda: standardised(stored, *ends))
    rough = _dots(standardised(cues, *ends), units)
    bar = rough.max(1) if top == 1 else np.partition(rough, -top)[:, -top]
    close = np.flatnonzero(rough >= bar[:, None] - 1e-6 * (8 + stored.size**0.5))
    if len(close) > 8 * top * len(cues):  # single precision cannot tell them apart
        return correlate(cues, stored)
    rows, columns = np.divmod(close, len(stored))
    scores = np.full(rough.shape, -np.inf)
    scores[rows, columns] = correlate_pairs(cues[rows], stored, columns)
    return scores


def _dots(a: Array, b: Array) -> Array:
    """`a @ b.T`. A small one avoids BLAS's threads, which go on spinning and would halve ours."""
    if len(b) > 128:
        return a @ b.T
    out = np.empty((len(a), len(b)), a.dtype)

    def fill(start: int, stop: int) -> None:
        np.vecdot(a[start:stop, None], b, out=out[start:stop])

    parallel(fill, len(a), out.size * a.shape[1] / 4)
    return out


def best(scores: Array, top: int) -> tuple[Array, Array]:
    """The columns and values (rows, top) of each row's highest scores; the first wins a tie."""
    if top == 1:
        indices = scores.argmax(1)[:, None]
    else:
        indices = np.argsort(-scores, axis=1, kind="stable")[:, :top]
    return indices, np.take_along_axis(scores, indices, 1)


def locate(
    patterns: Patterns, stored: Patterns, slack: float = 0, prefer: Array | None = None
) -> Array:
    """For each pattern, the index of a stored one that equals it, or −1.

    Graded patterns may differ by `slack`. Where the one in `prefer` is equal, that is given.
    """
    if patterns.binary and stored.binary:
        from .kernels.bits import fingerprints

        prints, first = stored.cached(
            "fingerprints", lambda: np.unique(fingerprints(stored.data), return_index=True)
        )
        found = first[np.minimum(prints.searchsorted(fingerprints(patterns.data)), len(first) - 1)]
        found = np.where(_equal(patterns, stored[found], slack), found, -1)
    else:
        from .kernels.graded import copies

        found = copies(patterns.values, stored.values, slack)
    if prefer is None:
        return found
    return np.where(_equal(patterns, stored[prefer], slack), prefer, found)


def _equal(a: Patterns, b: Patterns, slack: float) -> Array:
    if a.binary and b.binary:
        return (a.data == b.data).all(1)
    same: Array = abs(a.values - b.values) <= slack if slack else a.values == b.values
    return np.asarray(same.all(1))
