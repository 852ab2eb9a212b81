"""Time and memory at ten times the size. `python -m benchmarks.growth` prints the table."""

from collections.abc import Callable

import numpy as np

import ecphore

from .harness import Job, best_time, flipped, learned, peak_memory, random_bits
from .preparation import save_masks


def patterns(learner: str, count: int) -> np.ndarray:
    """Patterns of 1024 components that the learner takes."""
    bits = random_bits(count, 1024)
    return bits + np.float32(1) if learner == "ratio-fam" else bits


def more_patterns(learner: str, factor: int) -> Job:
    """Learn 30 patterns or 300, and recall 30 cues in one step."""
    x = patterns(learner, 30 * factor)
    y = x if learner == "bam" else None
    return lambda: learned(x, y, learner=learner).recall(x[:30], max_steps=1)


def more_cues(learner: str, factor: int) -> Job:
    """Recall 300 cues or 3,000 from 30 patterns."""
    x = patterns(learner, 30)
    memory = learned(x, x if learner == "bam" else None, learner=learner)
    cues = np.tile(x, (10 * factor, 1))
    return lambda: memory.recall(cues)


def more_files(factor: int) -> Job:
    """Learn 300 files or 3,000."""
    folder = save_masks(random_bits(300 * factor, 1024).reshape(-1, 32, 32))[0].parent
    return lambda: learned(folder)


def more_calls(factor: int) -> Job:
    """Learn 300 patterns or 3,000, one a call."""
    x = random_bits(300 * factor, 1024)

    def job() -> None:
        memory = ecphore.Memory()
        for pattern in x:
            memory.learn(pattern)

    return job


def larger_gallery(factor: int) -> Job:
    """Identify 256 cues among 10⁴ patterns or 10⁵."""
    x = random_bits(10_000 * factor, 1024)
    memory, cues = learned(x), flipped(x, 0.2, 256)
    return lambda: memory.identify(cues)


def growth(build: Callable[[int], Job]) -> tuple[float, float]:
    """By what factors time and peak memory grow."""
    small, large = build(1), build(10)
    time = best_time(large, 0.2)[0] / best_time(small, 0.2)[0]
    return time, peak_memory(large) / peak_memory(small)


def main() -> None:
    """Print the worst learner for patterns and for cues, and then the other jobs."""
    learners = list(ecphore.Registry.discover().entries("learner"))
    print("| Ten times the | Time | Memory |\n|---|---|---|")
    for what, job in (("patterns", more_patterns), ("cues", more_cues)):
        rows = {name: growth(lambda k, n=name, j=job: j(n, k)) for name in learners}
        cells = []
        for column in (0, 1):
            worst = sorted(((row[column], name) for name, row in rows.items()), reverse=True)
            cells.append(", ".join(f"{factor:.1f}× `{name}`" for factor, name in worst[:3]))
        print(f"| {what}, the three worst learners | {' | '.join(cells)} |")
    for what, build in (("files", more_files), ("calls", more_calls), ("gallery", larger_gallery)):
        print("| {} | {:.1f}× | {:.1f}× |".format(what, *growth(build)))


if __name__ == "__main__":
    main()
