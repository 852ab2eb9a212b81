"""Knowledge bases that were written once, by freeze.py, go on giving the same answers."""

import zipfile
from pathlib import Path

import numpy as np
import pytest

import ecphore

ARCHIVE = Path(__file__).with_name("frozen-v1.zip")
with zipfile.ZipFile(ARCHIVE) as _archive:
    KINDS = [name.removesuffix(".npz") for name in _archive.namelist() if name.endswith(".npz")]


@pytest.fixture(scope="module")
def thawed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("frozen")
    with zipfile.ZipFile(ARCHIVE) as archive:
        archive.extractall(folder)
    return folder


@pytest.mark.parametrize("suffix", [".zarr", ".h5"])
@pytest.mark.parametrize("kind", sorted(KINDS))
def test_a_frozen_knowledge_base_answers_and_learns_on(thawed, kind, suffix):
    base, facts = ecphore.open(thawed / (kind + suffix)), dict(np.load(thawed / f"{kind}.npz"))
    assert not base.info(verify=True).damage
    assert (base.names, base.labels) == (list(facts["names"][:5]), list(facts["labels"][:5]))
    assert np.array_equal(base.weights(), facts["weights"])
    assert np.allclose(base.recall(facts["x"][:5]).patterns, facts["answers"])

    def lesson(rows):
        return [facts[k][rows] if k in facts else None for k in ("x", "y", "names", "labels")]

    fresh = ecphore.Memory(base.config)
    for rows in (slice(0, 4), slice(4, 5), slice(5, 6)):
        fresh.learn(*lesson(rows))
    assert base.learn(*lesson(slice(4, 6))).repeated == ["é"]
    assert np.allclose(base.weights(), fresh.weights())
