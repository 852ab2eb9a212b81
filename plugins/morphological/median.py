"""The median memory of Sossa, Barrón and Vázquez."""

import numpy as np

from ...core import Array, ArraySpec, Band, Batch, Layout, Learner, Patterns, Tile, parallel, spans
from .ranges import require_headroom, saturated

#: Sums that are ordered together, few enough to stay in the cache.
_BLOCK = 2**16
#: Up to this length, NumPy sorts a row faster than it partitions it.
_SHORT = 128


class Median(Learner):
    """Median memory: mᵢⱼ = medianₖ (yᵢ − xⱼ), recalled as medianⱼ (mᵢⱼ + xⱼ).

    It withstands mixed noise, but recalls only patterns that are nearly shifted copies of each
    other. Medians do not merge, so each batch relearns all the patterns.
    """

    domains = ("binary", "real")
    modes = ("auto", "hetero")
    offers = ()
    merge = "relearn"
    recaller = "one-step"
    threshold = None

    def arrays(self, layout: Layout) -> dict[str, ArraySpec]:
        return {"weights": ArraySpec(layout.shape, _weight_type(layout), "relearn")}

    def check(self, batch: Batch) -> None:
        require_headroom("Pattern", batch.x, _weight_type(batch.layout))
        require_headroom("Target", batch.y, _weight_type(batch.layout))

    def learn(self, tile: Tile) -> Array:
        dtype = _weight_type(tile.batch.layout)
        x, y = (np.ascontiguousarray(side.values.T, dtype) for side in (tile.x, tile.y))
        return _medians(y, -x)

    def product(self, band: Band, states: Patterns) -> Array:
        m = band.weights
        x = states.values.astype(np.result_type(m.dtype, states.values.dtype))
        require_headroom("Cue", states, x.dtype)
        if states.known is None:
            return saturated(_medians(x, m), band.layout.outputs)
        masks = states.known.values.view(bool)
        rows = [
            _medians(cue[None, known], m[:, known]) for cue, known in zip(x, masks, strict=True)
        ]
        return saturated(np.vstack(rows), band.layout.outputs)


def _weight_type(layout: Layout) -> np.dtype:
    """A float type, since the median of an even count lies halfway between two values."""
    return np.result_type(layout.inputs.value_type, layout.outputs.value_type, np.float32)


def _medians(a: Array, b: Array) -> Array:
    """out[i, j] = medianₖ (a[i, k] + b[j, k])."""
    terms, middle = a.shape[1], a.shape[1] // 2
    out = np.empty((len(a), len(b)), a.dtype)
    width = max(1, min(len(b), _BLOCK // terms))
    height = max(1, _BLOCK // (terms * width))
    blocks = [(i, j) for j in spans(len(b), width) for i in spans(len(a), height)]

    def fill(start: int, stop: int) -> None:
        for i, j in blocks[start:stop]:
            sums = np.add(a[i, None], b[j], order="C")
            if terms <= _SHORT:
                sums.sort()
            else:
                sums.partition(middle)
            out[i, j] = sums[..., middle]
            if terms % 2 == 0:
                below = sums[..., middle - 1] if terms <= _SHORT else sums[..., :middle].max(-1)
                out[i, j] = (below + out[i, j]) / 2

    parallel(fill, len(blocks), 10 * out.size * terms)
    return out
