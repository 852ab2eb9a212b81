import numpy as np
import pytest
from scipy import ndimage

from ecphore.plugins.retina import canvas, coarse, fine


@pytest.mark.parametrize(("times", "gap"), [(1, 1), (2, 4)])
def test_blur_is_a_repeated_binomial_filter(rng, times, gap):
    image = expected = rng.random((128, 128), np.float32)
    taps = np.zeros(2 * gap + 1)
    taps[::gap] = 0.25, 0.5, 0.25
    for _ in range(times):
        expected = ndimage.convolve1d(expected, taps, 0, mode="nearest")
        expected = ndimage.convolve1d(expected, taps, 1, mode="nearest")
    assert np.allclose(canvas.blur(image, times, gap), expected, atol=1e-6)


def test_laying_over_is_a_bilinear_affine_transform(rng):
    image, pose = rng.random((128, 128), np.float32), np.array([1.01, 0.2, 7.3, -11.6])
    matrix, centre = np.array([[1.01, -0.2], [0.2, 1.01]]), np.full(2, 63.5)
    expected = ndimage.affine_transform(image, matrix, centre + pose[2:] - matrix @ centre, order=1)
    assert np.allclose(canvas.lay_over(image, pose), expected, atol=1e-5)


def test_likeness_is_the_correlation_of_slopes(trees):
    a, b = (fine.detail(mask.astype(np.float32)) for mask in (trees[0], trees[0] | trees[1]))
    u, v = (np.array(np.gradient(each))[:, 1:-1, 1:-1].ravel() for each in (a, b))
    expected = u @ v / np.linalg.norm(u) / np.linalg.norm(v)
    assert fine.likeness(a, np.ones_like(a), b, canvas.AT_REST) == pytest.approx(expected, abs=1e-4)


def test_votes_count_a_code_s_bits_under_ridges_less_those_under_flanks(trees):
    pictures = trees[:70].astype(np.float32)
    reliefs = np.stack([coarse._relief(picture) for picture in pictures])
    cells, codes = reliefs[:, 2::4, 2::4] > 0.01, coarse.encode(pictures)
    assert np.array_equal(np.unpackbits(codes.view(np.uint8), bitorder="little"), cells.ravel())

    shifts = np.array([(0, 0), (-38, 6), (10, 40), (2, -2)])
    flank, ridge = coarse._levels(reliefs[0])
    expected = []
    for shift in shifts:
        seen = ndimage.shift(reliefs[0], -shift, order=0)[2::4, 2::4]
        signs = (seen > ridge).astype(int) - (seen < flank)
        expected.append((cells * signs).sum((1, 2)) * int(4096 / np.sqrt(abs(signs).sum() + 16)))
    votes, poses = coarse.search(pictures[0], codes, coarse.Sweep(np.array([[1.0, 0]]), shifts))
    bits = cells.sum((1, 2))
    best = np.max(expected, 0)
    assert np.allclose(votes * np.sqrt(1 + bits * (1 - bits / 1024)), best.clip(0))
    assert np.array_equal(np.choose(poses, expected)[best > 0], best[best > 0])
