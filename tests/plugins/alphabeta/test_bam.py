import numpy as np
from hypothesis import given
from hypothesis import strategies as st

import ecphore


def learned(x, y):
    memory = ecphore.Memory(learner="alpha-beta-bam")
    memory.learn(x, y)
    return memory


def bits(numbers, size):
    return np.array(numbers)[:, None] >> np.arange(size) & 1


def by_whole_matrices(x, y, cue):
    count, one_hot = len(x), np.eye(len(x), dtype=int)

    def alpha(z):
        return z[:, :, None] - z[:, None] + 1

    v, lam = alpha(np.hstack([x, one_hot])).max(0), alpha(np.hstack([x, 1 - one_hot])).min(0)
    r = np.clip(v + np.r_[cue, [1] * count] - 1, 0, 1).min(1)[-count:]
    s = 1 - np.clip(lam + np.r_[cue, [0] * count] - 1, 0, 1).max(1)[-count:]
    selected = r if r.sum() == 1 else s if s.sum() == 1 else r & s
    return np.minimum(selected @ y, 1)


@given(st.permutations(range(32)), st.permutations(range(16)), st.integers(1, 16))
def test_distinct_pairs_are_recalled_both_ways(inputs, outputs, count):
    x, y = bits(inputs[:count], 5), bits(outputs[:count], 4)
    memory = learned(x, y)
    for recaller in ("one-step", "bidirectional"):
        assert np.array_equal(memory.recall(x, recaller=recaller).patterns, y)
        assert np.array_equal(memory.recall(y, recaller=recaller, reverse=True).patterns, x)


@given(st.lists(st.integers(0, 63), min_size=1, max_size=7))
def test_every_cue_gets_the_answer_of_the_two_whole_matrices(inputs):
    x, y, cues = bits(inputs, 6), bits(range(1, len(inputs) + 1), 3), bits(range(64), 6)
    expected = [by_whole_matrices(x, y, cue) for cue in cues]
    assert np.array_equal(learned(x, y).recall(cues).patterns, expected)


def test_additive_and_subtractive_noise_are_both_withstood(rng):
    x, y, hit = (rng.random((20, size)) < 0.5 for size in (301, 67, 301))
    memory = learned(x, y)
    for cues in (x | hit, x & hit):
        assert np.array_equal(memory.recall(cues).patterns, y)
