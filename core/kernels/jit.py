"""How every kernel is compiled, and the popcount that most of them share."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.extending import intrinsic

from ..resources import listener

F = TypeVar("F", bound=Callable[..., Any])


class _Announcer(event.Listener):
    def on_start(self, _: Any) -> None:
        listener().compiling()

    def on_end(self, _: Any) -> None:
        pass


event.register("numba:compile", _Announcer())


def kernel(function: F, *, reassociate: bool = False) -> F:
    """Compile on first use, release the GIL, and cache the machine code on disk.

    Kernels are threaded with `parallel`, not `prange`: numba's own threading aborts the process
    when two user threads call at once. `reassociate` lets float sums vectorise, at the price of
    last digits that depend on the processor.
    """
    options = {"nogil": True, "error_model": "numpy", "fastmath": reassociate and {"reassoc"}}
    try:
        return numba.njit(cache=True, **options)(function)
    except RuntimeError:  # neither the install nor the home folder can be written
        return numba.njit(**options)(function)


@intrinsic
def popcount(context: Any, word: Any) -> Any:
    """The set bits of a uint64, as an int64. LLVM vectorises loops over it."""
    return numba.int64(numba.uint64), lambda context, builder, _, args: builder.ctpop(args[0])
