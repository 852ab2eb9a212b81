"""Times ecphore and its rivals on the same work, and checks that their answers agree."""

import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
import psutil

import ecphore

Job = Callable[[], Any]


@dataclass
class Contest:
    """One piece of work, done by ecphore and by each rival. The fastest rival counts."""

    ours: Job
    rivals: Mapping[str, Job]
    #: Given our answer and a rival's.
    agree: Callable[[Any, Any], Any] = np.array_equal
    #: For a rival that is timed on a part of the work: the whole over that part.
    scale: float = 1


@dataclass
class Case:
    """A row of the table. `target` is the least ratio of the rival's time to ours, if any."""

    work: str
    target: float | None
    build: Callable[[], Contest]


CASES: list[Case] = []


def case(work: str, target: float | None = 2, **arguments: Any) -> Callable[[Any], Any]:
    """Enrol a function that sets up a Contest from `arguments`. Stack it for several sizes."""

    def enrol(build: Callable[..., Contest]) -> Callable[..., Contest]:
        CASES.append(Case(work, target, lambda: build(**arguments)))
        return build

    return enrol


@dataclass
class Command:
    """A job that is a whole process; its answer is what it prints."""

    arguments: list[Any]
    before: Job = lambda: None

    def __call__(self) -> str:
        command = list(map(str, self.arguments))
        return subprocess.run(command, check=True, capture_output=True, text=True).stdout

    def peak(self) -> int:
        """The most memory that the process held, sampled as it runs."""
        process, most = psutil.Popen(list(map(str, self.arguments)), stdout=subprocess.DEVNULL), 0
        while process.poll() is None:
            most = max(most, process.memory_info().rss)
            time.sleep(0.002)
        return most


def cli(*arguments: Any, before: Job = lambda: None) -> Command:
    """The installed `ecphore` command. `before` runs, untimed, ahead of each call."""
    return Command([Path(sys.executable).with_name("ecphore"), *arguments], before)


def python(code: str, before: Job = lambda: None) -> Command:
    """A Python one-liner or script."""
    return Command([sys.executable, "-c", code], before)


def best_time(job: Job, seconds: float = 1.0) -> tuple[float, Any]:
    """The shortest of at least two calls, repeated for about `seconds`, and the answer."""
    time.sleep(0.2)  # BLAS threads go on spinning after a call, and would slow whoever is next
    times: list[float] = []
    while len(times) < 2 or sum(times[1:]) < seconds:
        getattr(job, "before", lambda: None)()
        answer = None  # freed before the clock starts
        start = time.perf_counter()
        answer = job()
        times.append(time.perf_counter() - start)
    return min(times), answer


def peak_memory(job: Job) -> int:
    """The most that one call allocates, or for a command, that its process holds."""
    if isinstance(job, Command):
        job.before()
        return job.peak()
    tracemalloc.start()
    job()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return peak


@cache
def _scratch() -> tempfile.TemporaryDirectory[str]:
    return tempfile.TemporaryDirectory(prefix="ecphore-")


def scratch(name: str) -> Path:
    """A free path that is removed when the process ends."""
    return Path(tempfile.mkdtemp(dir=_scratch().name)) / name


def retina_files() -> list[Path]:
    """The files of the 40 retinas in ECPHORE_DATA; none if that is not set."""
    if not (folder := os.environ.get("ECPHORE_DATA")):
        return []
    data = Path(folder)
    return sorted(data.glob("chase_db1/*_1stHO.png")) + sorted(data.glob("hrf/*.tif"))


@cache
def retinas() -> np.ndarray:
    """The 40 retinas from ECPHORE_DATA or, without it, 40 generated ones."""
    files = retina_files()
    return (
        learned(files, preset="retina-thesis").patterns() > 0 if files else ecphore.vessel_trees(40)
    )


def random_bits(count: int, size: int, seed: int = 0) -> np.ndarray:
    """Random bool patterns."""
    return np.random.default_rng(seed).integers(0, 2, (count, size), dtype=bool)


def flipped(patterns: np.ndarray, share: float, count: int | None = None) -> np.ndarray:
    """`count` cues: the bool patterns in turn, each with a share of its bits flipped."""
    cues = patterns[np.arange(count or len(patterns)) % len(patterns)]
    return cues ^ (np.random.default_rng(1).random(cues.shape, np.float32) < share)


def signs(patterns: np.ndarray) -> np.ndarray:
    """Bool patterns as flat float32 ±1."""
    return patterns.reshape(len(patterns), -1).astype(np.float32) * 2 - 1


def learned(x: Any, y: Any = None, **config: Any) -> "ecphore.Memory":
    """A memory that has learned `x`."""
    memory = ecphore.Memory(**config)
    memory.learn(x, y)
    return memory
