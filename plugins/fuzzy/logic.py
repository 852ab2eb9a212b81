"""Three fuzzy logics, each a t-norm T and its implication I, as matrix products.

                 T(a, b)           I(a, b) if a > b, else 1
    godel        min(a, b)         b
    goguen       ab                b/a
    lukasiewicz  (a + b − 1)⁺      1 − a + b

On bits the three agree, and Gödel's needs no floats. Operands have one type, and hold no −0.0.
"""

from typing import TYPE_CHECKING, Literal

import numpy as np

from ...core import Array

if TYPE_CHECKING:
    from ...core.kernels.semiring import Join, Pair

Logic = Literal["godel", "goguen", "lukasiewicz"]


def max_t(a: Array, b: Array, logic: Logic) -> Array:
    """out[i, j] = maxₖ T(a[i, k], b[k, j])."""
    from ...core.kernels.semiring import product

    if logic == "godel" or b.dtype.kind != "f":
        return _by_order(a, b, "max", "min", 0)
    if logic == "goguen":
        return product(a, b, "max", "times", 0)
    return product(a - 1, b, "max", "plus", 0)


def min_implies(a: Array, b: Array, logic: Logic) -> Array:
    """out[i, j] = minₖ I(a[i, k], b[k, j])."""
    from ...core.kernels.semiring import product

    if logic == "godel" or b.dtype.kind != "f":
        return _by_order(a, b, "min", "implies", 1)
    if logic == "goguen":
        return product(_reciprocal(a), b, "min", "times", 1)
    return product(1 - a, b, "min", "plus", 1)


def min_implied(a: Array, b: Array, logic: Logic) -> Array:
    """out[i, j] = minₖ I(b[k, j], a[i, k])."""
    from ...core.kernels.semiring import product

    if logic == "godel" or b.dtype.kind != "f":
        return _by_order(a, b, "min", "implied", 1)
    if logic == "goguen":
        return product(a, _reciprocal(b), "min", "times", 1)
    return product(a, 1 - b, "min", "plus", 1)


def _by_order(a: Array, b: Array, join: "Join", pair: "Pair", start: int) -> Array:
    """A product that only compares. Floats from +0 up are ordered as their bits are, and
    integers compare faster.
    """
    from ...core.kernels.semiring import product

    bits = f"i{b.itemsize}"
    first = b.dtype.type(start).view(bits).item()
    return product(a.view(bits), b.view(bits), join, pair, first).view(b.dtype)


def _reciprocal(a: Array) -> Array:
    """1/a, since multiplying is many times faster than dividing; so rounded that I(a, a) = 1.

    Zero gives infinity, and 0·∞ is a term that the product passes over, as I(0, 0) = 1 requires.
    """
    with np.errstate(all="ignore"):
        inverse = 1 / a
        short = inverse * a < 1
    # The next float above a positive one has the next integer as its bits.
    return (inverse.view(f"i{a.itemsize}") + short).view(a.dtype)
