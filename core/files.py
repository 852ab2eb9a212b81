"""Finds the pattern files among the paths that a user gave, and names them."""

import os
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path

from .contracts import Format
from .errors import InputError
from .registry import Registry


@dataclass(frozen=True)
class PatternFile:
    """A file, the name of its pattern, and the format that reads it."""

    path: Path
    name: str
    format: Format


def formats(registry: Registry) -> dict[str, Format]:
    """The format for each suffix."""
    built = (registry.build(Format, {"name": name}) for name in registry.entries("format"))
    return {suffix: each for each in built for suffix in each.suffixes}


def find_files(
    paths: Iterable[str | os.PathLike[str]], registry: Registry
) -> tuple[list[PatternFile], list[str]]:
    """The files to read, each folder's in name order, and those in the folders to pass over."""
    readers = formats(registry)
    found: dict[str, PatternFile] = {}
    skipped: list[str] = []
    given = [Path(path).expanduser() for path in paths]
    for root in given:
        if not root.exists():
            raise InputError(f"There is no file or folder {root}.")
        if not root.is_dir() and root.suffix.lower() not in readers:
            raise InputError(f"Cannot read {root}: known suffixes are {' '.join(sorted(readers))}.")
        folder, files = (root, walk(root)) if root.is_dir() else (root.parent, [root])
        for path in files:
            below = path.relative_to(folder)
            hidden = path != root and any(
                part[0] == "." or part == "__MACOSX" for part in below.parts
            )
            if hidden or path.suffix.lower() not in readers:
                skipped.append(str(path))
            else:
                file = PatternFile(path, _name(below.with_suffix("")), readers[path.suffix.lower()])
                found.setdefault(os.path.abspath(path), file)  # noqa: PTH100 (links keep their names)
    if not found:
        raise InputError(f"No pattern files in {', '.join(map(str, given))}.")
    return _tell_apart(found), skipped


def walk(root: Path) -> list[Path]:
    """Every file below a folder, in name order."""

    def refuse(error: OSError) -> None:
        raise InputError(f"Cannot read the folder {error.filename}: {error.strerror}.")

    files, visited = [], set()
    for folder, subfolders, names in os.walk(root, onerror=refuse, followlinks=True):
        if (real := os.path.realpath(folder)) in visited:
            subfolders.clear()
            continue
        visited.add(real)
        subfolders.sort()
        files += [Path(folder, name) for name in names]
    return sorted(files, key=lambda path: path.parts)


def _name(path: Path) -> str:
    # macOS spells accents apart from their letters, and keyboards do not.
    return unicodedata.normalize(
        "NFC", os.fsencode(path.as_posix()).decode(errors="backslashreplace")
    )


def _tell_apart(files: dict[str, PatternFile]) -> list[PatternFile]:
    """Files that would share a name get more of their path and, if need be, their suffix."""
    groups = defaultdict(list)
    for path, file in files.items():
        groups[file.name].append(Path(path))
    for name, paths in groups.items():
        if len(paths) > 1:
            depth = name.count("/")
            common = os.path.commonpath([path.parents[depth] for path in paths])
            longer = [path.relative_to(common) for path in paths]
            if len({path.with_suffix("") for path in longer}) == len(paths):
                longer = [path.with_suffix("") for path in longer]
            for key, below in zip(map(str, paths), longer, strict=True):
                files[key] = replace(files[key], name=_name(below))
    return list(files.values())
