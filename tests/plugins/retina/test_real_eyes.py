import numpy as np
import pytest
from PIL import Image

import ecphore
from ecphore.plugins.retina import Vessels


@pytest.fixture(scope="module")
def ridb(data):
    """The stored masks, as (people, captures, 128, 128)."""
    memory = ecphore.Memory("retina")
    memory.learn(sorted(data.glob("ridb/*/*")))
    return memory.patterns().reshape(-1, 5, 128, 128)


@pytest.mark.parametrize("capture", range(5))
def test_any_one_capture_separates_its_person_from_all_others(ridb, enrol, capture):
    cues = np.delete(ridb, capture, 1).reshape(-1, 128, 128)
    found = enrol(ridb[:, capture]).identify(cues, top=len(ridb))
    assert found.match == np.repeat(np.arange(len(ridb)), 4).tolist()
    assert found.scores[:, 0].min() > found.scores[:, 1:].max()


@pytest.mark.parametrize("half", [0, 1])
def test_people_who_were_left_out_get_no_match(ridb, enrol, half):
    found = enrol(ridb[half::2, 0]).identify(ridb[1 - half :: 2].reshape(-1, 128, 128))
    assert set(found.match) == {None}


def test_photographs_match_the_masks_drawn_from_them(data, enrol):
    memory = enrol(sorted(data.glob("chase_db1/*_1stHO.png")))
    assert memory.identify(sorted(data.glob("chase_db1/*.jpg"))).match == list(range(28))


def test_extracted_vessels_agree_with_the_first_observer(data):
    dice = []
    for file in data.glob("chase_db1/*.jpg"):
        found = Vessels().apply(np.asarray(Image.open(file))[None])[0]
        drawn = np.asarray(Image.open(file.with_name(f"{file.stem}_1stHO.png")).convert("L")) > 127
        dice.append(2 * (found & drawn).sum() / (found.sum() + drawn.sum()))
    assert len(dice) == 28
    assert np.mean(dice) >= 0.72


def test_the_forty_retinas_are_identified_when_moved_and_noisy(retinas, enrol, warp, rng):
    poses = rng.uniform(-1, 1, (40, 3)) * (20, 20, 15)
    cues = np.stack([warp(mask, *pose) for mask, pose in zip(retinas, poses, strict=True)])
    cues ^= rng.random(cues.shape) < 0.2
    assert enrol(retinas).identify(cues).match == list(range(40))
