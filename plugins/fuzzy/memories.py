"""The fuzzy memories. An unknown component reads as 0, which in each of them is no evidence."""

import numpy as np

from ...core import Array, ArraySpec, Band, Layout, Learner, Network, Patterns, Tile
from .logic import Logic, max_t, min_implied, min_implies


class _Fuzzy(Learner):
    domains = ("binary", "unit")
    modes = ("auto", "hetero")
    offers = ()
    recaller = "one-step"
    threshold = None

    def arrays(self, layout: Layout) -> dict[str, ArraySpec]:
        return {"weights": ArraySpec(layout.shape, _weight_type(layout), self.merge)}


class KoskoFam(_Fuzzy):
    """Kosko's fuzzy memory: wᵢⱼ = maxₖ T(yᵢ, xⱼ), recalled as maxⱼ T(wᵢⱼ, xⱼ).

    It recalls one pair whose input reaches 1. Several pairs run into each other.
    """

    logic: Logic = "godel"

    merge = "max"

    def learn(self, tile: Tile) -> Array:
        return max_t(*_pairs(tile), self.logic)

    def product(self, band: Band, states: Patterns) -> Array:
        return max_t(*_operands(states, band), self.logic)


class ImplicativeFam(_Fuzzy):
    """Sussner and Valle's implicative memory: wᵢⱼ = minₖ I(xⱼ, yᵢ) and θᵢ = minₖ yᵢ.

    It answers max(θᵢ, maxⱼ T(wᵢⱼ, xⱼ)). Autoassociative, it recalls any number of patterns, and
    withstands subtractive noise.
    """

    logic: Logic = "lukasiewicz"
    #: Work on 1 − data and complement the answer, which withstands additive noise instead.
    dual: bool = False

    merge = "min"

    def arrays(self, layout: Layout) -> dict[str, ArraySpec]:
        theta = ArraySpec((layout.outputs.size, 1), _weight_type(layout), "min")
        return super().arrays(layout) | {"theta": theta}

    def learn(self, tile: Tile) -> Array:
        if tile.array == "theta":
            y = _degrees(tile.y, _weight_type(tile.batch.layout))
            return (1 - y.max(0) if self.dual else y.min(0))[:, None]
        y, x = _pairs(tile)
        return min_implied(1 - y, 1 - x, self.logic) if self.dual else min_implied(y, x, self.logic)

    def fields(self, network: Network, states: Patterns) -> Array:
        theta = network.cached("theta", lambda: network.array("theta")[:, 0])
        y = np.maximum(network.sweep(self.product, states), theta)
        return 1 - y if self.dual else y

    def product(self, band: Band, states: Patterns) -> Array:
        x, w = _operands(states, band)
        if self.dual:
            x = (1 if states.known is None else states.known.values) - x
        return max_t(x, w, self.logic)


class MaxMinFam(_Fuzzy):
    """The max-min memory: Gödel's implicative memory without θ.

    wᵢⱼ = minₖ I(xⱼ, yᵢ), recalled as maxⱼ min(wᵢⱼ, xⱼ). If any matrix recalls all pairs by
    max-min, this one does.
    """

    merge = "min"

    def learn(self, tile: Tile) -> Array:
        return min_implied(*_pairs(tile), "godel")

    def product(self, band: Band, states: Patterns) -> Array:
        return max_t(*_operands(states, band), "godel")


class FuzzyBam(_Fuzzy):
    """Bělohlávek's fuzzy BAM: Rᵢⱼ = maxₖ T(yᵢ, xⱼ), recalled as yᵢ = minⱼ I(xⱼ, Rᵢⱼ).

    Back, xⱼ = minᵢ I(yᵢ, Rᵢⱼ). No round trip changes the first answer, so one step is enough.
    """

    logic: Logic = "godel"

    offers = ("bidirectional",)  # type: ignore[assignment]
    merge = "max"

    def learn(self, tile: Tile) -> Array:
        return max_t(*_pairs(tile), self.logic)

    def product(self, band: Band, states: Patterns) -> Array:
        return min_implies(*_operands(states, band), self.logic)


def _weight_type(layout: Layout) -> np.dtype:
    """The learned floats' type, or bytes if both sides are binary."""
    return np.result_type(layout.inputs.value_type, layout.outputs.value_type)


def _pairs(tile: Tile) -> tuple[Array, Array]:
    """yᵀ and x, in the weights' type."""
    dtype = _weight_type(tile.batch.layout)
    return _degrees(tile.y, dtype).T, _degrees(tile.x, dtype)


def _operands(cues: Patterns, band: Band) -> tuple[Array, Array]:
    """x and wᵀ in one type. Cues are rounded like the learned values, since I jumps at a = b."""
    w = band.weights
    dtype = w.dtype if w.dtype.kind == "f" or cues.binary else cues.data.dtype
    return _degrees(cues, dtype), w.astype(dtype, copy=False).T


def _degrees(patterns: Patterns, dtype: np.dtype) -> Array:
    """The values in `dtype`, with −0.0 as 0.0."""
    return np.abs(patterns.values, dtype=dtype)
