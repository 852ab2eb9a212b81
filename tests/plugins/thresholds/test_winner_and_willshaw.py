import numpy as np
import pytest

import ecphore

# With these targets, the fields of a cue are its counts over the first 1, 2, ... 8 inputs.
X, Y = np.tri(8, dtype=bool), np.eye(8, dtype=bool)


def recalled(cue, threshold):
    memory = ecphore.Memory(learner="willshaw", threshold=threshold)
    memory.learn(X, Y)
    return "".join(map(str, memory.recall(list(map(int, cue))).patterns[0].astype(int)))


@pytest.mark.parametrize(
    ("u", "answer"), [(None, "00000011"), (2, "00111111"), (2.5, "00011111"), ("log2", "00011111")]
)
def test_willshaw_fires_where_the_field_reaches_u(u, answer):
    assert recalled("10110010", {"name": "willshaw", "u": u}) == answer


def test_winner_keeps_all_the_maxima():
    assert recalled("10000001", "winner") == "00000001"
    assert recalled("10000100", "winner") == "00000111"
