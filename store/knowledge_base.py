"""`KnowledgeBase`: a Memory whose revisions are commits."""

import random
import time
from collections.abc import Callable, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from itertools import count
from typing import Any, Self, TypeVar, Unpack

from ..core import learning
from ..core.config import ConfigSource, Options, load_config
from ..core.errors import ConfigError, EcphoreError
from ..core.memory import Memory
from ..core.model import Model
from ..core.network import Mapper, Network
from ..core.records import Records, Segment
from ..core.registry import Registry, default_registry
from ..core.resources import parallel_map
from ..core.results import Change
from ..core.state import State, restore_model
from .backend import Location, locate
from .cluster import Cluster
from .commit import Commit, Entry, Superseded
from .report import Info, describe_store
from .stored import Revision, StoredSegment, existing, newest, stored_arrays
from .writing import commit_state, explained, log_entry, reserve

T = TypeVar("T")
#: From a state, the next one with its entries for the log. No entries: nothing to commit.
Plan = Callable[[State], tuple[State, Sequence[Entry]]]


@dataclass(frozen=True)
class _Pin:
    """A state, and the revision that it shows: None before the first commit."""

    revision: Revision | None
    state: State


class KnowledgeBase(Memory):
    """A Memory in a Zarr folder, an HDF5 file (.h5, .hdf5) or an s3:// prefix.

    Every call sees the newest revision, and every change is one atomic commit. If the path is
    free, nothing is written until something is learned. If it holds a knowledge base, a config
    that is given must equal the stored one. `client` is a Dask client or a scheduler's address.
    """

    _matrix_limit = learning.MATRIX_LIMIT

    def __init__(
        self,
        path: Location,
        config: ConfigSource = None,
        *,
        registry: Registry | None = None,
        client: Any = None,
        **options: Unpack[Options],
    ) -> None:
        self._backend = locate(path)
        self._registry = registry or default_registry()
        self._cluster = None if client is None else Cluster(client)
        given = load_config(config, options, self._registry)
        self._wanted = Model.build(given, self._registry) if given or config is not None else None
        self._segments: dict[str, Segment] = {}
        revision = newest(self._backend)
        if revision is None:
            self._hold(_Pin(None, State.empty(self._wanted or Model.build({}, self._registry))))
        else:
            self._hold(_Pin(revision, self._restore(revision.commit, None)))

    @property
    def path(self) -> str:
        """The absolute path, or the URL."""
        return self._backend.path

    @property
    def revision(self) -> int:
        """The number of the newest revision."""
        return self._read(lambda state: state.head.revision)

    def info(self, verify: bool = False) -> Info:
        """Config, sizes and log. `verify` reads everything, and names what is damaged."""
        return describe_store(self._backend, verify)

    def close(self) -> None:
        """End the connection to a scheduler that was given by address. No file is kept open."""
        if self._cluster:
            self._cluster.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __repr__(self) -> str:
        with suppress(EcphoreError):
            self._refresh()
        held = super().__repr__().partition(" ")[2].removesuffix(">")
        return f"<{type(self).__name__} {self.path}, revision {self._state.head.revision}, {held}>"

    def __reduce__(self) -> tuple[Any, ...]:
        stored = self._pin.revision is not None
        return _reopen, (type(self), self.path, self.config, self._cluster, stored)

    @property
    def _mapper(self) -> Mapper:
        return self._cluster or parallel_map

    def _connect(self, state: State) -> Network:
        return Network(state, self._mapper)

    def _hold(self, pin: _Pin) -> _Pin:
        self._pin = pin
        self._adopt(pin.state)
        return pin

    def _refresh(self) -> _Pin:
        pin = self._pin
        revision = (existing if pin.revision else newest)(self._backend, pin.revision)
        if revision is None or revision is pin.revision:
            return pin
        return self._hold(_Pin(revision, self._restore(revision.commit, pin.state)))

    def _restore(self, commit: Commit, before: State | None) -> State:
        """A commit as a State, which takes over all that is already loaded."""
        head = commit.head
        if before and (before.head.config, before.head.state_version) == (
            head.config,
            head.state_version,
        ):
            model = before.model
        else:
            model = restore_model(head, self._registry)
            if self._wanted and (differences := model.differences(self._wanted)):
                raise ConfigError(
                    f"{self.path} has another config: {'; '.join(differences)}.\n"
                    "Leave the config out, or relearn under the new one with `ecphore copy`."
                )
        known = self._segments
        self._segments = segments = {
            ref.table.node: known.get(ref.table.node) or StoredSegment(self._backend, ref)
            for ref in commit.segments
        }
        return State(head, model, Records(segments.values()), stored_arrays(self._backend, commit))

    def _read(self, job: Callable[[State], T]) -> T:
        while True:
            pin = self._refresh()
            try:
                return job(pin.state)
            except Superseded:
                if self._refresh().revision is pin.revision:
                    raise  # it came from another knowledge base, whose weights were an argument

    def _write(self, step: Callable[[State], tuple[State, Change]]) -> Change:
        change = Change()

        def plan(before: State) -> tuple[State, Sequence[Entry]]:
            nonlocal change
            after, change = step(before)
            if after is before:
                return before, []
            added = after.head.serial - before.head.serial
            removed = len(before.records) + added - len(after.records)
            return after, [log_entry(after, "learn" if added else "forget", added, removed)]

        self._transact(plan)
        return change

    def _transact(self, plan: Plan) -> None:
        """Commit what `plan` makes of the newest revision, however often that takes."""
        for attempt in count():
            pin = self._refresh()
            try:
                return self._attempt(plan, pin)
            except Superseded:
                if self._refresh().revision is pin.revision:
                    raise
                time.sleep(random.uniform(0, min(2, 0.02 * 1.5 ** min(attempt, 20))))

    def _attempt(self, plan: Plan, pin: _Pin) -> None:
        backend, planned = self._backend, None
        if pin.revision is None:
            # Taking the lock makes files, which a first lesson that fails must not leave behind.
            planned = plan(pin.state)
            if not planned[1]:
                return
            with explained(backend):
                reserve(backend, planned[0])
        with ExitStack() as held:
            with explained(backend):
                held.enter_context(backend.lock())
                pin = self._refresh()
                backend.sweep(pin.revision.commit if pin.revision else None)
            state, entries = planned if planned and not pin.revision else plan(pin.state)
            if not entries:
                return
            with explained(backend):
                commit = commit_state(backend, pin.revision, state, entries, self._mapper)
        self._segments = {
            ref.table.node: self._segments.get(ref.table.node) or StoredSegment(backend, ref, each)
            for ref, each in zip(commit.segments, state.records.segments, strict=True)
        }
        with suppress(Exception):  # the commit stands, so the caller must not be told otherwise
            self._refresh()


