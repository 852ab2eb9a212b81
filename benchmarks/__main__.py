"""Print the table of docs/speed.md, or those of its rows whose work contains a given text."""

import argparse
import os
from importlib import import_module
from pathlib import Path

# A BLAS that is pinned to an older kernel would flatter us. This must precede NumPy's import.
for pin in ("OPENBLAS_CORETYPE", "OPENBLAS_L2_SIZE"):
    os.environ.pop(pin, None)

import threadpoolctl  # noqa: E402

from ecphore.core.resources import format_size, threads  # noqa: E402

from .harness import CASES, Case, best_time, peak_memory  # noqa: E402


def duration(seconds: float) -> str:
    """A time in the unit that suits it."""
    unit, factor = ("s", 1) if seconds >= 1 else ("ms", 1e3) if seconds >= 1e-3 else ("µs", 1e6)
    return f"{float(f'{seconds * factor:.3g}'):g} {unit}"


def measure(case: Case) -> tuple[str, bool]:
    """One row, and whether all answers agreed."""
    contest = case.build()
    ours, answer = best_time(contest.ours)
    times, agreed = {}, True
    for name, job in contest.rivals.items():
        times[name], theirs = best_time(job)
        agreed &= bool(contest.agree(answer, theirs))
        del theirs
    rival = min(times, key=times.__getitem__)
    theirs = times[rival] * contest.scale
    ratio = theirs / ours
    verdict = "none"
    if case.target is not None:
        verdict = f"{case.target:.3g}× {'met' if ratio >= case.target else '**missed**'}"
    cells = [
        case.work,
        duration(ours),
        format_size(peak_memory(contest.ours)),
        rival + (" (scaled from a sample)" if contest.scale != 1 else ""),
        duration(theirs),
        f"{float(f'{ratio:.3g}' if 1 <= ratio < 10 else f'{ratio:.2g}'):g}×",
        verdict if agreed else "ANSWERS DISAGREE",
    ]
    return f"| {' | '.join(cells)} |", agreed


def main() -> int:
    """Run the chosen cases. The exit code is 1 if any answers disagree."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", nargs="*", help="run only the work that contains one of these")
    wanted = parser.parse_args().text
    for module in sorted(Path(__file__).parent.glob("[a-z]*.py")):
        import_module(f"{__package__}.{module.stem}")
    blas = {each.get("architecture") for each in threadpoolctl.threadpool_info()} - {None}
    print(f"{threads()} threads; BLAS kernel: {', '.join(sorted(blas))}\n")
    print(
        "| Work | ecphore | Peak memory | Rival | Its time | Ratio | Target |\n" + "|---" * 7 + "|"
    )
    all_agreed = True
    for case in CASES:
        if not wanted or any(text in case.work for text in wanted):
            row, agreed = measure(case)
            all_agreed &= agreed
            print(row, flush=True)
    return 0 if all_agreed else 1


if __name__ == "__main__":
    raise SystemExit(main())
