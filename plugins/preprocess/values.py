"""What the preprocessors need to know about the numbers in a batch."""

import numpy as np

from ...core import ENCODINGS, Array, InputError, Preprocessor

#: Off and on in the binary encodings, and black and white in the usual scales of brightness.


def each(values: Array, batch: Array) -> Array:
    """One value a pattern, shaped to broadcast against the batch."""
    return values.reshape(-1, *[1] * (batch.ndim - 1))


def extremes(batch: Array) -> tuple[Array, Array]:
    """The least and the greatest value of each pattern, shaped to broadcast."""
    axes = tuple(range(1, batch.ndim))
    return batch.min(axes, keepdims=True), batch.max(axes, keepdims=True)


def is_mask(batch: Array) -> Array:
    """Per pattern: is it bool, 0/1, ±1, 0/255 or 0/65535? In all of them, on is above zero."""
    if batch.dtype == bool:
        return np.ones(len(batch), bool)
    least, most = extremes(batch)
    found = np.any([np.isin(least, pair) & np.isin(most, pair) for pair in ENCODINGS], 0).ravel()
    if found.any():
        found &= ((batch == least) | (batch == most)).reshape(len(batch), -1).all(1)
    return found


def has_depth(batch: Array) -> bool:
    """Whether these are pictures whose dtype says what white is."""
    return batch.ndim > 2 and batch.dtype in (bool, np.uint8, np.uint16)


def require_pictures(name: str, batch: Array) -> None:
    """Refuse patterns that have no rows and columns."""
    if batch.ndim not in (3, 4):
        raise InputError(
            f"{name!r} takes pictures, not patterns of shape {batch.shape[1:]}. "
            "Give an array as (count, rows, columns), or (count, rows, columns, 3) for colour."
        )


def per_column(step: Preprocessor, value: float | list[float], batch: Array) -> Array:
    """A parameter that is one number, or one for each column of a table."""
    if isinstance(value, list) and len(value) != batch.shape[-1]:
        raise InputError(
            f"The {step.title} is set for {len(value)} columns, "
            f"but the patterns have {batch.shape[-1]}."
        )
    return np.asarray(value, np.float64)