def _reopen(
    kind: type[KnowledgeBase], path: str, config: Any, cluster: Cluster | None, stored: bool
) -> KnowledgeBase:
    if stored:
        existing(locate(path))
    return kind(path, config, client=cluster and cluster.given)


def create(
    path: Location,
    config: ConfigSource = None,
    *,
    registry: Registry | None = None,
    client: Any = None,
    **options: Unpack[Options],
) -> KnowledgeBase:
    """Make an empty knowledge base, or open the one at `path` if it has this very config."""
    config = {} if config is None else config
    base = KnowledgeBase(path, config, registry=registry, client=client, **options)
    if base._pin.revision is None:
        base._transact(
            lambda state: (state, [] if base._pin.revision else [log_entry(state, "create")])
        )
    return base


def open(path: Location, *, registry: Registry | None = None, client: Any = None) -> KnowledgeBase:
    """Open a knowledge base. Reading needs no right to write."""
    base = KnowledgeBase(path, registry=registry, client=client)
    if base._pin.revision is None:
        existing(base._backend)  # raises, unless a creator has come in between
        base._refresh()
    return base


def stored_config(path: Location) -> dict[str, Any] | None:
    """The config of the knowledge base at `path`, or None if the path is free."""
    revision = newest(locate(path))
    return revision.commit.head.config if revision else None
