"""Follows tokens from a lexer to a parser.

A token's kind, such as "NAME" or Kind.PLUS, is not made of the input's characters. So each token
gets an origin, the moment at which it was first stored, and a test of a kind is credited to the
token of that kind that was handled last.
"""
from __future__ import annotations

import enum
from typing import Any

from . import events
from .events import progress
from .text import Traced

MOST_FIELDS = 8  # what has more is no token
KINDS = (str, int, enum.Enum)

# Both are by id. Holding the value keeps its id from being used again.
tokens: dict[int, tuple[int, list[Any], Any]] = {}
kinds: dict[int, tuple[int, Any]] = {}


class Word(str):
    """A token that is only a constant string, made into an object of its own."""


class Whole(int):
    """The same for a number."""


OWN_OBJECTS: dict[type, Any] = {str: Word, int: Whole, float: float}


def start_run() -> None:
    tokens.clear()
    kinds.clear()


def fields_of(value: Any) -> Any:
    if isinstance(value, (tuple, dict)):
        fields = value.values() if isinstance(value, dict) else value
    elif hasattr(type(value), "__slots__"):
        fields = tuple(getattr(value, name, None) for name in type(value).__slots__)
    else:
        fields = vars(value).values() if type(value).__dictoffset__ else ()
    return fields if len(fields) <= MOST_FIELDS else ()


def origin_of(offset: int) -> int:
    return events.cut_times.get(offset, len(events.trace))


def note_token(value: Any) -> None:
    offset, its_kinds = progress.latest, []
    for field in fields_of(value):
        if isinstance(field, Traced):
            field.is_token, offset = True, field.offset(0)
        elif isinstance(field, KINDS) and not isinstance(field, bool):
            its_kinds.append(field)
    tokens[id(value)] = origin_of(offset), its_kinds, value


def handled(value: Any) -> Any:
    """A value is passing by, which may be a token."""
    if id(value) in tokens:
        origin, fields, _ = tokens[id(value)]
        for field in fields:
            kinds[id(field)] = origin, field
    return value


def fetched(value: Any) -> Any:
    """It is being taken out of a list. Further on it may be passed about as a part of a tree."""
    if id(handled(value)) in tokens:
        events.add_recall(events.site(), tokens[id(value)][0])
    return value


def renewed(value: Any) -> Any:
    """It has been looked up by a part of the input. A table may give one token for many places."""
    tokens.pop(id(value), None)
    return value


def stored(value: Any) -> Any:
    """A value is being returned, yielded or put away."""
    if not progress.marks_tokens or value is None or isinstance(value, (bool, Traced, list, type)):
        return value
    if id(value) in tokens:
        return handled(value)
    if not isinstance(value, KINDS):
        note_token(value)
    elif id(value) not in kinds or kinds[id(value)][0] < progress.time:
        # Until more of the input is looked at, it can only be a copy.
        kinds[id(value)] = len(events.trace), value
    return value


def appended(value: Any) -> Any:
    """A value is being added to a list, or yielded."""
    if not progress.marks_tokens:
        return value
    if isinstance(value, Traced):
        value.is_token = True
    elif type(value) in OWN_OBJECTS and id(value) not in tokens:
        value = OWN_OBJECTS[type(value)](value)
        tokens[id(value)] = origin_of(progress.latest), [], value
    return stored(value)


def tested(value: Any) -> Any:
    """A value is about to be compared with something."""
    if id(value) in kinds:
        events.add_test_of_origin(events.site(), kinds[id(value)][0], events.number_for(value))
    elif id(handled(value)) in tokens:
        kind = value if isinstance(value, Word) else type(value).__name__
        events.add_test_of_origin(events.site(), tokens[id(value)][0], events.number_for(kind))
    return value
