"""The field of view: the circle in which a fundus camera shows the retina."""

from itertools import combinations
from typing import NamedTuple

import numpy as np
from PIL import Image
from scipy import ndimage
from scipy.spatial import ConvexHull

# The share of a frame's side that the field fills. Cameras leave about this margin themselves.
FILL = 0.97
_THUMBNAIL = 256


class Frame(NamedTuple):
    """A square around the field of view, in pixels of the image. It may reach past the edges."""

    top: float
    left: float
    side: float

    def cut(self, image: np.ndarray, size: int) -> np.ndarray:
        """This square of `image` as float32 of `size` × `size`, with zeros past the edges."""
        box = np.array([self.left, self.top, self.left + self.side, self.top + self.side])
        whole = np.r_[np.floor(box[:2]), np.ceil(box[2:])]
        picture = Image.fromarray(image.astype(np.float32)).crop(tuple(whole.tolist()))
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
    factor = max(1, min(image.shape[:2]) // _THUMBNAIL)
    planes = np.moveaxis(np.atleast_3d(image), 2, 0)
    small = [Image.fromarray(plane.astype(np.float32)).reduce(factor) for plane in planes]
    return np.dstack([np.asarray(plane) for plane in small]), factor


def lit_region(small: np.ndarray) -> np.ndarray:
    """Where a photograph's thumbnail shows the retina, and not the black or white surround."""
    brightest, darkest = small.max(2), small.min(2)
    low, high = np.percentile(brightest, [2, 90])
    corners = darkest[[0, 0, -1, -1], [0, -1, 0, -1]]
    # Without any surround the darkest pixels are retina too.
    black = low if low < 0.2 * high else 0.0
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


def fitted_frame(region: np.ndarray, factor: int) -> Frame | None:
    """The frame of the circle that bounds `region`, a thumbnail; None if its outline is not round.

    The circle is the one through three points of the convex outline that most of the outline
    agrees with, so a flattened top, a notch or a dark sector does not move it.
    """
    outline, spacing = _outline(region)
    if len(outline) < 24:
        return None
    picks = outline[np.linspace(0, len(outline) - 1, 24).astype(int)]
    a, b, c = picks[np.array(list(combinations(range(24), 3))).T]
    ratio = (c - a) / (b - a)
    bent = np.abs(ratio.imag) > 1e-6
    if not bent.any():
        return None
    a, b, ratio = a[bent], b[bent], ratio[bent]
    centres = a + (b - a) * (ratio - np.abs(ratio) ** 2) / (2j * ratio.imag)
    radii = np.abs(a - centres)
    beyond = (np.abs(outline - centres[:, None]) - radii[:, None]) / (0.008 * min(region.shape))
    on_rim = np.abs(beyond) < 1
    support = (on_rim.sum(1) - 2 * (beyond > 2).sum(1)) * (radii < max(region.shape))
    best = support.argmax()
    if support[best] * spacing < 0.2 * 2 * np.pi * radii[best]:
        return None
    rim = outline[on_rim[best]]
    terms = np.c_[2 * rim.real, 2 * rim.imag, np.ones(len(rim))]
    x, y, rest = np.linalg.lstsq(terms, np.abs(rim) ** 2)[0]
    side = 2 * np.sqrt(rest + x * x + y * y) / FILL
    # Whole pixels, so that the solver's last digits cannot show in the result.
    return Frame(*(round(factor * v) for v in (y + 0.5 - side / 2, x + 0.5 - side / 2, side)))


def _outline(region: np.ndarray) -> tuple[np.ndarray, float]:
    """Even steps x + iy along the convex hull, less those at the image's edge; and their length."""
    y, x = np.nonzero(region & ~ndimage.binary_erosion(region))
    points = np.c_[x, y]
    if len(points) < 3 or np.linalg.matrix_rank(points - points[0]) < 2:
        return np.empty(0, complex), 0.0
    corners = (x + 1j * y)[ConvexHull(points).vertices]
    corners = np.r_[corners, corners[0]]
    walked = np.r_[0, np.abs(np.diff(corners)).cumsum()]
    steps = np.interp(np.arange(240) * walked[-1] / 240, walked, corners)
    rows, columns = region.shape
    margin = np.minimum.reduce(
        [steps.real, steps.imag, columns - 1 - steps.real, rows - 1 - steps.imag]
    )
    return steps[margin > 1], walked[-1] / 240
