"""Keeps sums and differences from overflowing, and answers within what was learned."""

import numpy as np

from ...core import Array, InputError, Patterns, Space, magnitude


def headroom(dtype: np.dtype) -> float:
    """The largest values whose differences, and then sums, stay well inside a type."""
    return float(np.finfo(dtype).max) / 16 if dtype.kind == "f" else np.iinfo(dtype).max // 16


def require_headroom(noun: str, patterns: Patterns, dtype: np.dtype) -> None:
    """Refuse values that are too large to be added up in `dtype`."""
    limit = headroom(dtype)
    if not patterns.binary and magnitude(patterns.values) > limit:
        row = next(row for row, each in enumerate(patterns.values) if magnitude(each) > limit)
        raise InputError(
            f"{noun} {row} holds a value past ±{limit:.3g}, where sums would overflow {dtype}. "
            "Preprocess with 'scale'."
        )


def saturated(answers: Array, space: Space) -> Array:
    """Bits and pictures stay bits and pictures. Other answers are left as the formula has them."""
    if space.domain != "binary" and space.dtype not in ("uint8", "uint16"):
        return answers
    top = 1 if space.domain == "binary" else np.iinfo(space.dtype).max
    whole = np.rint(answers) if answers.dtype.kind == "f" else answers
    return whole.clip(0, top).astype(space.value_type)
