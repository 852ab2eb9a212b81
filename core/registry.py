"""Finds plugins one by one, so that a broken one stops only those who ask for it."""

import dataclasses
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, cached_property
from typing import TYPE_CHECKING, Any, TypeVar

import msgspec
import pluggy

from . import hooks
from .component import Component
from .errors import ConfigError, PluginError, blame, suggest
from .hooks import API_VERSION, Plugin, Preset

if TYPE_CHECKING:
    from importlib.metadata import Distribution

C = TypeVar("C", bound=Component)
KINDS = ("preprocessor", "learner", "recaller", "threshold", "matcher", "format", "preset")


@dataclass
class Provider:
    """Where plugins came from: an entry point of a package, or a running script."""

    module: str
    distribution: "Distribution | None" = None

    @cached_property
    def package(self) -> tuple[str, str] | None:
        """The name and version to install."""
        if self.distribution is None:
            return None
        metadata = self.distribution.metadata
        return metadata["Name"], metadata["Version"]

    def __str__(self) -> str:
        return f"{' '.join(self.package)} ({self.module})" if self.package else self.module


@dataclass(frozen=True)
class Entry:
    """One registered name."""

    kind: str
    record: Any
    provider: Provider


class Registry:
    """The plugins that a memory can use. A new one is empty; see `discover`."""

    def __init__(self) -> None:
        self._entries: dict[str, dict[str, list[Entry]]] = {kind: {} for kind in KINDS}
        self._broken: list[str] = []

    @classmethod
    def discover(cls) -> "Registry":
        """A registry of every installed plugin, the built-in ones included."""
        from importlib.metadata import entry_points

        registry = cls()
        for point in entry_points(group="ecphore"):
            provider = Provider(point.value, point.dist)
            try:
                registry._collect(point.load(), provider)
            except (Exception, SystemExit) as error:
                cause = " ".join(f"{type(error).__name__}: {error}".split())
                registry._broken.append(f"Plugin {point.name!r} of {provider} is broken: {cause}")
        return registry

    def register(self, plugin: object, name: str | None = None) -> None:
        """Add a component class under `name`, or a module or object that implements hooks.

        Registering a name again from the same module replaces it, as a notebook cell needs.
        """
        if isinstance(plugin, type) and issubclass(plugin, Component):
            record = Plugin(name or plugin.__name__.lower(), plugin)
            self._add([Entry(plugin.kind, record, Provider(plugin.__module__))])
            return
        provider = Provider(getattr(plugin, "__name__", type(plugin).__module__))
        with blame(f"plugin {provider}"):
            self._collect(plugin, provider)

    def _collect(self, plugin: object, provider: Provider) -> None:
        if (wanted := getattr(plugin, "ECPHORE_API", API_VERSION)) != API_VERSION:
            raise PluginError(
                f"It wants plugin API {wanted!r}, and this ecphore has {API_VERSION}. "
                "Upgrade the older of the two."
            )
        manager = pluggy.PluginManager("ecphore")
        manager.add_hookspecs(hooks)
        specified = list(vars(manager.hook))
        manager.register(plugin)
        for hook in set(vars(manager.hook)) - set(specified):
            if not all(each.optionalhook for each in getattr(manager.hook, hook).get_hookimpls()):
                raise PluginError(f"There is no hook {hook!r}. {suggest(hook, specified)}")
        entries = [
            Entry(kind, record, provider)
            for kind in KINDS
            for records in getattr(manager.hook, f"ecphore_{kind}s")()
            for record in records
        ]
        if not entries:
            raise PluginError("It provides nothing. Does each hook have @hookimpl?")
        for entry in entries:
            _check_record(entry)
        self._add(entries)

    def _add(self, entries: list[Entry]) -> None:
        for entry in entries:
            rivals = self._entries[entry.kind].get(entry.record.name, [])
            rivals = [rival for rival in rivals if rival.provider != entry.provider]
            if rivals and entry.provider.distribution is None:
                raise PluginError(_clash([*rivals, entry]))
            self._entries[entry.kind][entry.record.name] = [*rivals, entry]

    @property
    def problems(self) -> list[str]:
        """A sentence for each plugin that failed to load and each name that is claimed twice."""
        claims = (each for names in self._entries.values() for each in names.values())
        return self._broken + [_clash(entries) for entries in claims if len(entries) > 1]

    def entries(self, kind: str) -> dict[str, Entry]:
        """The usable plugins of one kind, by name."""
        names = sorted(self._entries[kind].items())
        return {name: entries[0] for name, entries in names if len(entries) == 1}

    def has(self, kind: str, name: str) -> bool:
        """Whether any plugin claims the name."""
        return name in self._entries[kind]

    def entry(self, kind: str, name: str) -> Entry:
        """One plugin, or an error that says why it cannot be had."""
        entries = self._entries[kind].get(name)
        if entries is None:
            advice = suggest(name, self._entries[kind])
            if other := next((other for other in KINDS if self.has(other, name)), None):
                advice = f"That is a {other}. {advice}"
            broken = "\n" + " ".join(self._broken) if self._broken else ""
            raise ConfigError(f"There is no {kind} {name!r}. {advice}{broken}")
        if len(entries) > 1:
            raise PluginError(_clash(entries))
        return entries[0]

    def build(self, base: type[C], choice: Mapping[str, Any]) -> C:
        """The component that a config's `{"name": ..., **parameters}` describes."""
        given = dict(choice)
        name = given.pop("name")
        factory = self.entry(base.kind, name).record.factory
        title = f"{base.kind} {name!r}"
        valid = [field.name for field in dataclasses.fields(factory)]
        for key in given.keys() - valid:
            raise ConfigError(f"The {title} has no parameter {key!r}. {suggest(key, valid)}")
        with blame(title):
            try:
                component: C = msgspec.convert(plain(given), factory)
            except msgspec.ValidationError as error:
                raise ConfigError(_explain(title, factory, given, error)) from None
        vars(component)["_registered"] = name
        return component


