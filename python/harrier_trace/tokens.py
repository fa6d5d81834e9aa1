"""Follows tokens from a lexer to a parser.

A token's kind, such as "NAME" or Kind.PLUS, is not made of the input's characters. So each token
gets an origin, the moment at which it was first stored, and a test of a kind is credited to the
token of that kind that was handled last.
"""
from __future__ import annotations

import enum
from typing import Any

from . import events
from .text import Traced

MOST_FIELDS = 8  # what has more is no token
KINDS = (str, int, enum.Enum)

following = False
# Both are by id. Holding the value keeps its id from being used again.
tokens: dict[int, tuple[int, list[Any], Any]] = {}
kinds: dict[int, tuple[int, Any]] = {}


class Word(str):
    """A token that is only a constant string, made into an object of its own."""


def start_run(follow: bool) -> None:
    global following
    following = follow
    tokens.clear()
    kinds.clear()


def is_kind(value: Any) -> bool:
    return isinstance(value, KINDS) and not isinstance(value, (bool, Traced))


def fields_of(value: Any) -> list[Any]:
    if isinstance(value, (tuple, dict)):
        fields = value.values() if isinstance(value, dict) else value
    elif hasattr(type(value), "__slots__"):
        fields = tuple(getattr(value, name, None) for name in type(value).__slots__)
    else:
        fields = tuple(vars(value).values()) if type(value).__dictoffset__ else ()
    return [field for field in fields if is_kind(field)] if len(fields) <= MOST_FIELDS else []


def handled(value: Any) -> Any:
    """A value is passing by, which may be a token."""
    if id(value) in tokens:
        origin, fields, _ = tokens[id(value)]
        for field in fields:
            kinds[id(field)] = origin, field
        events.add_recall(events.site(), origin)
    return value


def stored(value: Any) -> Any:
    """A value is being returned, yielded or put away."""
    if not following or value is None or isinstance(value, (bool, Traced, list, type)):
        return value
    if id(value) in tokens:
        return handled(value)
    if not isinstance(value, KINDS):
        if fields := fields_of(value):
            tokens[id(value)] = len(events.trace), fields, value
    elif id(value) not in kinds or kinds[id(value)][0] < events.progress.time:
        # Until more of the input is looked at, it can only be a copy.
        kinds[id(value)] = len(events.trace), value
    return value


def appended(value: Any) -> Any:
    if following and type(value) is str:
        value = Word(value)
        tokens[id(value)] = len(events.trace), [value], value
        return value
    return stored(value)


def tested(value: Any) -> Any:
    """A value is about to be compared with something."""
    if id(handled(value)) in kinds:
        events.add_test_of_origin(events.site(), kinds[id(value)][0], events.number_for(value))
    return value
