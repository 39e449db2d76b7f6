"""A structure's fields, which are written as in a run.toml: {"short_span": "row", "count": 4}."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from ._calls import UsageError, unsigned

Field = Mapping[str, Any]

_OPTIONS = ("offset", "count", "align")


def _text_of(value: object, path: str) -> str:
    """A name, or the value as a formula would write it."""
    if isinstance(value, str):
        return value
    if isinstance(value, (float, np.floating)):
        return repr(float(value))
    if isinstance(value, (int, np.integer, np.bool_)):
        return str(int(value))
    raise UsageError(f"{path}: expected a number, a formula or a name, not {value!r}")


def _items_of(value: Any) -> Sequence[Any]:
    """A single value stands for a list of one."""
    if isinstance(value, np.ndarray):
        value = value.reshape(-1).tolist()
    return value if isinstance(value, Sequence) and not isinstance(value, str) else [value]


def _encoded(field: Field, path: str) -> list[object]:
    kinds = [key for key in field if key not in _OPTIONS] if isinstance(field, Mapping) else []
    if len(kinds) != 1:
        raise UsageError(f"{path}: a field is a dict with one kind, such as {{'ptr': 'data'}}, and perhaps "
                         f"offset, count or align, not {field!r}")
    items = _items_of(field[kinds[0]])
    is_structure = any(isinstance(item, Mapping) for item in items)
    return [
        kinds[0],
        [] if is_structure else [_text_of(item, path) for item in items],
        encoded_fields(items, path) if is_structure else [],
        _text_of(field["offset"], path) if "offset" in field else None,
        _text_of(field["count"], path) if "count" in field else None,
        unsigned("align", field["align"]) if "align" in field else None,
    ]


def encoded_fields(fields: Sequence[Field], path: str) -> list[list[object]]:
    """For each field, the members of the C++ StructureField in order. Errors name a field by its path."""
    if isinstance(fields, Mapping):
        raise UsageError(f"{path}: the fields are a list, with a dict for each")
    return [_encoded(field, f"{path}[{index}]") for index, field in enumerate(fields)]


def encoded_vertex_fields(fields: Mapping[str, object], path: str) -> dict[str, list[str]]:
    """For each field of a vertex in C++, its buffers' names or its values as text."""
    if not isinstance(fields, Mapping):
        raise UsageError(f"{path}: a vertex's fields are a dict from their names to their values")
    return {name: [_text_of(item, f"{path}.{name}") for item in _items_of(value)]
            for name, value in fields.items()}
