import subprocess
import sys

import numpy as np
import pytest

from ecphore import Memory, vessel_trees

TOP = (np.arange(128) < 64)[:, None]
DAMAGES = {
    "45% flipped": lambda x, u: x ^ (u < 0.45),
    "90% erased": lambda x, u: x & (u > 0.9),
    "90% flooded": lambda x, u: x | (u < 0.9),
    "top blacked": lambda x, u: x & ~TOP,
    "top whited": lambda x, u: x | TOP,
}


@pytest.fixture(scope="module", params=["generated", "real"])
def eyes(request):
    return vessel_trees(40) if request.param == "generated" else request.getfixturevalue("retinas")


def recalled(x, cues, **config):
    memory = Memory(**config)
    memory.learn(x)
    return memory.recall(cues).patterns


@pytest.mark.parametrize("damage", DAMAGES)
def test_the_default_restores_every_retina(eyes, rng, damage):
    assert np.array_equal(recalled(eyes, DAMAGES[damage](eyes, rng.random(eyes.shape))), eyes)


def test_projection_restores_every_retina_from_40_percent_flips(eyes, rng):
    cues = eyes ^ (rng.random(eyes.shape) < 0.4)
    assert np.array_equal(recalled(eyes, cues, learner="projection"), eyes)


@pytest.mark.parametrize("damage", ["90% erased", "90% flooded"])
def test_projection_with_bias_and_midpoint_withstands_one_sided_noise(eyes, rng, damage):
    config = {"learner": {"name": "projection", "bias": True}, "threshold": "midpoint"}
    cues = DAMAGES[damage](eyes, rng.random(eyes.shape))
    assert np.array_equal(recalled(eyes, cues, **config), eyes)


def test_the_default_restores_the_first_observers_masks_from_the_seconds(
    data, retina_files, retinas
):
    memory = Memory("retina-thesis", learner="dense")
    memory.learn(retina_files)
    result = memory.recall(sorted(data.glob("chase_db1/*_2ndHO.png")))
    assert np.array_equal(result.patterns > 0, retinas[:28])
    assert result.match == memory.names[:28]


@pytest.mark.parametrize(
    ("threshold", "one_step", "settled"),
    [
        ("zero", 22.0, 23.9),
        ("npb3", 21.8, 24.0),
        ("bisection", 20.3, 23.3),
        ({"name": "regional", "source": "learned", "oriented": False}, 22.5, 28.6),
    ],
    ids=str,
)
def test_hebb_fails_on_40_retinas_as_others_have_measured(
    retinas, rng, threshold, one_step, settled
):
    memory, cues = (
        Memory(learner="hebb", threshold=threshold),
        retinas ^ (rng.random(retinas.shape) < 0.2),
    )
    memory.learn(retinas)
    for steps, expected in ((1, one_step), (100, settled)):
        found = memory.recall(cues, reference=retinas, max_steps=steps).patterns
        assert 100 * (found != retinas).mean() == pytest.approx(expected, abs=0.5)


FULL_SIZE = """
import pathlib, re, sys, ecphore
masks = sorted(pathlib.Path(sys.argv[1]).glob("chase_db1/*_1stHO.png"))
kb = ecphore.create(sys.argv[2], learner=sys.argv[3])
kb.learn(masks)
print(kb.recall(masks).outcome.count("stored"))
print(re.search(r"VmHWM:\\s*(\\d+)", pathlib.Path("/proc/self/status").read_text())[1])
"""


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory from /proc")
@pytest.mark.parametrize(("learner", "stored"), [("hebb", 0), ("projection", 28), ("dense", 28)])
def test_full_size_masks_fit_one_gibibyte(data, tmp_path, learner, stored):
    command = [sys.executable, "-c", FULL_SIZE, data, tmp_path / "kb.zarr", learner]
    recalls, kibibytes = map(int, subprocess.check_output(command).split())
    assert recalls == stored
    assert kibibytes < 2**20
