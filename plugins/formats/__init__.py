"""The built-in file formats: pictures, arrays and tables."""

from collections.abc import Iterator

from ...core import Plugin, hookimpl
from .arrays import NumPy
from .images import Images

ECPHORE_API = 1


@hookimpl
def ecphore_formats() -> Iterator[Plugin]:
    yield Plugin("image", Images)
    yield Plugin("numpy", NumPy)
