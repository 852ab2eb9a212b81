import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import ecphore

KINDS = ["max", "min"]
SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=20)


def learned(x, y=None, kind="max"):
    memory = ecphore.Memory(learner={"name": "morphological", "kind": kind})
    memory.learn(x, y)
    return memory


@pytest.mark.parametrize(
    ("kind", "weights"),
    [("min", [[-1, 0, 0], [-2, 1, -2], [0, 0, 0]]), ("max", [[0, 3, 3], [1, 1, 3], [0, 3, 4]])],
)
def test_worked_example(kind, weights):
    x, y = [[0, 0, 0], [0, -2, -4], [0, -3, 0]], [[0, 1, 0], [-1, -1, 0], [0, -2, 0]]
    memory = learned(x, y, kind)
    assert np.array_equal(memory.weights(), weights)
    assert memory.recall(x).patterns.tolist() == y


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("dtype", ["int8", "int16", "uint32", "int64", "float32", "float64"])
def test_weights_and_recall_equal_the_formula_over_a_types_whole_range(rng, kind, dtype):
    floats = dtype.startswith("float")
    low, high = (
        (-(2**40), 2**40)
        if floats or dtype == "int64"
        else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    )
    x, y, cues = (rng.uniform(low, high, (5, size)).astype(dtype) for size in (131, 67, 131))
    wide, other = dtype if floats else int, "min" if kind == "max" else "max"
    w = getattr(np, kind)(y.astype(wide)[:, :, None] - x[:, None], axis=0)
    memory, sums = learned(x, y, kind), w + cues[:, None]
    assert np.array_equal(memory.weights(), w)
    assert np.array_equal(memory.recall(cues).patterns, getattr(np, other)(sums, axis=2))
    known = np.arange(131) % 50 == 7
    expected = getattr(np, other)(sums[:, :, known], axis=2)
    assert np.array_equal(memory.recall(cues, known=known).patterns, expected)


@given(st.data(), st.sampled_from(KINDS))
def test_autoassociative_recall_is_perfect_and_noise_errs_to_one_side(data, kind):
    x = data.draw(arrays(np.int16, SHAPES)).astype(int)
    x[0, 0] = 7  # so that the patterns are not taken for bits
    memory = learned(x, kind=kind)
    assert np.array_equal(memory.recall(x).patterns, x)
    noise = data.draw(arrays(np.uint8, x.shape)) * np.int64(1 if kind == "max" else -1)
    found = memory.recall(x + noise).patterns
    assert (np.minimum(x, x + noise) <= found).all() and (found <= np.maximum(x, x + noise)).all()
    assert np.array_equal(memory.recall(found).patterns, found)


@given(arrays(np.uint8, SHAPES), st.sampled_from(KINDS))
def test_the_alpha_beta_matrix_is_this_one_plus_u(x, kind):
    x[0, 0] = 7
    alpha_beta = ecphore.Memory(learner={"name": "alpha-beta", "kind": kind})
    alpha_beta.learn(x)
    assert np.array_equal(alpha_beta.weights(), learned(x, kind=kind).weights()[:] + 255)


def test_pairs_need_not_be_recalled():
    x, y = [[0, 2], [1, 3]], [[5, 2], [2, 5]]
    assert learned(x, y).recall(x).patterns.tolist() == [[5, 4], [6, 5]]


def test_pictures_saturate_instead_of_wrapping():
    x = np.array([[10, 250]], np.uint8)
    assert learned(x).recall(np.uint8([[0, 0]])).patterns.tolist() == [[0, 0]]
    assert learned(x, kind="min").recall(np.uint8([[200, 0]])).patterns.tolist() == [[200, 255]]


def test_cues_may_be_wider_than_what_was_learned():
    memory = learned(np.int8([[3, 5]]))
    assert memory.recall([[10**12, 10**12]]).patterns.tolist() == [[10**12 - 2, 10**12]]
    assert memory.recall([[3.5, 9.0]]).patterns.tolist() == [[3.5, 5.5]]


@pytest.mark.parametrize("huge", [np.int64(-(2**63)), np.uint64(2**63), np.float32(3e38), 1e308])
def test_values_whose_sums_would_overflow_are_refused(huge):
    with pytest.raises(ecphore.EcphoreError, match=r"Pattern 1 .* overflow"):
        learned(np.array([[2, 3], [huge, 3]], type(huge)))
