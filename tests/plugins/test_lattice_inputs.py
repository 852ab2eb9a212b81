"""What users bring to the max/min memories, in every one of them."""

import numpy as np
import pytest

import ecphore

LOGICS = ["godel", "goguen", "lukasiewicz"]
KINDS = ["max", "min"]
ALPHA_BETA = [{"name": "alpha-beta", "kind": kind} for kind in KINDS]
RATIO = [{"name": "ratio-fam", "kind": kind} for kind in KINDS]
#: These recall any autoassociative set, of floats too.
PERFECT = [
    *({"name": "morphological", "kind": kind} for kind in KINDS),
    *({"name": "implicative-fam", "logic": a, "dual": b} for a in LOGICS for b in (False, True)),
    {"name": "max-min-fam"},
]
LOSSY = [{"name": name} for name in ("median", "kosko-fam", "fuzzy-bam")]
BAM = [{"name": "alpha-beta-bam"}]


def each(*groups):
    learners = [learner for group in groups for learner in group]
    ids = ["-".join(map(str, learner.values())) for learner in learners]
    return pytest.mark.parametrize("learner", learners, ids=ids)


def learned(learner, x, y=None, **config):
    memory = ecphore.Memory(learner=learner, **config)
    memory.learn(x, y)
    return memory


@each(ALPHA_BETA, PERFECT, LOSSY, BAM)
def test_every_binary_encoding_gives_the_same_result_in_its_own_numbers(rng, learner):
    x, y = rng.random((3, 70)) < 0.5, rng.random((3, 9)) < 0.5
    cues = np.vstack([x, x ^ (rng.random(x.shape) < 0.05)])
    expected = learned(learner, x, y).recall(cues).patterns
    assert expected.dtype == bool
    for levels in (np.int64([0, 1]), np.int8([-1, 1]), np.uint8([0, 255]), np.float64([0, 1])):
        memory = learned(learner, levels[x * 1], levels[y * 1])
        for given in (cues, levels[cues * 1]):
            found = memory.recall(given).patterns
            assert found.dtype == levels.dtype and np.array_equal(found, levels[expected * 1])


@each(ALPHA_BETA, PERFECT, BAM)
def test_one_hot_patterns_learned_one_by_one_are_all_recalled(learner):
    x, memory = np.eye(12, dtype=int)[:3], ecphore.Memory(learner=learner)
    for pattern in x:
        memory.learn(pattern)
    assert memory.recall(x).match == ["0", "1", "2"]


@each(ALPHA_BETA, PERFECT)
def test_brightness_does_not_win_and_a_flat_pattern_is_recalled(learner):
    x = np.uint8([[200, 200, 200, 200], [100, 0, 0, 0]])
    assert learned(learner, x).recall(x).match == ["0", "1"]


@each(ALPHA_BETA, PERFECT, RATIO, LOSSY)
@pytest.mark.parametrize("shape", [(5, 7), (5, 7, 3)])
def test_pictures_come_back_as_pictures(rng, learner, shape):
    x = rng.integers(learner in RATIO, 256, (4, *shape), np.uint8)
    cues = np.vstack([x, rng.integers(0, 256, x.shape, np.uint8)])
    before, result = cues.copy(), learned(learner, x).recall(cues)
    assert result.patterns.dtype == np.uint8 and result.patterns.shape == cues.shape
    assert np.array_equal(cues, before)
    if learner not in LOSSY:
        assert np.array_equal(result.patterns[:4], x) and result.outcome[:4] == ["stored"] * 4


@each(PERFECT, RATIO)
@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_floats_are_judged_stored_despite_rounding(rng, learner, dtype):
    for scale in (1, 1e-3) if "fam" in learner["name"] else (1e-9, 1, 1e9):
        x = (rng.uniform(0.001, 1, (6, 70)) * scale).astype(dtype)
        result = learned(learner, x).recall(x)
        assert result.patterns.dtype == dtype and result.match == list("012345")


@each(ALPHA_BETA, PERFECT, RATIO, LOSSY, BAM)
def test_unknown_components_give_no_evidence(rng, learner):
    x, y, cues = (rng.integers(1, 256, (3, size), np.uint8) for size in (70, 9, 70))
    if learner in BAM:
        x, y, cues = x > 127, y > 127, x > 127
    known = np.arange(70) % 3 == 0
    found = learned(learner, x, y).recall(np.where(known, cues, np.nan), known=known)
    expected = learned(learner, x[:, known], y).recall(cues[:, known])
    assert np.array_equal(found.patterns, expected.patterns)


@each(ALPHA_BETA, PERFECT, LOSSY)
def test_the_two_sides_may_differ_in_domain(rng, learner):
    bits, grey = np.array([[True, False, True]]), np.uint8([[0, 255, 17, 90]])
    for x, y in ((bits, grey), (grey, bits)):
        found = learned(learner, x, y).recall(x).patterns
        assert found.dtype == y.dtype and np.array_equal(found, y)


@each(ALPHA_BETA, PERFECT)
def test_grey_values_may_follow_a_black_and_white_batch(learner):
    x = np.uint8([[0, 255, 255, 0], [10, 200, 30, 99]])
    memory = learned(learner, x[:1])
    memory.learn(x[1:])
    assert np.array_equal(memory.recall(x).patterns, x)


@each(ALPHA_BETA[:1], PERFECT[:1], PERFECT[-1:], BAM)
def test_one_wrong_bit_in_the_last_position_is_corrected(learner):
    x = np.array([[1, 0] * 32 + [learner["name"] == "max-min-fam"]])
    cue = x ^ (np.arange(65) == 64)
    assert np.array_equal(learned(learner, x).recall(cue).patterns, x)


@each(ALPHA_BETA, PERFECT, RATIO, LOSSY[1:])
def test_the_matrix_alone_gives_the_same_answers(rng, learner):
    x, cues = rng.integers(1, 256, (2, 4, 70), np.uint8)
    alone = learned(learner, x[:2], keep_patterns=False)
    alone.learn(x[2:])
    assert np.array_equal(alone.recall(cues).patterns, learned(learner, x).recall(cues).patterns)


@each(ALPHA_BETA[:1], PERFECT[:1], PERFECT[-2:], RATIO[:1], LOSSY)
def test_a_matrix_of_many_tiles_is_its_parts_side_by_side(rng, learner):
    x, y = (rng.integers(1, 256, (3, size), np.uint8) for size in (1100, 1030))
    whole, corner = learned(learner, x, y), learned(learner, x[:, 1000:], y[:, 1000:])
    assert np.array_equal(whole.weights()[1000:, 1000:], corner.weights())
    expected = learned(learner, x, y[:, 1000:]).recall(x).patterns
    assert np.array_equal(whole.recall(x).patterns[:, 1000:], expected)


@pytest.mark.parametrize(
    ("name", "values", "cure"),
    [
        ("alpha-beta-bam", [3, 200], "binarize"),
        ("alpha-beta", [0.5, 0.7], "quantize"),
        ("kosko-fam", [0.5, 1.5], "scale"),
    ],
)
def test_values_outside_the_domain_are_refused_with_the_cure(name, values, cure):
    with pytest.raises(ecphore.EcphoreError, match=cure):
        learned(name, [values])
