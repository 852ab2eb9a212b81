import numba
import numpy as np
import pytest

from ecphore.core import Patterns
from ecphore.core.kernels.graded import copies, moments
from ecphore.core.kernels.jit import dot


@pytest.mark.parametrize("lag", [0, 5])
@pytest.mark.parametrize("dtype", ["uint8", "float64"])
def test_moments_equal_numpy(rng, dtype, lag):
    a, b = (rng.uniform(0, 255, (count, 131)).astype(dtype) for count in (7, 3))
    indices, shifts = rng.integers(0, 3, 7), np.array([0, 4, -9])
    x, y = a.astype(float), b[indices].astype(float)
    if lag:
        x, y = x - np.roll(x, lag, 1), y - np.roll(y, lag, 1)
    means = x.mean(1), y.mean(1)
    x, y = x - means[0][:, None], y - means[1][:, None]
    products = [np.vecdot(x, np.roll(y, -shift, 1)) for shift in shifts]
    found = moments(Patterns.from_values(a), Patterns.from_values(b), indices, shifts, lag)
    assert np.allclose(found, [*means, np.vecdot(x, x), np.vecdot(y, y), *products])


def test_copies_are_found_within_the_slack_and_exact_ones_first(rng):
    stored = rng.random((3, 131))
    stored[2] = stored[1] + 1e-9
    wrong_at_the_end = np.r_[stored[0, :-1], 2]
    patterns = np.array([stored[0] + 1e-9, stored[2], stored[1], wrong_at_the_end])
    assert copies(patterns, stored, 1e-6).tolist() == [0, 2, 1, -1]
    assert copies(patterns, stored, 0).tolist() == [-1, 2, 1, -1]


@pytest.mark.parametrize("size", [0, 1, 31, 32, 33, 200])
def test_dot_equals_numpy(rng, size):
    a, b = rng.normal(size=size), rng.normal(size=size + 3)
    assert numba.njit(lambda a, b: dot(a, b))(a, b) == pytest.approx(a @ b[:size], abs=1e-12)
