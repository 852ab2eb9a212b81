"""Knowledge bases: memories that last, in Zarr or HDF5. docs/format.md specifies what is stored."""

from .copying import copy
from .knowledge_base import KnowledgeBase, create, open, stored_config
from .report import Info, info

__all__ = ["Info", "KnowledgeBase", "copy", "create", "info", "open", "stored_config"]
