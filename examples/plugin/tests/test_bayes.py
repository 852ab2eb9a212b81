"""The rule is its formula, and all of ecphore works with it."""

import csv
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

import ecphore


def sparse(count, size, ones=16):
    return np.random.default_rng(0).random((count, size)).argsort(axis=1) < ones


def halved(x):
    return x & (x.cumsum(axis=1) % 2 == 0)


def coincidences(x):
    return x.T.astype(int) @ x


def test_it_recalls_sparse_patterns_from_half_of_their_ones():
    x = sparse(100, 400)
    memory = ecphore.Memory(learner="bayes")
    memory.learn(x)
    assert np.array_equal(memory.weights(), coincidences(x))
    assert np.array_equal(memory.recall(halved(x)).patterns, x)


def test_the_four_plugins_fill_in_a_table():
    table = np.random.default_rng(0).normal(size=(100, 30))
    memory = ecphore.Memory(
        preprocess="bins", learner="bayes", threshold="row-winner", recaller="complete"
    )
    memory.learn(table)
    cues = memory.patterns()
    cues[:, 15:] = False
    assert memory.recall(cues, preprocess=False).match == memory.names


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    options = {"n_workers": 2, "host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(**options) as local, distributed.Client(local) as client:
        yield client


@pytest.mark.parametrize("suffix", [".zarr", ".h5"])
@pytest.mark.parametrize("on_dask", [False, True])
def test_a_knowledge_base_accumulates_and_forgets(tmp_path, request, suffix, on_dask):
    client = request.getfixturevalue("cluster") if on_dask else None
    path, x = tmp_path / f"kb{suffix}", sparse(30, 1100)  # four tiles

    def tasks_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_done() if client else 0
    ecphore.create(path, learner="bayes", client=client).learn(x[:10])
    ecphore.open(path, client=client).learn(x[10:])
    ecphore.open(path, client=client).forget(["0", "1"])
    kb = ecphore.open(path, client=client)
    assert np.array_equal(kb.weights(), coincidences(x[2:]))
    assert kb.recall(halved(x[2:])).match == kb.names
    assert client is None or tasks_done() >= before + 3 * 4


def test_it_beats_hebbs_rule_in_an_experiment(tmp_path):
    experiment = Path(__file__).parents[1] / "sparse.toml"
    command = [Path(sys.executable).with_name("ecphore"), "run", experiment, "--out", tmp_path]
    subprocess.run(command, check=True)
    with (tmp_path / "sparse.csv").open(encoding="utf-8-sig") as file:
        dice = {(row["model"], row["stored"]): float(row["dice"]) for row in csv.DictReader(file)}
    assert dice["bayes, activity", "100"] > 0.8 > 0.2 > dice["hebb, activity", "100"]
