"""The general preprocessors: tone, geometry, ranges and binary codes."""

from collections.abc import Iterator

from ...core import Plugin, hookimpl
from .codes import JohnsonMobius, TwoRail
from .geometry import Dilate, Orientation, Resize
from .ranges import Quantize, Scale
from .tone import Binarize, Grayscale, Invert

ECPHORE_API = 1


@hookimpl
def ecphore_preprocessors() -> Iterator[Plugin]:
    yield Plugin("grayscale", Grayscale)
    yield Plugin("binarize", Binarize)
    yield Plugin("invert", Invert)
    yield Plugin("dilate", Dilate)
    yield Plugin("resize", Resize)
    yield Plugin("orientation", Orientation)
    yield Plugin("scale", Scale)
    yield Plugin("quantize", Quantize)
    yield Plugin("johnson-mobius", JohnsonMobius)
    yield Plugin("two-rail", TwoRail)
