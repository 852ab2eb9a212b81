"""The field of view: the circle in which a fundus camera shows the retina."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage

# The share of a frame's side that the field fills. Cameras leave about this margin themselves.
_FILL = 0.97
_THUMBNAIL = 256
_PICKS = 24
# The share of a circle that must be seen to believe in it.
_LEAST_ARC = 0.15


class Frame(NamedTuple):
    """A square around the field of view, in pixels of the image. It may reach past the edges."""

    top: float
    left: float
    side: float

    def cut(self, image: np.ndarray, size: int) -> np.ndarray:
        """This square of `image` as float32 of `size` × `size`, with zeros past the edges."""
        box = np.array([self.left, self.top, self.left + self.side, self.top + self.side])
        # The padded square of a huge or very long image would not fit the memory.
        factor = max(1, int(self.side) // 2048)
        box = box / factor
        whole = np.r_[np.floor(box[:2]), np.ceil(box[2:])]
        picture = (
            Image.fromarray(image.astype(np.float32)).reduce(factor).crop(tuple(whole.tolist()))
        )
        inner = tuple((box - np.tile(whole[:2], 2)).tolist())
        return np.asarray(picture.resize((size, size), Image.Resampling.HAMMING, inner))

    def paste(self, square: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
        """The reverse of `cut`: an image of `shape` with `square` in this frame."""
        zoom = len(square) / self.side
        matrix = (zoom, 0, -self.left * zoom, 0, zoom, -self.top * zoom)
        return np.asarray(
            Image.fromarray(square.astype(np.float32)).transform(
                (shape[1], shape[0]), Image.Transform.AFFINE, matrix, Image.Resampling.BILINEAR
            )
        )


def thumbnail(image: np.ndarray) -> tuple[np.ndarray, int]:
    """A small float32 copy of a grey or colour image, and the whole factor that it shrank by."""
    factor = max(1, min(image.shape[:2]) // _THUMBNAIL, max(image.shape[:2]) // (4 * _THUMBNAIL))
    planes = np.moveaxis(np.atleast_3d(image), 2, 0)
    small = [Image.fromarray(plane.astype(np.float32)).reduce(factor) for plane in planes]
    return np.dstack([np.asarray(plane) for plane in small]), factor


def lit_region(small: np.ndarray) -> np.ndarray:
    """Where a photograph's thumbnail shows the retina, and not the black or white surround."""
    brightest, darkest = small.max(2), small.min(2)
    low, high = np.percentile(brightest, [2, 90])
    corners = darkest[[0, 0, -1, -1], [0, -1, 0, -1]]
    # A surround is dark or, in a faded picture, at least flat. Without one, all is retina.
    flat = np.mean(brightest <= low + 0.02 * (high - low)) > 0.08
    black = low if flat or low < 0.2 * high else 0.0
    lit = brightest > black + 0.07 * (high - black)
    if np.median(corners) > 0.97 * brightest.max():
        lit &= darkest < 0.9 * brightest.max()
    # Captions and specks are thin, or lie apart from the field.
    parts, count = ndimage.label(ndimage.grey_opening(lit, 5))
    if not count:
        return np.zeros_like(lit)
    return ndimage.binary_fill_holes(parts == 1 + np.bincount(parts.ravel())[1:].argmax())


def central_frame(shape: tuple[int, ...], whole: bool) -> Frame:
    """The square that holds the `whole` image, or else the largest one inside it."""
    side = max(shape[:2]) if whole else min(shape[:2])
    return Frame((shape[0] - side) / 2, (shape[1] - side) / 2, side)


def frame_of_rim(lit: np.ndarray, factor: int) -> Frame | None:
    """The frame of a photograph, from its thumbnail's lit region; None if that has no round rim."""
    rim = _edge(lit)
    if not len(rim):
        return None
    rim = rim[np.argsort(np.angle(rim - rim.mean()), kind="stable")]
    return _fit(rim[::3], 3.3, lit.shape, 2 * max(lit.shape), factor)


def frame_of_tips(vessels: np.ndarray, factor: int) -> Frame | None:
    """The frame of a mask, which shows no rim but whose vessels end there. It takes a thumbnail."""
    from scipy.spatial import ConvexHull

    edge = _edge(vessels)
    points = np.c_[edge.real, edge.imag]
    if len(points) < 3 or np.linalg.matrix_rank(points - points[0]) < 2:
        return None
    corners = edge[ConvexHull(points).vertices]
    corners = np.r_[corners, corners[0]]
    walked = np.r_[0, np.abs(np.diff(corners)).cumsum()]
    outline = np.interp(np.arange(0, walked[-1], 3), walked, corners)
    return _fit(outline, 3, vessels.shape, max(vessels.shape), factor)


def _edge(region: np.ndarray) -> np.ndarray:
    """The pixels on a region's boundary, as x + iy."""
    y, x = np.nonzero(region & ~ndimage.binary_erosion(region))
    return x + 1j * y


def _fit(
    outline: np.ndarray, spacing: float, shape: tuple[int, ...], widest: float, factor: int
) -> Frame | None:
    """The circle through three points of an outline that most of the others agree with.

    So a flattened top, a notch or a dark sector does not move it.
    """
    x, y = outline.real, outline.imag
    outline = outline[(x > 1) & (y > 1) & (x < shape[1] - 2) & (y < shape[0] - 2)]
    if len(outline) < _PICKS:
        return None
    picks = outline[np.linspace(0, len(outline) - 1, _PICKS).astype(int)]
    a, b, c = picks[np.array(list(combinations(range(_PICKS), 3))).T]
    ratio = (c - a) / (b - a)
    bent = np.abs(ratio.imag) > 1e-6
    if not bent.any():
        return None
    a, b, ratio = a[bent], b[bent], ratio[bent]
    centres = a + (b - a) * (ratio - np.abs(ratio) ** 2) / (2j * ratio.imag)
    radii = np.abs(a - centres)
    beyond = (np.abs(outline - centres[:, None]) - radii[:, None]) / max(1, 0.008 * min(shape))
    on_rim = np.abs(beyond) < 1
    arcs = (on_rim.sum(1) - 2 * (beyond > 2).sum(1)) * spacing / (2 * np.pi * radii)
    arcs[2 * radii > widest] = 0
    best = arcs.argmax()
    if arcs[best] < _LEAST_ARC:
        return None
    rim = outline[on_rim[best]]
    terms = np.c_[2 * rim.real, 2 * rim.imag, np.ones(len(rim))]
    x, y, rest = np.linalg.lstsq(terms, np.abs(rim) ** 2)[0]
    side = 2 * np.sqrt(rest + x * x + y * y) / _FILL
    # Whole pixels, so that the solver's last digits cannot show in the result.
    return Frame(*(round(factor * v) for v in (y + 0.5 - side / 2, x + 0.5 - side / 2, side)))
