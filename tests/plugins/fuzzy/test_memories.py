import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import array_shapes, arrays

import ecphore

T = {"godel": np.minimum, "goguen": np.multiply, "lukasiewicz": lambda a, b: (a + b - 1).clip(0)}
BELOW = {
    "godel": lambda a, b: b,
    "goguen": lambda a, b: b / np.where(a > 0, a, 1),
    "lukasiewicz": lambda a, b: 1 - a + b,
}
LOGICS = list(T)
SHAPES = array_shapes(min_dims=2, max_dims=2, max_side=12)


def degrees(shape=SHAPES, dtype=np.float64):
    return arrays(np.int8, shape, elements=st.integers(0, 20)).map(lambda a: (a / 20).astype(dtype))


def implies(logic, a, b):
    return np.where(a > b, BELOW[logic](a, b), 1)


def learned(name, x, y=None, **parameters):
    memory = ecphore.Memory(learner={"name": name, **parameters})
    memory.learn(x, y)
    return memory


def close(a, b):
    return np.allclose(a, b, rtol=0, atol=1e-6)


@pytest.fixture(params=["float64", "float32", "bool"])
def sample(request, rng):
    """Pairs and cues with exact zeros, ones and ties, and their values in float64."""
    parts = [rng.integers(0, 11, shape) / 10 for shape in ((3, 131), (3, 67), (5, 131))]
    parts[2] *= rng.random((5, 131)) < 0.03  # sparse cues keep the answers from saturating
    given = [
        part > 0.5 if request.param == "bool" else part.astype(request.param) for part in parts
    ]
    return given, [part.astype(float) for part in given]


def test_kosko_worked_example():
    x = [[0.3, 0.7, 0.4, 0.2]]
    assert learned("kosko-fam", x, [[0.4, 0.3, 0.9]]).recall(x).patterns.tolist() == [
        [0.4, 0.3, 0.7]
    ]


@pytest.mark.parametrize(("logic", "z"), [("godel", 0.7), ("goguen", 8 / 15), ("lukasiewicz", 0.4)])
def test_dual_implicative_worked_example(logic, z):
    x = [[0.4, 0.3, 0.7, 0.2], [0.1, 0.7, 0.5, 0.8], [0.8, 0.5, 0.4, 0.2]]
    memory = learned("implicative-fam", x, logic=logic, dual=True)
    assert close(memory.recall([[0.4, 0.3, 0.8, 0.7]]).patterns, [[0.4, 0.3, 0.7, z]])


@pytest.mark.parametrize("logic", LOGICS)
def test_kosko_equals_its_formula(sample, logic):
    given, (x, y, cues) = sample
    memory, w = (
        learned("kosko-fam", *given[:2], logic=logic),
        T[logic](y[:, :, None], x[:, None]).max(0),
    )
    assert close(memory.weights(), w)
    assert close(memory.recall(given[2]).patterns, T[logic](w, cues[:, None]).max(2))


@pytest.mark.parametrize("dual", [False, True])
@pytest.mark.parametrize("logic", LOGICS)
def test_implicative_equals_its_formula(sample, logic, dual):
    given, (x, y, cues) = sample
    if dual:
        given = [~part if part.dtype == bool else 1 - part for part in given]
    memory = learned("implicative-fam", *given[:2], logic=logic, dual=dual)
    w = implies(logic, x[:, None], y[:, :, None]).min(0)
    assert close(memory.weights(), w)
    for known in (np.ones(131, bool), np.arange(131) % 2 == 0):
        expected = np.maximum(y.min(0), T[logic](w, cues[:, None])[:, :, known].max(2))
        found = memory.recall(given[2], known=known).patterns
        assert close(found, 1 - expected if dual else expected)


def test_max_min_equals_its_formula(sample):
    given, (x, y, cues) = sample
    memory, w = (
        learned("max-min-fam", *given[:2]),
        implies("godel", x[:, None], y[:, :, None]).min(0),
    )
    assert np.array_equal(memory.weights(), w)
    assert np.array_equal(memory.recall(given[2]).patterns, np.minimum(w, cues[:, None]).max(2))


@pytest.mark.parametrize("logic", LOGICS)
def test_bam_equals_its_formula_both_ways(sample, logic):
    given, (x, y, cues) = sample
    memory, r = (
        learned("fuzzy-bam", *given[:2], logic=logic),
        T[logic](y[:, :, None], x[:, None]).max(0),
    )
    assert close(memory.weights(), r)
    assert close(memory.recall(given[2]).patterns, implies(logic, cues[:, None], r).min(2))
    back = memory.recall(given[1], reverse=True).patterns
    assert close(back, implies(logic, y[:, None], r.T).min(2))


@given(degrees(), st.sampled_from(LOGICS), st.booleans())
def test_implicative_recall_is_perfect_in_one_step(x, logic, dual):
    x[0, 0] = 0.5
    memory = learned("implicative-fam", x, logic=logic, dual=dual)
    assert close(memory.recall(x).patterns, x)
    cues = np.where(np.arange(x.shape[1]) % 3, x, float(dual))
    found = memory.recall(cues).patterns
    assert close(found, found.clip(np.minimum(x, cues), np.maximum(x, cues)))
    assert close(memory.recall(found).patterns, found)


@given(degrees((4, 5)), degrees((3, 5)))
def test_max_min_recalls_all_pairs_if_any_matrix_does(x, w):
    y = np.minimum(w, x[:, None]).max(2)
    assert np.array_equal(learned("max-min-fam", x, y).recall(x).patterns, y)


@given(degrees((1, 5)), degrees((1, 4)), st.sampled_from(LOGICS))
def test_kosko_recalls_one_pair_whose_input_reaches_one(x, y, logic):
    x[0, 2] = 1
    assert close(learned("kosko-fam", x, y, logic=logic).recall(x).patterns, y)


@given(st.data(), st.sampled_from(LOGICS), st.sampled_from([np.float32, np.float64]))
def test_bam_is_stable_after_one_round_trip(data, logic, dtype):
    x, y, cues = (data.draw(degrees(shape, dtype)) for shape in ((3, 7), (3, 5), (4, 7)))
    memory = learned("fuzzy-bam", x, y, logic=logic)
    first = memory.recall(cues).patterns
    assert close(memory.recall(memory.recall(first, reverse=True).patterns).patterns, first)
    settled = memory.recall(cues, recaller="bidirectional")
    assert close(settled.patterns, first)
    assert set(settled.status) == {"fixed"} and max(settled.steps) <= 2
    assert (memory.recall(x).patterns >= y - 1e-6).all()


@pytest.mark.parametrize("logic", LOGICS)
def test_minus_zero_is_zero(logic):
    x = np.array([[0.0, -0.0, 0.5], [0.2, 0.0, 0.7]])
    memories = [learned("implicative-fam", each, logic=logic) for each in (x, abs(x))]
    assert np.array_equal(*(memory.weights() for memory in memories))


def test_a_binary_memory_takes_graded_cues():
    memory = learned("implicative-fam", [[1, 1, 0], [0, 0, 1]], logic="goguen")
    assert memory.recall([[0.6, 0.0, 0.1]]).patterns.tolist() == [[0.6, 0.6, 0.1]]
