"""NumPy and MATLAB files. Nothing is ever unpickled."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from ...core import Array, Contents, EcphoreError, Format, InputError, Reading


class NumPy(Format):
    """NumPy's .npy and .npz files."""

    suffixes = (".npy", ".npz")

    def read(self, path: Path, reading: Reading) -> Contents:
        with path.open("rb") as file, _unreadable(path, "NumPy"):
            loaded = np.load(file, allow_pickle=False)
            arrays = {"": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
        return Contents([a[None] for a in arrays.values()])

    def write(self, path: Path, pattern: Array) -> None:
        with path.open("wb") as file:
            (np.savez_compressed if path.suffix.lower() == ".npz" else np.save)(file, pattern)


@contextmanager
def _unreadable(path: Path, kind: str) -> Iterator[None]:
    try:
        yield
    except (EcphoreError, MemoryError):
        raise
    except Exception as error:
        raise InputError(f"{path} is no {kind} file, or is damaged: {error}.") from None
