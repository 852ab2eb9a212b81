"""What the policies that keep a number of neurons on have in common."""

import numpy as np

from ...core import Array


def keep_highest(fields: Array, counts: Array) -> Array:
    """Cuts (..., 1) that leave the `counts` (...) highest fields along the last axis on.

    Where equal fields straddle the count, the cut meets them, so they keep their state. NaN
    stands for no neuron.
    """
    falling = -np.sort(-fields.astype(np.float64), axis=-1)
    real = np.count_nonzero(~np.isnan(falling), axis=-1, keepdims=True)
    wanted = np.clip(np.rint(counts).astype(np.intp)[..., None], 0, real)
    last_on = np.take_along_axis(falling, np.maximum(wanted - 1, 0), -1)
    first_off = np.take_along_axis(falling, np.minimum(wanted, real - 1), -1)
    return (last_on + first_off) / 2 + (wanted == 0) - (wanted == real)
