"""Wang and Lu's memory of ratios."""

from typing import Literal

import numpy as np

from ...core import Array, ArraySpec, Band, Batch, InputError, Layout, Learner, Patterns, Tile


class RatioFam(Learner):
    """Wang and Lu's memory for positive data: Aᵢⱼ = minₖ yᵢ/xⱼ, recalled as maxⱼ Aᵢⱼxⱼ.

    It is the morphological memory of the logarithms. Autoassociative, it recalls any number of
    patterns. It withstands subtractive noise; the kind "max" exchanges min and max, and
    withstands additive noise.
    """

    kind: Literal["max", "min"] = "min"

    domains = ("real",)
    modes = ("auto", "hetero")
    offers = ()
    recaller = "one-step"
    threshold = None

    def arrays(self, layout: Layout) -> dict[str, ArraySpec]:
        return {"weights": ArraySpec(layout.shape, _weight_type(layout), self.kind)}

    def check(self, batch: Batch) -> None:
        dtype = _weight_type(batch.layout)
        _require_range("Pattern", batch.x.values, 1 / _limit(dtype), dtype)
        _require_range("Target", batch.y.values, 1 / _limit(dtype), dtype)

    def learn(self, tile: Tile) -> Array:
        from ...core.kernels.semiring import product

        # Multiplying is many times faster than dividing.
        inverse = np.divide(1, tile.x.values, dtype=_weight_type(tile.batch.layout))
        return product(tile.y.values.T, inverse, self.kind, "times")

    def product(self, band: Band, states: Patterns) -> Array:
        from ...core.kernels.semiring import product

        x, outputs = states.values, band.layout.outputs
        _require_range("Cue", x, 0, band.weights.dtype)
        if self.kind == "min":  # an unknown component reads as 0, which is no evidence here
            y = product(x, band.weights.T, "max", "times")
        else:
            x = x if states.known is None else np.where(states.known.values, x, np.inf)
            y = product(x, band.weights.T, "min", "times")
        if outputs.dtype in ("uint8", "uint16"):  # pictures stay pictures
            return np.rint(y).clip(0, np.iinfo(outputs.dtype).max).astype(outputs.dtype)
        if outputs.value_type.kind != "f":  # whole numbers get their rounding error taken off
            whole = np.rint(y)
            return np.where(abs(y - whole) <= 4 * np.finfo(y.dtype).eps * y, whole, y)
        return y


def _weight_type(layout: Layout) -> np.dtype:
    single = layout.inputs.dtype == layout.outputs.dtype == "float32"
    return np.dtype(np.float32 if single else np.float64)


def _limit(dtype: np.dtype) -> float:
    """The power of ten up to which a ratio of two values, times a third, cannot overflow."""
    return 10.0 ** (int(np.log10(np.finfo(dtype).max)) // 3)


def _require_range(noun: str, values: Array, least: float, dtype: np.dtype) -> None:
    most = _limit(dtype)
    if values.min().item() >= least and values.max().item() <= most:
        return
    floats = values.astype(np.float64)
    row, column = np.argwhere((floats < least) | (floats > most))[0]
    raise InputError(
        f"{noun} {row} holds {floats[row, column]:g}, but a memory of ratios takes positive "
        f"values, from {least:g} to {most:g}. Preprocess with 'scale' and a 'low' under the least."
    )
