"""Measure every figure in docs/retina.md.

    python -m benchmarks.retina [ridb] [chase] [forty] [large] [speed]

The first three need ECPHORE_DATA, a folder that holds ridb/, chase_db1/ and hrf/.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from itertools import combinations, product
from pathlib import Path

import numpy as np
from PIL import Image
from scipy import fft, ndimage

import ecphore
from ecphore.core.resources import threads
from ecphore.plugins.retina import Vessels

GALLERY = 10_000
FFT_SAMPLE = 256


def warp(image, down=0.0, right=0.0, degrees=0.0, scale=1.0, order=0):
    """Turn anticlockwise and scale about the centre, then shift."""
    cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    back = np.array([[cos, sin], [-sin, cos]]) / scale
    centre = (np.array(image.shape) - 1) / 2
    offset = centre - back @ (centre + np.array([down, right]))
    return ndimage.affine_transform(image, back, offset, order=order)


def disturb(masks, rng, shift, flips=0.0, scale=0.05):
    """Each mask in a random pose, with a share of its bits flipped."""
    poses = rng.uniform(-1, 1, (len(masks), 4)) * (shift, shift, 15, scale) + (0, 0, 0, 1)
    moved = np.stack([warp(mask, *pose) for mask, pose in zip(masks, poses, strict=True)])
    return moved ^ (rng.random(moved.shape) < flips)


def enrol(patterns):
    """A memory whose names are the row numbers."""
    memory = ecphore.Memory("retina")
    memory.learn(patterns, names=[str(row) for row in range(len(patterns))])
    return memory


def report(title, memory, cues, truth=None):
    found = memory.identify(cues)
    scores, matched = found.scores[:, 0], np.array([each is not None for each in found.match])
    if truth is None:
        print(f"{title}: {matched.sum()}/{len(scores)} matched, highest score {scores.max():.2f}")
        return
    first = found.names[:, 0].astype(int) == truth
    print(
        f"{title}: {first.sum()}/{len(first)} first, {(first & matched).sum()} matched, "
        f"lowest score {scores.min():.2f}"
    )


def data(pattern):
    files = sorted(Path(os.environ["ECPHORE_DATA"]).glob(pattern))
    if not files:
        sys.exit(f"ECPHORE_DATA holds no {pattern}")
    return files


@cache
def trees():
    return ecphore.vessel_trees(GALLERY)


def ridb():
    files = data("ridb/*/*")
    person = np.unique([file.parent.name for file in files], return_inverse=True)[1]
    capture = np.array([np.sum(person[:row] == person[row]) for row in range(len(files))])
    start = time.perf_counter()
    masks = enrol(files).patterns()
    print(f"RIDB: {len(files) / (time.perf_counter() - start):.0f} photographs learned a second")

    found = enrol(masks).identify(masks, top=len(masks))
    others = found.names.astype(int)
    same = person[others] == person[:, None]
    true = found.scores[same & (others != np.arange(len(masks))[:, None])]
    false = found.scores[~same]
    print(
        f"RIDB pairs: {true.size} true from {true.min():.2f}, "
        f"{false.size} false up to {false.max():.2f}"
    )
    people = person.max() + 1
    for k in range(capture.max() + 1):
        cues = capture != k
        report(f"RIDB, capture {k + 1}", enrol(masks[capture == k]), masks[cues], person[cues])
    for k, half in product(range(capture.max() + 1), (0, 1)):
        inside = person % 2 == half
        memory, cues = enrol(masks[inside & (capture == k)]), inside & (capture != k)
        report(f"RIDB half {half}, capture {k + 1}", memory, masks[cues], person[cues] // 2)
        report("  those left out", memory, masks[~inside])
    crowd = enrol(np.concatenate([masks[capture == 0], trees()[people:]]))
    report("RIDB among generated", crowd, masks[capture > 0], person[capture > 0])


def chase():
    photographs, drawn = data("chase_db1/*.jpg"), data("chase_db1/*_1stHO.png")
    images = [np.asarray(Image.open(file)) for file in photographs]
    truths = [np.asarray(Image.open(file).convert("L")) > 127 for file in drawn]
    found = Vessels().apply(np.stack(images))
    dice = [2 * (a & b).sum() / (a.sum() + b.sum()) for a, b in zip(found, truths, strict=True)]
    print(f"CHASE_DB1 Dice: mean {np.mean(dice):.3f}, {min(dice):.3f} to {max(dice):.3f}")

    memory, rows, rng = enrol(drawn), np.arange(len(drawn)), np.random.default_rng(0)
    report("CHASE_DB1 photographs", memory, photographs, rows)
    poses = rng.uniform(-1, 1, (len(images), 4)) * (250, 250, 15, 0.05) + (0, 0, 0, 1)
    moved = [
        np.dstack([warp(image[..., c], *pose, order=1) for c in range(3)])
        for image, pose in zip(images, poses, strict=True)
    ]
    report("CHASE_DB1 photographs, moved", memory, np.stack(moved), rows)
    masks = enrol(photographs).patterns()
    pairs = combinations(rows, 2)
    matched = [enrol(masks[[a]]).identify(masks[[b]]) for a, b in pairs]
    print(
        f"CHASE_DB1, one eye against another: {sum(m.match != [None] for m in matched)}/"
        f"{len(matched)} matched, highest score {max(m.scores.max() for m in matched):.2f}"
    )


def forty():
    thesis = ecphore.Memory("retina-thesis")
    thesis.learn(data("chase_db1/*_1stHO.png") + data("hrf/*.tif"))
    masks, rows = thesis.patterns() > 0, np.tile(np.arange(40), 10)
    cues = disturb(masks[rows], np.random.default_rng(0), 20, flips=0.2, scale=0)
    report("40 retinas", enrol(masks), cues, rows)


def large():
    memory, rng = enrol(trees()), np.random.default_rng(0)
    rows = rng.choice(GALLERY, 1000, replace=False)
    report("Generated", memory, disturb(trees()[rows], rng, 32), rows)
    report("Generated, 20% flipped", memory, disturb(trees()[rows], rng, 32, flips=0.2), rows)
    report("Generated strangers", memory, disturb(ecphore.vessel_trees(1000, seed=1), rng, 32))


def fft_search(gallery, angles, scales, reach=32):
    """Exhaustive correlation, with the gallery's spectra made beforehand, on all threads."""
    size = (fft.next_fast_len(gallery.shape[1] + reach, real=True),) * 2

    def spectrum(image):
        detail = image - ndimage.gaussian_filter(image, 2)
        return fft.rfft2(detail / np.linalg.norm(detail), size)

    spectra = np.stack([spectrum(mask.astype(np.float32)) for mask in gallery]).conj()

    def prepare(cue):
        image, poses = cue.astype(np.float32), product(angles, scales)
        # Rolled, so that the shifts within reach come first in the correlation.
        ramp = fft.rfft2(np.roll(np.eye(1, size[0] ** 2, dtype="f4").reshape(size), reach, (0, 1)))
        return np.stack([spectrum(warp(image, 0, 0, *pose, order=1)) * ramp for pose in poses])

    def search(prepared):
        def peak(stored):
            return fft.irfft2(prepared * stored, size)[:, : 2 * reach + 1, : 2 * reach + 1].max()

        with ThreadPoolExecutor(threads()) as pool:
            return np.argmax(list(pool.map(peak, spectra)))

    return prepare, search


