"""The built-in file formats: pictures, arrays and tables."""

from collections.abc import Iterator

from ...core import Plugin, hookimpl
from .arrays import Matlab, NumPy
from .images import Images
from .tables import Tables

ECPHORE_API = 1


@hookimpl
def ecphore_formats() -> Iterator[Plugin]:
    yield Plugin("image", Images)
    yield Plugin("numpy", NumPy)
    yield Plugin("matlab", Matlab)
    yield Plugin("table", Tables)
