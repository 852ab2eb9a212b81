import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import ecphore


def learned(x, y=None):
    memory = ecphore.Memory(learner="median")
    memory.learn(x, y)
    return memory


def test_worked_example():
    result = learned([[1, 4, 2], [3, 6, 4], [2, 5, 3]]).recall([[9, 4, 0]])
    assert result.patterns.tolist() == [[1, 4, 2]]


@pytest.mark.parametrize(("count", "size"), [(1, 1), (4, 131), (5, 1030), (130, 6), (131, 7)])
def test_weights_and_recall_equal_the_formula(rng, count, size):
    x, y, cues = (rng.normal(size=shape) for shape in ((count, size), (count, 67), (3, size)))
    memory, m = learned(x, y), np.median(y[:, :, None] - x[:, None], axis=0)
    assert np.array_equal(memory.weights(), m)
    assert np.array_equal(memory.recall(cues).patterns, np.median(m + cues[:, None], axis=2))
    known = np.arange(size) % 3 == 0
    expected = np.median((m + cues[:, None])[:, :, known], axis=2)
    assert np.array_equal(memory.recall(cues, known=known).patterns, expected)


@given(st.integers(0, 2**32), st.integers(3, 40), st.integers(1, 6))
def test_shifted_copies_withstand_any_noise_in_under_half_of_the_components(seed, size, count):
    rng = np.random.default_rng(seed)
    x = rng.integers(20, 99, size) + rng.integers(-9, 9, (count, 1))
    hit = rng.permuted(np.tile(np.arange(size) < (size - 1) // 2, (count, 1)), axis=1)
    cues = np.where(hit, rng.integers(-999, 999, x.shape), x)
    assert np.array_equal(learned(x).recall(cues).patterns, x)
