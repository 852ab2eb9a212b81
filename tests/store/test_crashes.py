"""Whatever stops a writer, the knowledge base is exactly the old or the new revision."""

import json
import shutil
import signal
import subprocess
import sys
from collections import Counter
from itertools import count
from pathlib import Path

import numpy as np
import pytest

import ecphore
from ecphore import store

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="forks")


@pytest.fixture(scope="module")
def victim():
    command = [sys.executable, "-W", "ignore", Path(__file__).with_name("victim.py")]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as it:

        def run(path, **job):
            print(json.dumps({"path": str(path), **job}), file=it.stdin, flush=True)
            return json.loads(it.stdout.readline())

        yield run


@pytest.fixture
def trial(victim, path, bits, hebb, leftovers, tmp_path):
    """Runs one change under a fate, checks the outcome, and says which revision was left."""
    np.save(tmp_path / "more.npy", bits[6:10])
    ecphore.KnowledgeBase(path, learner="hebb").learn(bits[:6])
    start = shutil.copytree(path.parent, tmp_path / "start")
    changes = {
        "learn": ({"learn": str(tmp_path / "more.npy")}, range(6), range(10)),
        "forget": ({"forget": ["0", "3"]}, range(6), [1, 2, 4, 5]),
        "first": ({"learn": str(tmp_path / "more.npy")}, [], range(6, 10)),
    }

    def run(change, **fate):
        job, old, new = changes[change]
        shutil.rmtree(path.parent)
        path.parent.mkdir() if change == "first" else shutil.copytree(start, path.parent)
        result = victim(path, **job, **fate)
        base = ecphore.KnowledgeBase(path, learner="hebb")
        result["left"] = {len(old): "old", len(new): "new"}[len(base)]
        held = bits[list(old if result["left"] == "old" else new)]
        if len(held):
            assert np.array_equal(base.patterns(), held)
            assert np.array_equal(base.weights(), hebb(held))
        if "error" in result and len(held):
            result["leftovers"] = leftovers(path)
        base.learn(bits[11])
        assert np.array_equal(base.weights(), hebb(np.vstack([held, bits[11]])))
        assert not leftovers(path)
        assert not store.info(path, verify=True).damage
        return result

    return run


def at_each_event(trial, change, step, **fate):
    for event in count(1, step):
        result = trial(change, event=event, **fate)
        if "seconds" in result:
            assert result["left"] == "new"
            return
        yield result


@pytest.mark.parametrize("change", ["first", "learn", "forget"])
def test_a_killed_writer_leaves_a_whole_revision(trial, change, path):
    results = list(at_each_event(trial, change, step=13 if path.suffix == ".zarr" else 4))
    assert len(results) >= 2
    assert {result["code"] for result in results} == {-signal.SIGKILL}


@pytest.mark.slow
def test_over_200_kills_at_every_file_operation_and_at_random_moments(trial, rng):
    left = Counter()
    for change in ("first", "learn", "forget"):
        left.update(result["left"] for result in at_each_event(trial, change, step=1))
    for change in ("learn", "forget"):
        seconds, goal = trial(change)["seconds"], left.total() + 100
        while left.total() < goal:
            result = trial(change, delay=rng.uniform(0.1, 1.3) * seconds)
            if result["code"] == -signal.SIGKILL:
                left[result["left"]] += 1
    print(left)
    assert left["old"] and left["new"]


def test_ctrl_c_before_the_swap_leaves_the_old_revision(trial, path):
    step = 13 if path.suffix == ".zarr" else 3
    results = list(at_each_event(trial, "learn", step, interrupt=True))
    assert all(result["error"].startswith("KeyboardInterrupt") for result in results)
    assert results[0]["left"] == results[1]["left"] == "old"


@pytest.mark.parametrize("file_size", [0, 100, 5000, 100_000])
def test_a_disk_that_fills_on_the_way_gives_a_clear_error(trial, file_size):
    result = trial("learn", file_size=file_size)
    assert (result["code"], result["left"], result["leftovers"]) == (0, "old", set())
    assert result["error"].startswith("LimitError: Cannot write")
    assert "unchanged" in result["error"]


def test_weights_that_cannot_fit_the_disk_are_refused_at_once(path):
    base = ecphore.KnowledgeBase(path, learner="hebb", weights="matrix")
    with pytest.raises(ecphore.LimitError, match=r"256\.0 TiB of disk space.*'factored'"):
        base.learn(np.eye(1, 2**24, dtype=bool))
    assert not list(path.parent.iterdir())
