import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import ecphore

KINDS = ["max", "min"]


def learned(x, y=None, kind="min"):
    memory = ecphore.Memory(learner={"name": "ratio-fam", "kind": kind})
    memory.learn(x, y)
    return memory


@pytest.mark.parametrize("kind", KINDS)
def test_weights_and_recall_equal_the_formula(rng, kind):
    x, y, cues = (rng.lognormal(size=(5, size)) for size in (131, 67, 131))
    memory, a = learned(x, y, kind), getattr(np, kind)(y[:, :, None] / x[:, None], axis=0)
    assert np.allclose(memory.weights(), a, rtol=1e-15, atol=0)
    for known in (np.ones(131, bool), np.arange(131) % 9 == 0):
        terms = (a * cues[:, None])[:, :, known]
        expected = terms.max(2) if kind == "min" else terms.min(2)
        assert np.allclose(memory.recall(cues, known=known).patterns, expected, rtol=1e-15, atol=0)


@given(
    arrays(int, array_shapes(min_dims=2, max_dims=2), elements=st.integers(1, 10**6)),
    st.sampled_from(KINDS),
)
def test_autoassociative_recall_is_perfect(x, kind):
    found = learned(x, kind=kind).recall(x).patterns
    assert found.dtype == x.dtype and np.array_equal(found, x)


@pytest.mark.parametrize("value", [0, -1, 1e-200])
def test_values_without_a_ratio_are_refused(value):
    with pytest.raises(ecphore.EcphoreError, match=r"Pattern 1 holds .* positive"):
        learned([[1, 2], [3, value]])


def test_a_cue_may_hold_zeros_but_nothing_negative():
    memory = learned([[2, 4]])
    assert memory.recall([[0, 4]]).patterns.tolist() == [[2, 4]]
    with pytest.raises(ecphore.EcphoreError, match="Cue 0 holds -1"):
        memory.recall([[-1, 4]])


def test_pictures_with_pure_black_are_learned_after_scaling(rng):
    x = rng.integers(0, 256, (3, 5, 7), np.uint8)
    x[:, 0] = 0
    scale = {"name": "scale", "low": -1, "high": 255}
    memory = ecphore.Memory(learner="ratio-fam", preprocess=[scale])
    memory.learn(x)
    assert np.allclose(memory.restore(memory.recall(x).patterns), x, atol=1e-3)
