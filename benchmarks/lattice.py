"""The max/min memories against NumPy broadcasting, a row or a cue at a time, in the same dtype."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from .harness import Contest, case, flipped, learned, random_bits, retinas

WIDTH = 2048
#: The rivals' loops cost the same for each row or cue, so they are timed on this many.
ROWS, CUES = 256, 32


@dataclass
class Formula:
    """A model in NumPy. Each function reduces the axis of the pairs, or that of the inputs."""

    learner: dict[str, Any]
    dtype: str
    #: (y[:, i, None], x) -> a row of weights
    learn: Callable[[Any, Any], Any]
    #: (w, cue), or (a row of w, cues) -> answers
    recall: Callable[[Any, Any], Any]
    #: The value of noisy components: that of the kind which the model withstands.
    noise: float
    target: float = 15

    def patterns(self, count: int) -> np.ndarray:
        """Random grey patterns from 1 to 255, or from 1/255 to 1."""
        grey = np.random.default_rng(0).integers(1, 256, (count, WIDTH))
        return (grey if self.dtype == "uint8" else grey / 255).astype(self.dtype)

    def signed(self, x: np.ndarray) -> np.ndarray:
        """Bytes in the narrowest type that holds their differences."""
        return x.astype(np.int16) if self.dtype == "uint8" else x


def _morphological(dtype: str) -> Formula:
    return Formula(
        {"name": "morphological"},
        dtype,
        lambda y, x: (y - x).max(0),
        lambda w, x: (w + x).min(1),
        255 if dtype == "uint8" else 1,
    )


def _implicative(logic: str, dtype: str, learn: Any, recall: Any) -> Formula:
    return Formula({"name": "implicative-fam", "logic": logic}, dtype, learn, recall, 0)


def _godel(y: Any, x: Any) -> Any:
    return np.maximum(y, x <= y).min(0)  # several times faster than np.where


def _max_min(w: Any, x: Any) -> Any:
    return np.minimum(w, x).max(1)


def _max_times(w: Any, x: Any) -> Any:
    return (w * x).max(1)


FORMULAS = {
    "`alpha-beta`": Formula(
        {"name": "alpha-beta"},
        "uint8",
        lambda y, x: (y - x).max(0) + 255,
        lambda w, x: ((w + x).min(1) - 255).clip(0, 255),
        255,
    ),
    **{f"`morphological` {each}": _morphological(each) for each in ("uint8", "float32", "float64")},
    "`kosko-fam`": Formula(
        {"name": "kosko-fam"}, "float32", lambda y, x: np.minimum(y, x).max(0), _max_min, 0
    ),
    "`max-min-fam`": Formula({"name": "max-min-fam"}, "float32", _godel, _max_min, 0),
    "`implicative-fam` Łukasiewicz": _implicative(
        "lukasiewicz",
        "float64",
        lambda y, x: np.minimum((y - x).min(0) + 1, 1),
        lambda w, x: np.maximum((w + x).max(1) - 1, 0),
    ),
    "`implicative-fam` Goguen": _implicative(
        "goguen", "float32", lambda y, x: np.minimum((y / x).min(0), 1), _max_times
    ),
    "`fuzzy-bam`": Formula(
        {"name": "fuzzy-bam"},
        "float32",
        lambda y, x: np.minimum(y, x).max(0),
        lambda w, x: np.maximum(w, x <= w).min(1),
        0,
    ),
    "`ratio-fam`": Formula(
        {"name": "ratio-fam"}, "float32", lambda y, x: (y / x).min(0), _max_times, 0
    ),
    "`median`": Formula(
        {"name": "median"},
        "float32",
        lambda y, x: np.median(y - x, 0),
        lambda w, x: np.median(w + x, 1),
        1,
        target=2,
    ),
}


def _starts_alike(ours: Any, theirs: Any) -> bool:
    return np.allclose(ours[: len(theirs)], theirs, rtol=1e-5, atol=1e-6)


def graded_learning(formula: Formula, count: int) -> Contest:
    """Learn a whole matrix. Left to itself, a Memory would put that off for `alpha-beta`."""
    x = formula.patterns(count)
    wide = formula.signed(x)
    return Contest(
        lambda: learned(x, learner=formula.learner, weights="matrix").weights(),
        {
            "NumPy, by row": lambda: np.stack(
                [formula.learn(y, wide) for y in wide.T[:ROWS, :, None]]
            )
        },
        _starts_alike,
        WIDTH / ROWS,
    )


def graded_recall(formula: Formula, count: int) -> Contest:
    """Recall from cues with noise in a tenth of their components."""
    x = formula.patterns(40)
    memory = learned(x, learner=formula.learner)
    cues = x[np.arange(count) % len(x)]
    cues[np.random.default_rng(1).random(cues.shape) < 0.1] = formula.noise
    w, some = np.asarray(memory.weights()), formula.signed(cues[:CUES])
    theta = x.min(0) if formula.learner["name"] == "implicative-fam" else -np.inf
    return Contest(
        lambda: memory.recall(cues).patterns,
        {
            "NumPy, by cue": lambda: np.maximum([formula.recall(w, cue) for cue in some], theta),
            "NumPy, by row": lambda: np.maximum(
                np.stack([formula.recall(row, some) for row in w], 1), theta
            ),
        },
        _starts_alike,
        count / len(some),
    )


for name, formula in FORMULAS.items():
    count = 40 if name == "`median`" else 512
    for work, build in (
        (f"learn, p = {count}", graded_learning),
        (f"recall, {count} cues", graded_recall),
    ):
        case(f"{name} {work}, N = {WIDTH}", formula.target, formula=formula, count=count)(build)

# With little work, allocating the matrix and judging the answers take most of the time.
for work, build in (("learn, p = 40", graded_learning), ("recall, 40 cues", graded_recall)):
    formula = FORMULAS["`morphological` float32"]
    case(f"`morphological` float32 {work}, N = {WIDTH}", 15, formula=formula, count=40)(build)


@case("binary `alpha-beta` recall, 40 retinas", 50, count=40)
@case("binary `alpha-beta` recall, 1 retina", 50, count=1)
def binary_recall(count: int) -> Contest:
    """Recall from retinas with salt on a hundredth of their pixels."""
    x = retinas().reshape(40, -1)
    memory = learned(x, learner="alpha-beta")
    cues = (x | flipped(x, 0.01))[:count]
    v, some = np.asarray(memory.weights()).view(np.uint8), cues[:2].view(np.uint8)

    def broadcast() -> np.ndarray:
        # Blocks of rows stay in the cache, and β is applied after the minimum.
        blocks = np.split(v, len(v) // 32)
        return np.array([np.concatenate([(b + cue).min(1) for b in blocks]) > 1 for cue in some])

    return Contest(
        lambda: memory.recall(cues).patterns,
        {"uint8 NumPy": broadcast},
        _starts_alike,
        count / len(some),
    )


@case("binary `alpha-beta` matrix, 40 retinas")
def binary_learning() -> Contest:
    """V is 1, plus 1 where a pair has yᵢ on and xⱼ off, less 1 where all have the reverse."""
    x = retinas().reshape(40, -1)

    def by_blas() -> np.ndarray:
        on = x.astype(np.float32)
        v = (on.T[:1024] @ (1 - on) > 0).view(np.int8) + np.int8(1)
        v[~x.any(0)[:1024]] -= x.all(0)
        return v

    return Contest(
        lambda: learned(x, learner="alpha-beta", weights="matrix").weights(),
        {"float32 BLAS": by_blas},
        _starts_alike,
        x.shape[1] / 1024,
    )


@case("`alpha-beta-bam` learn, then recall, N = 4096, p = 2,000; 1,000 cues")
def bidirectional() -> Contest:
    """The rival, too, works out only the rows that select a pair, and counts with BLAS."""
    x, y = random_bits(2000, 4096), random_bits(2000, 4096, seed=1)
    cues = x[:1000] | flipped(x[:1000], 0.1)

    def by_blas() -> np.ndarray:
        shared = cues.astype(np.float32) @ x.astype(np.float32).T
        r, s = shared == x.sum(1), shared == cues.sum(1, keepdims=True)
        one_r, one_s = (each.sum(1, keepdims=True) == 1 for each in (r, s))
        selected = np.where(one_r, r, np.where(one_s, s, r & s))
        return y[selected.argmax(1)] & selected.any(1, keepdims=True)

    return Contest(
        lambda: learned(x, y, learner="alpha-beta-bam").recall(cues).patterns,
        {"float32 BLAS": by_blas},
    )
