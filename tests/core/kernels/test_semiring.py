import os
import subprocess
import sys

import numpy as np
import pytest

from ecphore.core import resources
from ecphore.core.kernels.semiring import product

JOINS = {"max": np.maximum, "min": np.minimum, "or": np.bitwise_or}
PAIRS = {
    "plus": np.add,
    "times": np.multiply,
    "min": np.minimum,
    "and": np.bitwise_and,
    "implies": lambda a, b: np.where(a > b, b, 50),
    "implied": lambda a, b: np.where(b > a, a, 50),
}
# (rows, terms, columns): under a vector, just past a tile, and enough rows to be transposed.
SHAPES = [(1, 1, 1), (3, 5, 2), (5, 67, 3), (7, 131, 261), (523, 71, 133)]


@pytest.mark.parametrize(
    ("join", "pair", "dtype"),
    [
        ("max", "plus", "int8"),
        ("min", "plus", "int16"),
        ("max", "plus", "float32"),
        ("min", "plus", "float64"),
        ("max", "times", "float64"),
        ("max", "min", "int64"),
        ("min", "implies", "int64"),
        ("min", "implied", "int64"),
        ("or", "and", "uint64"),
    ],
)
def test_product_equals_numpy_in_any_shape_and_order(rng, join, pair, dtype):
    start = 50 if pair.startswith("impl") else None
    for rows, terms, columns in SHAPES:
        a, b = (rng.uniform(-49, 49, shape) for shape in ((rows, terms), (terms, 2 * columns)))
        if dtype == "uint64":  # a bit a word, or every OR would be all ones
            a, b = 2.0 ** np.rint(abs(a)), 2.0 ** np.rint(abs(b))
        a, b = a.astype(dtype), b.astype(dtype)[:, ::2]
        expected = JOINS[join].reduce(PAIRS[pair](a[:, :, None], b), axis=1)
        for arranged in (b, np.ascontiguousarray(b), np.asfortranarray(b)):
            found = product(a, arranged, join, pair, start)
            assert found.dtype == dtype
            assert np.array_equal(found, expected)


def test_start_bounds_the_result_and_nan_terms_are_passed_over():
    a, b = np.array([[np.inf, 1.0]]), np.array([[0.0, 0.0], [-3.0, 0.5]])
    assert product(a, b, "max", "times").tolist() == [[-3, 0.5]]
    assert product(a, b, "max", "times", 0).tolist() == [[0, 0.5]]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("rows", [61, 601])
def test_threads_do_not_change_the_result(rng, monkeypatch, order, rows):
    a, b = rng.random((rows, 301)), np.asarray(rng.random((301, 701)), order=order)
    expected = [(row[:, None] + b).min(0) for row in a]
    for threads in (1, 3):
        monkeypatch.setattr(resources._settings, "threads", threads)
        assert np.array_equal(product(a, b, "min", "plus"), expected)


SCRIPT = """
import sys, numpy as np
from ecphore.core.kernels import semiring
a, b = np.random.default_rng(0).random((2, 77, 77), np.float32)
for join in sys.argv[1:]:
    for each in (b, b.T):
        expected = getattr(np, join)(a[:5, :, None] + each, axis=1)
        assert np.array_equal(semiring.product(a[:5], each, join, "plus"), expected)
    kernels = [semiring._kernel(join, "plus", along) for along in (False, True)]
    print(sum(len(each.stats.cache_hits) for each in kernels))
"""


def test_semirings_cached_by_different_processes_stay_apart_on_a_generic_cpu(tmp_path):
    env = os.environ | {"NUMBA_CACHE_DIR": str(tmp_path), "NUMBA_CPU_NAME": "generic"}

    def cache_hits(*joins):
        command = [sys.executable, "-c", SCRIPT, *joins]
        return subprocess.check_output(command, env=env, text=True).split()

    assert cache_hits("max") == cache_hits("min") == ["0"]
    assert cache_hits("max", "min") == ["2", "2"]
