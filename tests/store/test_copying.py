"""`copy` between formats, configs and revisions."""

import numpy as np
import pytest

import ecphore
from ecphore import store


@pytest.fixture
def target(path):
    """A free path of the other format."""
    return path.with_name("copy.zarr" if path.suffix == ".h5" else "copy.h5")


@pytest.fixture
def small(rng):
    return rng.random((8, 64)) < 0.5


def test_a_copy_holds_the_same_and_goes_on_learning(path, target, bits, hebb, snapshot):
    base = ecphore.create(path, learner="hebb", threshold={"name": "constant", "value": 1})
    base.learn(bits[:8], labels=range(8))
    base.forget("7")
    before = snapshot(path.parent)
    copied = store.copy(path, target)
    assert snapshot(path.parent).items() >= before.items()
    assert (copied.config, copied.names, copied.labels) == (base.config, base.names, base.labels)
    assert copied.info().log[:-1] == base.info().log
    assert copied.learn(bits[8]).added == ["8"]
    assert np.array_equal(copied.weights(), hebb(bits[[*range(7), 8]]))


@pytest.mark.parametrize("learner", ["dense", "projection", "lernmatrix", "linear", "willshaw"])
def test_another_learner_gives_what_it_would_have_learned(tmp_path, small, learner):
    labels, x = list("aabbccdd"), small * np.uint8(255)
    ecphore.create(tmp_path / "a", learner="hebb", threshold="npb3").learn(x, labels=labels)
    fresh = ecphore.Memory(learner=learner)
    fresh.learn(x, labels=labels)
    copied = store.copy(tmp_path / "a", tmp_path / "b", learner=learner)
    assert copied.config == fresh.config
    assert np.allclose(copied.weights(), fresh.weights())
    assert np.array_equal(copied.patterns(), x)


def test_an_earlier_revision_lacks_what_was_forgotten_since(path, target, small, hebb):
    base = ecphore.create(path, learner="hebb")
    base.learn(small[:3])
    base.learn(small[3:6])
    base.forget("1")
    earlier = store.copy(base, target, at=1)
    assert earlier.names == ["0", "2"]
    assert np.array_equal(earlier.weights(), hebb(small[[0, 2]]))
    assert len(store.copy(base, target.with_stem("empty"), at=0)) == 0
    with pytest.raises(ecphore.InputError, match="from 0 to 3"):
        store.copy(base, target.with_stem("never"), at=4)


def test_a_memory_is_saved(path, small, rng):
    memory, y = ecphore.Memory(learner="linear"), rng.normal(size=(8, 3))
    memory.learn(small, y)
    store.copy(memory, path)
    assert np.array_equal(ecphore.open(path).targets(), y)
    assert np.allclose(ecphore.open(path).recall(small).patterns, memory.recall(small).patterns)


def test_stored_preprocessors_are_kept_and_not_run_again(path, target, small):
    base = ecphore.create(path, learner="hebb", preprocess=["invert"])
    base.learn(small)
    copied = store.copy(path, target, learner="dense")
    assert np.array_equal(copied.patterns(), ~small)
    assert copied.recall(small).match == base.names


def test_further_preprocessors_run_once(path, target, rng):
    x, steps = rng.normal(5, 3, (8, 30)), ["scale", "binarize"]
    ecphore.create(path, preprocess=steps[:1]).learn(x)
    fresh = ecphore.Memory(learner="hebb", preprocess=steps)
    fresh.learn(x)
    store.copy(path, target, learner="hebb", preprocess=steps)
    copied = ecphore.open(target)
    assert np.array_equal(copied.patterns(), fresh.patterns())
    assert np.array_equal(copied.recall(x[:2]).patterns, fresh.recall(x[:2]).patterns)


def test_copies_that_cannot_be_right_are_refused(path, target, rng):
    ecphore.create(path, preprocess=["scale"]).learn(rng.normal(size=(8, 30)))
    with pytest.raises(ecphore.ConfigError, match="stored after scale"):
        store.copy(path, target, preprocess=["binarize"])
    with pytest.raises(ecphore.InputError, match="binarize"):
        store.copy(path, target, learner="hebb")
    with pytest.raises(ecphore.StoreError, match="already a knowledge base"):
        store.copy(path, path)
    assert not target.exists()


def test_patterns_can_be_dropped_but_not_brought_back(path, target, small, hebb):
    ecphore.create(path, learner="hebb").learn(small, names=range(8))
    bare = store.copy(path, target, keep_patterns=False)
    assert bare.learn(small, names=range(8)).repeated == bare.names
    other = store.copy(bare, path.with_stem("other"), recaller="async")
    assert np.array_equal(other.weights(), hebb(small))
    bare.learn(small[0])
    for change in ({"keep_patterns": True}, {"learner": "storkey"}, {"at": 1}):
        with pytest.raises(ecphore.ConfigError, match="keep_patterns = false"):
            store.copy(bare, path.with_stem("never"), **change)


def test_the_form_of_the_weights_can_change(path, target, small, hebb):
    ecphore.create(path, learner="hebb").learn(small)
    factored = store.copy(path, target, weights="factored")
    assert not factored.info().arrays
    matrix = store.copy(factored, path.with_stem("matrix"), weights="matrix")
    assert matrix.info().arrays
    assert np.array_equal(matrix.weights(), hebb(small))


def test_the_names_of_columns_are_carried_over(path, target, tmp_path):
    (tmp_path / "a.csv").write_text("x,y,z\n1.5,2,3\n9,5,1\n")
    (tmp_path / "cue.csv").write_text("z,y,x\n1,5,9\n")
    ecphore.create(path).learn(tmp_path / "a.csv")
    assert store.copy(path, target).recall(tmp_path / "cue.csv").patterns.tolist() == [[9, 5, 1]]
