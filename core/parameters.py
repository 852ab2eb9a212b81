"""From a config's table to a component's typed parameters, and back to JSON."""

import dataclasses
import json
from collections.abc import Mapping
from typing import Any, TypeVar, get_origin

import msgspec
import numpy as np

from .component import Component
from .errors import ConfigError, PluginError, blame, suggest
from .vetting import is_required, kind_of

C = TypeVar("C", bound=Component)


def instantiate(factory: type[C], given: Mapping[str, Any], title: str) -> C:
    """A component with these parameters, which must suit its annotations."""
    fields = dataclasses.fields(factory)  # type: ignore[arg-type]
    valid = [field.name for field in fields]
    for key in sorted(given.keys() - valid):
        advice = suggest(key, valid)
        if _lacks_annotation(factory, key):
            value = getattr(factory, key)
            advice = f"To make it one, annotate it: `{key}: {type(value).__name__} = {value!r}`."
        raise ConfigError(f"The {title} has no parameter {key!r}. {advice}")
    for key in (field.name for field in fields if is_required(field) and field.name not in given):
        raise ConfigError(
            f"The {title} needs a value for {key!r}. Give it in a table, as {{name = ..., "
            f"{key} = ...}}, or with --set."
        )
    with blame(title):
        try:
            return msgspec.convert(plain(given), factory, dec_hook=_array)
        except msgspec.ValidationError as error:
            raise ConfigError(_explain(title, factory, given, error)) from None
        except NameError as error:
            raise PluginError(
                f"The {title} has an annotation that cannot be resolved: {error}. Import or define "
                "it at the top of the module, outside functions and `if TYPE_CHECKING`."
            ) from error


def _lacks_annotation(factory: type, key: str) -> bool:
    declared = any(key in vars(each).get("__annotations__", ()) for each in factory.__mro__[1:])
    own = vars(factory).get(key)
    return isinstance(own, int | float | str | tuple) and not declared and not key.startswith("_")


def _array(annotation: Any, value: Any) -> Any:
    """Arrays are the one kind of parameter beyond JSON's own, since `fit` so often makes them."""
    if (get_origin(annotation) or annotation) is not np.ndarray:
        raise PluginError(
            f"A parameter of type {annotation!r} cannot be stored in a config. "
            "Use numbers, text, bool, Literal, Array, or tuples, lists and dicts of them."
        )
    array = np.array(value)
    if array.dtype.kind not in "biuf":
        raise ValueError("Expected numbers")
    array.flags.writeable = False
    return array


def _explain(title: str, factory: type, given: Mapping[str, Any], error: Exception) -> str:
    cause, _, place = str(error).partition(" - at `$.")
    key = place.rstrip("`").partition("[")[0]
    if key not in given:
        return f"The {title} cannot be set up: {cause.removeprefix('Object ').rstrip('.')}."
    fields = msgspec.inspect.type_info(factory).fields  # type: ignore[attr-defined]
    choices = next(getattr(field.type, "values", ()) for field in fields if field.name == key)
    advice = suggest(given[key], map(str, choices)) if choices else f"{cause}."
    return f"The {title} cannot take {key} = {given[key]!r}. {advice}"


def plain(value: Any) -> Any:
    """`value` as it would come back from a knowledge base: nothing but JSON types."""
    return json.loads(json.dumps(value, default=_builtin), parse_constant=_refuse_constant)


def _builtin(value: Any) -> Any:
    factory = value if isinstance(value, type) else type(value)
    if kind_of(factory):
        raise ConfigError(
            f"A config names its plugins, and holds no class or object. Call "
            f"ecphore.register({factory.__name__}, 'a-name'), then give that name."
        )
    if isinstance(value, np.ndarray | np.generic):
        return value.tolist()
    if isinstance(value, Mapping):
        return dict(value)
    try:
        return msgspec.to_builtins(value)
    except TypeError:
        raise ConfigError(
            f"A config holds numbers, text, lists and tables, not {value!r}."
        ) from None


def _refuse_constant(word: str) -> None:
    raise ConfigError(f"A config cannot hold {word}. Use a finite number.")
