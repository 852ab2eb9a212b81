"""How every kernel is compiled, and the popcount that most of them share."""

from collections.abc import Callable
from typing import Any, TypeVar

import numba
from numba.core import event
from numba.core.registry import cpu_target
from numba.extending import intrinsic

from ..resources import listener

F = TypeVar("F", bound=Callable[..., Any])

#: What the processor that numba compiles for can do, such as "+avx2".
FEATURES: list[str] = cpu_target.target_context.codegen().magic_tuple()[2].split(",")
#: The bytes in its vector registers. Wider vectors would push a kernel's sums out of them.
VECTOR = 64 if "+avx512bw" in FEATURES else 32 if "+avx2" in FEATURES else 16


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
