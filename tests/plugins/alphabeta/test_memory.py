import tracemalloc

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import ecphore
from ecphore.core import resources

KINDS = ["max", "min"]


def learned(x, y=None, kind="max", levels=None, **config):
    memory = ecphore.Memory(
        learner={"name": "alpha-beta", "kind": kind, "levels": levels}, **config
    )
    memory.learn(x, y)
    return memory


def matrix(x, y, kind, u):
    return getattr(np, kind)(y.astype(int)[:, :, None] - x[:, None] + u, axis=0)


def answers(v, cues, kind, u, known=True):
    beta = np.clip(v + cues[:, None] - u, 0, u)
    if kind == "max":
        return beta.min(2, where=known, initial=u)
    return beta.max(2, where=known, initial=0)


def digits(*rows):
    return np.array([list(map(int, row)) for row in rows])


def test_worked_example():
    memory = learned(digits("10101", "11001", "10110"))
    assert np.array_equal(memory.weights(), digits("12222", "11221", "12122", "12112", "12221"))
    result = memory.recall(digits("11011"))
    assert np.array_equal(result.patterns, digits("11001"))
    assert result.match == ["1"]


def test_alpha_and_beta_are_the_tables_of_the_thesis():
    memory = learned([[0, 1]], [[0, 1]])
    assert np.array_equal(memory.weights(), [[1, 0], [2, 1]])
    for x, y, beta in [(1, 0, [0, 0]), (0, 0, [0, 1]), (0, 1, [1, 1])]:  # V = 0, 1, 2
        assert learned([[x]], [[y]]).recall([[0], [1]]).patterns[:, 0].tolist() == beta


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("u", [1, 6, 255, 65535])
@pytest.mark.parametrize("config", [{}, {"weights": "matrix"}, {"keep_patterns": False}], ids=str)
def test_weights_and_recall_equal_the_formula(rng, kind, u, config):
    for count in (2, 9):  # two pairs leave cells that are 0 in V, or 2 in Λ
        x, y = rng.integers(0, u + 1, (count, 131)), rng.integers(0, u + 1, (count, 67))
        x[:, :2] = (0, u) if count == 2 else x[:, :2]
        memory, v = learned(x, y, kind, 7 if u == 6 else None, **config), matrix(x, y, kind, u)
        assert np.array_equal(memory.weights(), v)
        cues = np.vstack([x, np.where(rng.random(x.shape) < 0.03, u - x, x)])
        assert np.array_equal(memory.recall(cues).patterns, answers(v, cues, kind, u))
        known = (rng.random(cues.shape) < 0.04) | (np.arange(131) == 130)
        expected = answers(v, cues, kind, u, known[:, None])
        assert np.array_equal(memory.recall(cues, known=known).patterns, expected)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("keep", [True, False])
def test_planes_past_the_budget_give_the_same_answers(rng, monkeypatch, kind, keep):
    x = rng.random((70, 2100)) < 0.5
    cues = x[:3] ^ (rng.random((3, 2100)) < 0.3)
    v = (x.T.astype("f4") @ ~x > 0) + 1 if kind == "max" else 1 - (~x.T @ x.astype("f4") > 0)
    monkeypatch.setattr(resources._settings, "memory_mib", 1)
    memory = learned(x, kind=kind, keep_patterns=keep)
    assert np.array_equal(memory.weights(), v)
    cues = np.vstack([x[:2], cues])
    assert np.array_equal(memory.recall(cues).patterns, answers(v.astype("i1"), cues, kind, 1))


SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=20)


@given(st.data(), st.sampled_from(KINDS), st.sampled_from([bool, np.uint8, np.uint16]))
def test_autoassociative_recall_is_perfect_and_noise_errs_to_one_side(data, kind, dtype):
    x = data.draw(arrays(dtype, SHAPES))
    levels = 2 if dtype is bool else np.iinfo(dtype).max + 1
    if dtype is np.uint16:
        x[0, 0] = 300
    memory = learned(x, kind=kind, levels=levels)
    assert np.array_equal(memory.recall(x).patterns, x)
    join = np.maximum if kind == "max" else np.minimum
    cues = join(x, data.draw(arrays(dtype, x.shape)))
    found = memory.recall(cues).patterns
    assert (np.minimum(x, cues) <= found).all() and (found <= np.maximum(x, cues)).all()


@pytest.mark.parametrize(("kind", "noise"), [("max", 1), ("min", 0)])
def test_each_kind_withstands_its_own_noise_only(rng, kind, noise):
    x, hit = rng.integers(0, 2, (4, 500)), rng.random((4, 500)) < 0.3
    memory = learned(x, kind=kind)
    assert np.array_equal(memory.recall(np.where(hit, noise, x)).patterns, x)
    assert "stored" not in memory.recall(np.where(hit, 1 - noise, x)).outcome


def test_bits_beside_grey_levels_count_as_black_and_white(rng):
    bits, grey = rng.random((3, 200)) < 0.5, rng.integers(0, 256, (3, 200), np.uint8)
    memory = learned(bits, grey)
    assert np.array_equal(memory.weights(), matrix(bits * 255, grey, "max", 255))


def test_values_past_the_stated_levels_are_refused():
    with pytest.raises(ecphore.EcphoreError, match=r"Pattern 1 holds the value 8.*quantize"):
        learned([[0, 7], [8, 1]], levels=8)
    memory = learned([[0, 1]], levels=8)
    assert memory.recall([[3, 7]]).patterns.tolist() == [[3, 4]]
    with pytest.raises(ecphore.EcphoreError, match="Cue 0 holds the value 9"):
        memory.recall([[9, 0]])


def test_the_retinas_come_back_unchanged_from_at_most_64_mib(retinas):
    learned(retinas[:2, :32]).recall(retinas[:2, :32])  # compiling is no part of the matrix
    tracemalloc.start()
    memory = learned(retinas)
    result = memory.recall(retinas)
    held = tracemalloc.get_traced_memory()[0]
    tracemalloc.stop()
    assert np.array_equal(result.patterns, retinas)
    assert held <= 64 * 2**20
