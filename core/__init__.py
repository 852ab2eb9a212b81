"""Everything that a plugin may use. The built-in plugins get nothing more."""

from .classifying import Classes
from .columns import column_key
from .component import Component
from .contracts import (
    Answer,
    Contents,
    FixedThreshold,
    Format,
    Matcher,
    Matches,
    Preprocessor,
    Reading,
    Recaller,
    Status,
    Threshold,
)
from .errors import (
    ConfigError,
    EcphoreError,
    InputError,
    LimitError,
    PluginError,
    StoreError,
    suggest,
)
from .export import spreadsheet_text
from .hooks import API_VERSION, Plugin, Preset, hookimpl
from .learner import ArraySpec, Band, Batch, Learner, LowRank, Merge, Tile, int_type
from .matrix import Loaded, Matrix, spans
from .network import Network
from .patterns import Array, Patterns, magnitude
from .pictures import as_mask, cut_at_mid_grey, faces_left, is_colour, luma
from .query import Query, iterate
from .resemblance import resembles
from .resources import budget, may_cache, parallel, parallel_map, require_memory
from .similarity import best, correlate, nearest
from .space import ENCODINGS, Domain, Label, Layout, Mode, Space, white

__all__ = [
    "API_VERSION",
    "ENCODINGS",
    "Answer",
    "Array",
    "ArraySpec",
    "Band",
    "Batch",
    "Classes",
    "Component",
    "ConfigError",
    "Contents",
    "Domain",
    "EcphoreError",
    "FixedThreshold",
    "Format",
    "InputError",
    "Label",
    "Layout",
    "Learner",
    "LimitError",
    "Loaded",
    "LowRank",
    "Matcher",
    "Matches",
    "Matrix",
    "Merge",
    "Mode",
    "Network",
    "Patterns",
    "Plugin",
    "PluginError",
    "Preprocessor",
    "Preset",
    "Query",
    "Reading",
    "Recaller",
    "Space",
    "Status",
    "StoreError",
    "Threshold",
    "Tile",
    "as_mask",
    "best",
    "budget",
    "column_key",
    "correlate",
    "cut_at_mid_grey",
    "faces_left",
    "hookimpl",
    "int_type",
    "is_colour",
    "iterate",
    "luma",
    "magnitude",
    "may_cache",
    "nearest",
    "parallel",
    "parallel_map",
    "require_memory",
    "resembles",
    "spans",
    "spreadsheet_text",
    "suggest",
    "white",
]
