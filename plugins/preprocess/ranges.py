"""Preprocessors that map a range of values to the one that a learner takes."""

from dataclasses import replace
from typing import Annotated, Literal, Self

import numpy as np
from msgspec import Meta

from ...core import Array, InputError, Preprocessor, white
from .values import each, has_depth, is_mask, per_column


class Scale(Preprocessor):
    """Map values from `low`..`high` to 0..1; later values outside that range are clipped.

    Unless given, the range is that of the first batch: column by column for tables, and black to
    white for pictures. With `outside = "error"`, values beyond it are refused instead.
    """

    low: float | list[float] | None = None
    high: float | list[float] | None = None
    outside: Literal["clip", "error"] = "clip"

    def __post_init__(self) -> None:
        if self.low is None or self.high is None:
            return
        span = np.subtract(self.high, self.low)
        if not (np.isfinite(span) & (span > 0)).all():
            raise ValueError(f"low ({self.low}) must be below high ({self.high})")

    def needs_fit(self, batch: Array) -> bool:
        return self.low is None or self.high is None

    def fit(self, batch: Array) -> Self:
        if not self.needs_fit(batch):
            return self
        low, high = _observed_range(batch)
        width = high - low
        # A given end may lie beyond all of the first batch.
        if self.low is not None:
            low = per_column(self, self.low, batch)
            high = np.where(high > low, high, low + width)
        elif self.high is not None:
            high = per_column(self, self.high, batch)
            low = np.where(high > low, low, high - width)
        return replace(self, low=low.tolist(), high=high.tolist())

    def _range(self, batch: Array) -> tuple[Array, Array]:
        if self.low is None or self.high is None:
            raise InputError(
                f"The {self.title} has no range yet: learn first, or set low and high."
            )
        return per_column(self, self.low, batch), per_column(self, self.high, batch)

    def apply(self, batch: Array) -> Array:
        low, high = self._range(batch)
        if has_depth(batch) and (self.low, self.high) in ((0, 255), (0, 65535)):
            # A file's depth and a mask's encoding are accidents.
            return np.where(each(is_mask(batch), batch), batch > 0, batch / white(batch.dtype))
        unit = (batch - low) / (high - low)
        if self.outside == "error" and (beyond := (unit < 0) | (unit > 1)).any():
            place = tuple(np.argwhere(beyond)[0])
            ends = (np.broadcast_to(end, batch.shape)[place] for end in (low, high))
            raise InputError(
                f"The value {batch[place]:g} lies outside the range of the {self.title}, "
                "{:g} to {:g}. Set low and high, or outside = 'clip'.".format(*ends)
            )
        return unit.clip(0, 1)

    def invert(self, batch: Array) -> Array:
        low, high = self._range(batch)
        return batch * (high - low) + low


def _observed_range(batch: Array) -> tuple[Array, Array]:
    if has_depth(batch):
        return np.array(0.0), np.array(max(255.0, white(batch.dtype)))
    axis = 0 if batch.ndim == 2 else None
    low, high = batch.min(axis).astype(np.float64), batch.max(axis).astype(np.float64)
    # A column that has not varied yet would be blind for good if its range were empty, so it
    # gets one with room to spare.
    least, most = min(0, 2 * low.min()), max(0, 2 * high.max())
    varied = low < high
    return np.where(varied, low, least), np.where(varied, high, most if most > least else 1)


class Quantize(Scale):
    """Round values from `low`..`high` to `levels` whole numbers from 0; others are clipped.

    The range is found, and `outside` works, as in `scale`.
    """

    levels: Annotated[int, Meta(ge=2, le=65536)] = 16

    def apply(self, batch: Array) -> Array:
        # Signed, so that levels are never taken for the brightnesses of a dark picture.
        dtype = np.int16 if self.levels <= 2**15 else np.int32
        return np.floor(super().apply(batch) * (self.levels - 1) + 0.5).astype(dtype)

    def invert(self, batch: Array) -> Array:
        return super().invert(batch / (self.levels - 1))