def seconds(task, *arguments):
    start = time.perf_counter()
    result = task(*arguments)
    return time.perf_counter() - start, result


def speed():
    memory = enrol(trees())
    cues = disturb(trees()[:20], np.random.default_rng(0), 32)
    memory.identify(cues[:1])
    ours = np.median([seconds(memory.identify, cue[None])[0] for cue in cues])
    print(f"aligned, one cue among {GALLERY} on {threads()} threads: {1000 * ours:.0f} ms")
    for title, scales in (("33 poses", (0.967, 1, 1.033)), ("11 poses, no scale", (1,))):
        prepare, search = fft_search(trees()[:FFT_SAMPLE], np.linspace(-15, 15, 11), scales)
        times, winners = zip(*(seconds(search, prepare(cue)) for cue in cues[:10]), strict=True)
        theirs = np.median(times) * GALLERY / FFT_SAMPLE
        print(
            f"SciPy FFT, {title}: {theirs:.1f} s, scaled from {FFT_SAMPLE} patterns "
            f"({np.sum(winners == np.arange(10))}/10 right); {theirs / ours:.0f} times as long"
        )
    with tempfile.TemporaryDirectory() as folder:
        base, cue = Path(folder, "eyes.zarr"), Path(folder, "cue.png")
        ecphore.create(base, "retina").learn(trees())
        Image.fromarray(cues[0]).save(cue)
        command = [Path(sys.executable).with_name("ecphore"), "identify", base, cue]
        runs = [seconds(subprocess.check_output, command)[0] for _ in range(5)]
        print(f"ecphore identify, start to end: {np.median(runs):.1f} s")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (ridb, chase, forty, large, speed)}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("parts", nargs="*", help=f"any of {', '.join(parts)}; default: all")
    names = parser.parse_args().parts or list(parts)
    if not set(names) <= set(parts):
        parser.error(f"choose from {', '.join(parts)}")
    if {"ridb", "chase", "forty"} & set(names) and not os.environ.get("ECPHORE_DATA"):
        parser.error("set ECPHORE_DATA, or ask for only large and speed")
    for name in names:
        parts[name]()
