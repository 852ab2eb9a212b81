"""The checks of preprocessors and formats catch the mistakes they are there for."""

from dataclasses import replace

import numpy as np
import pytest

from ecphore.core import Array, Contents, Format, InputError, Preprocessor, testing
from ecphore.core.testing import ConformanceError, formats, preprocessors


class Centre(Preprocessor):
    """Subtract the first batch's mean pattern."""

    mean: Array | None = None

    def fit(self, batch):
        return replace(self, mean=batch.mean(0))

    def apply(self, batch):
        return batch - self.mean

    def invert(self, batch):
        return batch + self.mean


class AssignsInFit(Centre):
    def fit(self, batch):
        self.mean = batch.mean(0)


class ReturnsNothingFromFit(Centre):
    def fit(self, batch):
        replace(self, mean=batch.mean(0))


class AssumesPictures(Preprocessor):
    def apply(self, batch):
        return batch[:, ::2, ::2]


class RefusesAll(Preprocessor):
    def apply(self, batch):
        raise InputError("It takes spectra.")


class InvertsInPlace(Centre):
    def invert(self, batch):
        batch += self.mean
        return batch


class Dithers(Preprocessor):
    def apply(self, batch):
        return batch + np.random.default_rng().random(batch.shape)


class CentresEachBatch(Preprocessor):
    def apply(self, batch):
        return batch - batch.mean(0)


class InvertsWrongly(Centre):
    def invert(self, batch):
        return batch - self.mean


class HidesWhatItFitted(Preprocessor):
    def fit(self, batch):
        vars(self)["mean"] = batch.mean()
        return self

    def apply(self, batch):
        return batch - vars(self).get("mean", 0.0)


class KeepsAFunction(Preprocessor):
    def apply(self, batch):
        return vars(self).setdefault("same", lambda each: each)(batch)


class Raw(Format):
    """NumPy's format under another suffix."""

    suffixes = (".raw",)

    def load(self, path):
        try:
            return np.load(path)
        except (ValueError, EOFError) as error:
            raise InputError(f"{path} is damaged: {error}") from None

    def read(self, path, reading):
        return Contents([self.load(path)[None]])

    def write(self, path, pattern):
        with path.open("wb") as file:
            np.save(file, pattern)


class HasNoSuffix(Raw):
    suffixes = ()


class WritesElsewhere(Raw):
    def write(self, path, pattern):
        np.save(path, pattern)


class ReturnsAnArray(Raw):
    def read(self, path, reading):
        return self.load(path)


class MiscountsLabels(Raw):
    def read(self, path, reading):
        return replace(super().read(path, reading), labels=["a", "b"])


class Repairs(Raw):
    def load(self, path):
        with path.open("ab") as file:
            file.write(b"\n")
        return super().load(path)


class Flickers(Raw):
    def load(self, path):
        return super().load(path) + np.random.default_rng().random()


class Rounds(Raw):
    def write(self, path, pattern):
        super().write(path, pattern.astype(int))


class SwapsBlackAndWhite(Raw):
    def read(self, path, reading):
        return Contents([self.load(path)[None] == 0], picture=True)


class LetsErrorsThrough(Raw):
    def load(self, path):
        return np.load(path)


class NamesNoFile(Raw):
    def load(self, path):
        try:
            return super().load(path)
        except InputError:
            raise InputError("Bad file.") from None


class KeepsAGenerator(Raw):
    def load(self, path):
        vars(self)["parts"] = (part for part in path.parts)
        return super().load(path)


WRONG = [
    (AssignsInFit, "runs", "dataclasses.replace"),
    (ReturnsNothingFromFit, "runs", "returns None.*dataclasses.replace"),
    (AssumesPictures, "runs", "rows of bits.*Raise InputError"),
    (RefusesAll, "runs", "It takes spectra.*patterns="),
    (InvertsInPlace, "untouched", "invert changes.*copy"),
    (Dithers, "repeats", "self.seed"),
    (CentresEachBatch, "batches", "other patterns"),
    (InvertsWrongly, "inverse", "Mend invert"),
    (HidesWhatItFitted, "reopening", "Only parameters are saved"),
    (KeepsAFunction, "pickling", "functions"),
    (HasNoSuffix, "runs", "suffixes = "),
    (WritesElsewhere, "runs", "exactly that path"),
    (ReturnsAnArray, "contents", r"Contents\(\[array\]\)"),
    (MiscountsLabels, "contents", "1 patterns.*a label"),
    (Repairs, "untouched", "read-only"),
    (Flickers, "repeats", "different results"),
    (Rounds, "round_trip", "real numbers.*cannot hold"),
    (SwapsBlackAndWhite, "round_trip", "of white"),
    (LetsErrorsThrough, "damage", "empty raises EOFError.*InputError"),
    (NamesNoFile, "damage", "names no file"),
    (KeepsAGenerator, "pickling", "pickled"),
]


def check(plugin, **options):
    getattr(testing, f"check_{plugin.role}")(plugin, **options)


@pytest.mark.parametrize(("wrong", "name", "cure"), WRONG)
def test_a_mistake_fails_its_check_with_the_cure(wrong, name, cure):
    with pytest.raises(ConformanceError, match=f"(?s){wrong.__name__} .*{cure}") as caught:
        check(wrong)
    assert caught.value.check == name


@pytest.mark.parametrize(("role", "module"), [("preprocessor", preprocessors), ("format", formats)])
def test_every_check_has_a_mistake_that_fails_it(role, module):
    failed = {name for wrong, name, _ in WRONG if wrong.role == role}
    assert {each.__name__ for each in module.CHECKS} == failed


@pytest.mark.parametrize("sound", [Centre, Raw])
def test_the_sound_originals_pass(sound):
    check(sound)


def test_a_format_that_only_reads_is_checked_on_the_authors_files(tmp_path):
    class Flat(Raw):
        """Forgets the axis that counts patterns."""

        write = Format.write

        def read(self, path, reading):
            return Contents([self.load(path)])

    Raw().write(tmp_path / "a.raw", np.arange(3))
    check(Flat)
    with pytest.raises(ConformanceError, match=r"'contents' with .*a\.raw"):
        check(Flat, files=[tmp_path / "a.raw"])
