"""Brings pictures from files, whose depth and colour mode are accidents, to one form."""

from collections.abc import Sequence

import numpy as np

from .patterns import Array
from .space import Space


def is_colour(batch: Array) -> bool:
    """Whether a batch is (count, height, width, RGB)."""
    return batch.ndim == 4 and batch.shape[3] == 3


def luma(batch: Array) -> Array:
    """The grey version of a colour batch, in its dtype (ITU-R BT.601). Others pass through."""
    if not is_colour(batch):
        return batch
    if batch.dtype.kind == "f":
        red, green, blue = (batch[..., channel] for channel in range(3))
        return green + 0.299 * (red - green) + 0.114 * (blue - green)  # exact where all are equal
    if batch.dtype == np.uint8 and batch.size > 2**16:
        from PIL import Image

        strip = Image.fromarray(batch.reshape(-1, *batch.shape[2:]))
        return np.array(strip.convert("L")).reshape(batch.shape[:3])
    # In whole numbers, with Pillow's weights, so that no processor rounds differently.
    wide = np.uint32 if batch.dtype in (bool, np.uint8, np.uint16) else np.int64
    grey = np.full(batch.shape[:3], 2**15, wide)
    for channel, weight in enumerate((19595, 38470, 7471)):
        grey += batch[..., channel].astype(wide) * weight
    return (grey >> 16).astype(batch.dtype)


def white(dtype: np.dtype) -> int:
    """The value of white in a picture of this dtype."""
    return int(np.iinfo(dtype).max) if dtype in (np.uint8, np.uint16) else 1


def as_mask(pixels: Array) -> Array | None:
    """A grey picture as bool, if it has only black and white: 0 and 1, or nearly the extremes."""
    if pixels.ndim != 2:
        return None
    least, most, top = pixels.min().item(), pixels.max().item(), white(pixels.dtype)
    margin = top // 16 if top > 1 else 0
    if least == most:
        return np.full(pixels.shape, most > 0) if most in (0, top) else None
    if (least, most) not in ((0, 1), (0, 255)) and not 0 <= least <= margin < top - margin <= most:
        return None
    mask = pixels == most
    two = np.count_nonzero(mask) + np.count_nonzero(pixels == least) == pixels.size
    return mask if two else None


def faces_left(batch: Array) -> Array:
    """Per picture: in the middle half of the rows, is the left quarter whiter than the right?"""
    height, quarter = batch.shape[1], max(1, batch.shape[2] // 4)
    middle, rest = batch[:, height // 4 : height - height // 4], tuple(range(1, batch.ndim))
    return middle[:, :, :quarter].sum(rest) > middle[:, :, -quarter:].sum(rest)


def harmonise(batches: Sequence[Array], space: Space | None, binary: bool) -> list[Array]:
    """Pictures at one depth, that of `space` if it has one, and in colour if any of them is.

    For a binary memory they are cut at mid-grey. Masks become 0 and 255, so that they can share a
    memory with grey pictures.
    """
    if any(batch.dtype not in (bool, np.uint8, np.uint16) for batch in batches):
        return list(batches)  # a preprocessor has chosen the values
    colour = space is not None and len(space.shape) == 3 and space.shape[2] == 3
    if binary:
        batches = [batch if colour else luma(batch) for batch in batches]
        batches = [batch if batch.dtype == bool else _cut(batch) for batch in batches]
    depth = np.result_type(np.uint8, *(batch.dtype for batch in batches))
    if space is not None and space.domain != "binary" and space.dtype in ("uint8", "uint16"):
        depth = np.dtype(space.dtype)
    colour = colour or any(map(is_colour, batches))
    batches = [_at_depth(batch, depth) for batch in batches]
    if space is not None and space.domain == "unit" and space.range == (0, 1):
        batches = [batch / white(depth) for batch in batches]
    return [np.repeat(b[..., None], 3, 3) if colour and b.ndim == 3 else b for b in batches]


def _cut(batch: Array) -> Array:
    return batch > (0 if batch.max() == 1 else white(batch.dtype) // 2)


def _at_depth(batch: Array, depth: np.dtype) -> Array:
    if batch.dtype == depth:
        return batch
    if white(batch.dtype) > white(depth):
        return np.rint(batch / 257).astype(depth)
    return batch.astype(depth) * (white(depth) // white(batch.dtype))
