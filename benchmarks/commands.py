"""Each command as a whole process, beside the imports that no Python program for its job avoids."""

import json
import shutil
from collections.abc import Callable
from functools import cache
from pathlib import Path

import ecphore

from .harness import Command, Contest, case, cli, flipped, python, retinas, scratch
from .preparation import save_masks

Says = Callable[[str], bool]


@cache
def files() -> tuple[Path, Path, Path]:
    """A folder of 40 masks, a knowledge base of them, and a damaged copy of the first."""
    folder, kb = save_masks(retinas())[0].parent, scratch("kb.zarr")
    ecphore.create(kb).learn(folder)
    return folder, kb, save_masks(flipped(retinas(), 0.2, 1))[0]


def beside(imports: str, command: Command, says: Says) -> Contest:
    """A command, which must print the right thing, against a bare import."""
    rivals = {f"`import {imports}`": python(f"import {imports}")}
    return Contest(command, rivals, lambda printed, _: says(printed))


@case("`ecphore plugins`", 1 / 3, command="plugins")
@case("`ecphore info`", 1 / 3, command="info")
@case("`ecphore --help`", 1 / 3, command="--help")
def quick(command: str) -> Contest:
    arguments = [command, files()[1]] if command == "info" else [command]
    return beside("numpy", cli(*arguments), lambda printed: "learn" in printed)


@case("`ecphore classify`, one image", None, command="classify")
@case("`ecphore identify`, one image", None, command="identify")
@case("`ecphore recall`, one image", 0.4, command="recall")
def one_image(command: str) -> Contest:
    _, kb, cue = files()
    out = ["--out", scratch("out")] if command == "recall" else []
    return beside("numba, zarr", cli(command, kb, cue, *out, "--json"), _names_the_first)


def _names_the_first(printed: str) -> bool:
    row = json.loads(printed)
    return row.get("match", row.get("label")) == "00000"


@case("`ecphore copy`, 40 patterns to HDF5", None, command="copy")
@case("`ecphore forget`, one of 40", None, command="forget")
@case("`ecphore names`", None, command="names")
@case("`ecphore learn`, 40 images", None, command="learn")
def writing(command: str) -> Contest:
    (folder, kb, _), work = files(), scratch("work")

    def rewind() -> None:
        shutil.rmtree(work, ignore_errors=True)
        shutil.copytree(kb, work / "kb.zarr")

    arguments, expected = {
        "learn": ([work / "new.zarr", folder], "Learned 40"),
        "names": ([kb], "00039"),
        "forget": ([work / "kb.zarr", "00007"], "Forgot 1"),
        "copy": ([kb, work / "kb.h5"], "Copied 40"),
    }[command]
    return beside(
        "numba, zarr", cli(command, *arguments, before=rewind), lambda out: expected in out
    )


@case("`ecphore demo`", None)
def demo() -> Contest:
    return beside("numba, zarr", cli("demo", scratch("demo")), lambda printed: "40/40" in printed)


@case("`ecphore run`, a small experiment with its report", None)
def run() -> Contest:
    experiment = scratch("small.toml")
    experiment.write_text(
        'models = [{ learner = ["hebb", "projection"] }]\n'
        'noise = { flip = [0.1, 0.3] }\nstored = [5, 20]\ndata = { generate = "random" }\n'
    )
    command = cli("run", experiment, "--out", experiment.parent / "out")
    return beside("numba, matplotlib.figure", command, lambda printed: "projection" in printed)
