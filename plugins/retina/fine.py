"""The fine search: the exact pose of a cue over one pattern, and how alike they are there."""

import numpy as np

from ...core.kernels.jit import kernel
from .canvas import CENTRE, SIDE, blur, lay_over, sample

# In pixels. Each is tried once in each direction of each move.
_STEPS = (1, 1, 0.5, 0.5, 0.25, 0.125)
# Below this many shared pixels, chance alone reaches high correlations.
_ENOUGH = 0.35 * SIDE**2
# Interpolation blurs least at whole pixels, where the search would stick. Points spread evenly
# within their pixels (the R2 sequence) are blurred alike at every pose.
_DITHER = np.arange(SIDE**2)[:, None] * np.array([0.7548776662, 0.5698402910]) % 1 - 0.5


def detail(canvas: np.ndarray) -> np.ndarray:
    """A band-pass that keeps single vessels and drops how dense they lie."""
    near = blur(canvas, 1, 1)
    return near - blur(blur(near, 2, 1), 2, 2)


@kernel
def _agreement(cue: np.ndarray, points: np.ndarray, pose: np.ndarray) -> float:
    total = 0.0
    for k in range(len(points)):
        total += sample(cue, pose, points[k, 0], points[k, 1])
    return total


def refine(cue: np.ndarray, stored: np.ndarray, pose: np.ndarray, free: np.ndarray) -> np.ndarray:
    """The nearby pose at which the cue's detail is greatest under the stored vessels.

    `free` says which may change: the shift down, the shift right, the scale, the angle.
    """
    shared = (stored > 0.5) & (lay_over(cue, pose) != 0)
    if not shared.any():
        return pose
    points = np.argwhere(shared) - CENTRE
    points += _DITHER[: len(points)]
    # Turning and scaling about the middle of the shared vessels leaves the best shift as it is.
    y, x = points.mean(0).round(2) * free[0]
    (cos, sin), lever = pose[:2], 0.3 * SIDE
    y, x = cos * y - sin * x, sin * y + cos * x
    moves = np.array([(0, 0, lever, 0), (0, 0, 0, lever), (cos, sin, -y, -x), (-sin, cos, x, -y)])
    moves = np.concatenate([step / lever * moves[free] for step in _STEPS])
    return _climb(cue, points, pose, moves)


def _climb(cue: np.ndarray, points: np.ndarray, pose: np.ndarray, moves: np.ndarray) -> np.ndarray:
    best = _agreement(cue, points, pose)
    for move in moves:
        for trial in (pose + move, pose - move):
            agreement = _agreement(cue, points, trial)
            if agreement > best:
                best, pose = agreement, trial
                break
    return pose


def likeness(cue: np.ndarray, known: np.ndarray, stored: np.ndarray, pose: np.ndarray) -> float:
    """The correlation of the slopes of two details, where both have something to show.

    Slopes, unlike brightness, disagree where vessels cross, as those of strangers mostly do.
    """
    shared = lay_over(known, pose)
    both, first, second, area = _slope_products(lay_over(cue, pose), stored, shared)
    if min(first, second) < 1e-6:
        return 0.0
    return float(both / np.sqrt(first * second) * np.sqrt(min(1.0, area / _ENOUGH)))


@kernel
def _slope_products(
    a: np.ndarray, b: np.ndarray, shared: np.ndarray
) -> tuple[float, float, float, int]:
    ab = aa = bb = 0.0
    area = 0
    for y in range(1, SIDE - 1):
        for x in range(1, SIDE - 1):
            if min(shared[y - 1, x], shared[y + 1, x], shared[y, x - 1], shared[y, x + 1]) > 0.99:
                a_down, a_right = a[y + 1, x] - a[y - 1, x], a[y, x + 1] - a[y, x - 1]
                b_down, b_right = b[y + 1, x] - b[y - 1, x], b[y, x + 1] - b[y, x - 1]
                ab += a_down * b_down + a_right * b_right
                aa += a_down * a_down + a_right * a_right
                bb += b_down * b_down + b_right * b_right
                area += 1
    return ab, aa, bb, area
