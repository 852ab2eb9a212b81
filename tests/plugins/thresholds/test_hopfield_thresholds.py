from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ecphore import ConfigError, Memory
from ecphore.core import Patterns
from ecphore.plugins.thresholds.bisection import Bisection
from ecphore.plugins.thresholds.midpoint import Midpoint
from ecphore.plugins.thresholds.npb3 import Npb3


def one_step(x, cues, threshold):
    """Hebb's answer after a step, and the fields that it came from."""
    memory = Memory(learner="hebb", threshold=threshold)
    memory.learn(x)
    fields = (2 * cues.reshape(len(cues), -1) - 1) @ memory.weights()[:].astype(int)
    return memory.recall(cues, max_steps=1).patterns, fields.reshape(cues.shape)


def assert_highest_stay_on(answer, fields, before, count):
    ranked = np.r_[np.inf, np.sort(fields, None)[::-1], -np.inf]
    last_on, first_off = ranked[count], ranked[count + 1]
    tied = (fields == last_on) & (last_on == first_off)
    assert np.array_equal(answer, np.where(tied, before, fields >= last_on))


def test_npb3_gives_the_figure_of_the_thesis():
    layout = SimpleNamespace(inputs=SimpleNamespace(size=128**2), count=20, activity=0.3)
    cues = Patterns.from_bits([np.arange(10) < 3])
    query = SimpleNamespace(network=SimpleNamespace(layout=layout), cues=cues)
    assert Npb3().level(query) == pytest.approx([-20971.52])
    assert Npb3(source="learned").level(query) == pytest.approx(-20971.52)


@pytest.mark.parametrize("value", [-7, 0, 4, 4.5])
def test_constant_cuts_at_its_value(rng, value):
    x, cues = rng.random((4, 31)) < 0.5, rng.random((30, 31)) < 0.5
    answer, fields = one_step(x, cues, {"name": "constant", "value": value})
    assert np.array_equal(answer, np.where(fields == value, cues, fields > value))


def test_activity_keeps_the_learned_number_on(rng):
    x, cues = rng.random((9, 200)) < 0.3, rng.random((5, 200)) < 0.5
    for answer, fields, cue in zip(*one_step(x, cues, "activity"), cues, strict=True):
        assert_highest_stay_on(answer, fields, cue, round(x.sum(1).mean()))


@pytest.mark.parametrize("source", ["cue", "learned"])
@pytest.mark.parametrize("shape", [(16, 16), (13, 21), (3, 40)])
def test_regional_keeps_each_blocks_whites_on(rng, source, shape):
    x = rng.random((12, *shape)) < np.linspace(0.1, 0.6, shape[1])
    x[:5] = x[:5, :, ::-1]
    cue = x[0] ^ (rng.random(shape) < 0.05)
    cue[:8, -5:] = False
    (answer,), (fields,) = one_step(x, cue[None], {"name": "regional", "source": source})
    height, quarter = shape[0], shape[1] // 4
    middle = x[:, height // 4 : height - height // 4]
    left = middle[..., :quarter].sum((1, 2)) > middle[..., -quarter:].sum((1, 2))
    whites = cue if source == "cue" else x[left].mean(0)
    for top in range(0, shape[0], 8):
        for side in range(0, shape[1], 8):
            block = np.s_[top : top + 8, side : side + 8]
            count = round(round(whites[block].sum(), 9))
            assert_highest_stay_on(answer[block], fields[block], cue[block], count)


def test_regional_refuses_colour_pictures():
    with pytest.raises(ConfigError, match="grey pictures"):
        one_step(np.ones((1, 4, 4, 3), bool), np.ones((1, 4, 4, 3), bool), "regional")


@given(st.integers(0, 999), st.sampled_from([0, 0.1, 0.3]))
def test_bisection_is_within_tolerance_or_else_the_best(seed, tolerance):
    rng = np.random.default_rng(seed)
    truth = rng.random(60) < 0.3
    field = (truth * 8 + rng.integers(0, 14, 60)) * 10**5
    least = min(((field > cut) != truth).mean() for cut in np.r_[-1, field])
    found = ((field > Bisection(tolerance=tolerance).search(field, truth)) != truth).mean()
    assert found <= max(least, tolerance)


def test_an_oracles_results_are_marked():
    memory = Memory(learner="hebb", threshold="bisection")
    memory.learn(np.eye(4))
    assert memory.recall(np.eye(4), reference=np.eye(4)).rows()[0]["oracle"] is True


def test_midpoint_lies_between_thetwo_levels():
    fields = np.array([[100, 102, 98, 100, 300], [5, 5, 5, 5, 5]])
    assert Midpoint().cut(fields, None).tolist() == [[200], [0]]
