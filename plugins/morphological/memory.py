"""The morphological memories of Ritter, Sussner and Díaz de León."""

from typing import Literal

import numpy as np

from ...core import (
    Array,
    ArraySpec,
    Band,
    Batch,
    Layout,
    Learner,
    Patterns,
    Tile,
    int_type,
    magnitude,
)
from .ranges import headroom, require_headroom, saturated


class Morphological(Learner):
    """Morphological memory: Mᵢⱼ = maxₖ (yᵢ − xⱼ), recalled as minⱼ (Mᵢⱼ + xⱼ).

    Autoassociative, it recalls any number of real patterns. It withstands additive noise; the
    kind "min" exchanges max and min, and withstands subtractive noise. Neither withstands both.
    """

    kind: Literal["max", "min"] = "max"

    domains = ("binary", "real")
    modes = ("auto", "hetero")
    offers = ()
    recaller = "one-step"
    threshold = None

    def arrays(self, layout: Layout) -> dict[str, ArraySpec]:
        return {"weights": ArraySpec(layout.shape, _weight_type(layout), self.kind)}

    def check(self, batch: Batch) -> None:
        require_headroom("Pattern", batch.x, _weight_type(batch.layout))
        require_headroom("Target", batch.y, _weight_type(batch.layout))

    def learn(self, tile: Tile) -> Array:
        from ...core.kernels.semiring import product

        minus_x = np.negative(tile.x.values, dtype=_weight_type(tile.batch.layout))
        return product(tile.y.values.T, minus_x, self.kind, "plus")

    def product(self, band: Band, states: Patterns) -> Array:
        from ...core.kernels.semiring import product

        dtype = _sum_type(band.weights.dtype, states)
        x = states.values
        if states.known is not None:  # a term that can never be the least, or the greatest
            far = np.inf if dtype.kind == "f" else np.iinfo(dtype).max // 2
            far = far if self.kind == "max" else -far
            x = np.where(states.known.values, x.astype(dtype), far)
        join: Literal["max", "min"] = "min" if self.kind == "max" else "max"
        y = product(x, band.weights.astype(dtype, copy=False).T, join, "plus")
        return saturated(y, band.layout.outputs)


def _weight_type(layout: Layout) -> np.dtype:
    """Floats as they were learned; integers signed, and wide enough for their differences."""
    sides = layout.inputs, layout.outputs
    types = [side.value_type for side in sides if side.domain != "binary"]
    if any(each.kind == "f" for each in types):
        return np.result_type(*types)
    return int_type(min(2**62, 16 * max((256**each.itemsize - 1 for each in types), default=1)))


def _sum_type(weights: np.dtype, cues: Patterns) -> np.dtype:
    """The weights' type if the cues fit it, which saves converting the matrix."""
    if cues.binary:
        return weights
    given = cues.values.dtype
    whole = weights.kind != "f" and given.kind != "f"
    dtype = weights if whole else np.result_type(weights, given)
    if magnitude(cues.values) > headroom(dtype):
        dtype = np.dtype(np.int64 if whole else np.float64)
        require_headroom("Cue", cues, dtype)
    return dtype
