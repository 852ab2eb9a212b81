"""Fuzzy associative memories, on memberships from 0 to 1, and their kin on ratios."""

from collections.abc import Iterator

from ...core import Learner, Plugin, hookimpl
from .memories import FuzzyBam, ImplicativeFam, KoskoFam, MaxMinFam
from .ratio import RatioFam

ECPHORE_API = 1


@hookimpl
def ecphore_learners() -> Iterator[Plugin[Learner]]:
    yield Plugin("kosko-fam", KoskoFam)
    yield Plugin("implicative-fam", ImplicativeFam)
    yield Plugin("max-min-fam", MaxMinFam)
    yield Plugin("fuzzy-bam", FuzzyBam)
    yield Plugin("ratio-fam", RatioFam)