def plain(value: Any) -> Any:
    """`value` as it would come back from a knowledge base: nothing but JSON types."""

    def convert(other: Any) -> Any:
        if not hasattr(other, "tolist"):
            raise ConfigError(f"A config holds numbers, text, lists and tables, not {other!r}.")
        return other.tolist()

    return msgspec.json.decode(msgspec.json.encode(value, enc_hook=convert))


def _explain(title: str, factory: type, given: dict[str, Any], error: Exception) -> str:
    cause, _, place = str(error).partition(" - at `$.")
    key = place.rstrip("`").partition("[")[0]
    if key not in given:
        return f"The {title} cannot be set up: {cause.removeprefix('Object ').rstrip('.')}."
    fields = msgspec.inspect.type_info(factory).fields  # type: ignore[attr-defined]
    choices = next(getattr(field.type, "values", ()) for field in fields if field.name == key)
    advice = suggest(given[key], map(str, choices)) if choices else f"{cause}."
    return f"The {title} cannot take {key} = {given[key]!r}. {advice}"


def _check_record(entry: Entry) -> None:
    record = entry.record
    if entry.kind == "preset":
        fits = isinstance(record, Preset)
    else:
        factory = record.factory if isinstance(record, Plugin) else None
        fits = isinstance(factory, type) and getattr(factory, "kind", None) == entry.kind
    if not fits:
        wanted = "Preset(...)" if entry.kind == "preset" else f"Plugin(name, a {entry.kind} class)"
        raise PluginError(f"ecphore_{entry.kind}s must yield {wanted}, not {record!r}.")


def _clash(entries: list[Entry]) -> str:
    providers = " and ".join(str(entry.provider) for entry in entries)
    first = entries[0]
    return (
        f"The {first.kind} {first.record.name!r} comes from both {providers}. Remove or rename one."
    )


@cache
def default_registry() -> Registry:
    """The registry of memories that are given none: all that is installed or `register`ed."""
    return Registry.discover()


def register(plugin: object, name: str | None = None) -> None:
    """Make a component class, or a module with hooks, usable in this process."""
    default_registry().register(plugin, name)
