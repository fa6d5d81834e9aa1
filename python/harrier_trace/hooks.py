"""What rewritten code calls."""
from __future__ import annotations

import enum
import io
import re
import sys
from functools import partial
from types import BuiltinMethodType, MappingProxyType
from typing import Any, Callable

from . import events, patterns, tokens
from .events import add, add_set, open_calls, site
from .text import Code, Text, Traced, code, joined, plain, raw, unit

MOST_MEMBERS = 256  # of a set or a table, that one look-up is said to compare with
MOST_CACHED = 1024

handled, stored, appended, tested = tokens.handled, tokens.stored, tokens.appended, tokens.tested

variants: dict[tuple[Any, ...], int] = {}
members_cache: dict[int, tuple[Any, int, tuple[bytes, list[Any], list[Any]]]] = {}


def enter(function: int, depth: int = 1) -> None:
    open_calls.append(sys._getframe(depth))
    add(events.enter_event(site(depth + 2), function))


def identity(argument: Any) -> Any:
    if type(argument) is str:
        return argument
    line = getattr(getattr(argument, "__code__", None), "co_firstlineno", 0)
    return (getattr(argument, "__name__", ""), line) if callable(argument) else None


def variant(function: int, name: str, *arguments: Any) -> int:
    """What `take_while(test)` or `spell(word)` accepts depends on its argument."""
    key = function, *map(identity, arguments)
    if not any(key[1:]):
        return function
    if key not in variants:
        if len(variants) == MOST_CACHED:
            return function
        variants[key] = events.number_for(key)
        events.new_names.append((variants[key], name))
    return variants[key]


def leave(event: bytes = events.RETURNED, depth: int = 1) -> None:
    # The call is over already if it raised, or if it is a generator that is being closed.
    if open_calls and open_calls[-1] is sys._getframe(depth):
        if open_calls.pop() is events.progress.cutter and depth == 1:
            events.cut_times.clear()
        add(event)


def cutting(function: int, evaluate: Callable[[], Any]) -> Any:
    """An expression that cuts the input into tokens is a lexer, so it gets a call of its own."""
    enter(function)
    try:
        return evaluate()
    finally:
        leave()


def suspend(value: Any) -> Any:
    """A generator leaves at each yield, and is called again by whoever wants its next value."""
    value = appended(value)
    leave(depth=2)
    return value


def resume(function: int, value: Any) -> Any:
    enter(function, depth=2)
    return value


def in_(value: Any, container: Any) -> Any:
    """Pygmalion's parsers write `c.in_(digits)` for `c in digits`."""
    return contains(value, container) if isinstance(value, str) else value.in_(container)


# Look-ups

MAPPINGS = (dict, MappingProxyType)
CONTAINERS: set[type] = {str, bytes, set, frozenset, tuple, list, range, *MAPPINGS,
                         type({}.keys())}


def members_of(container: Any) -> tuple[bytes, list[Any], list[Any]]:
    """A container's single bytes, its texts, and the longer of those; none from the input."""
    cached = members_cache.get(id(container))
    if cached and cached[1] == len(container):
        return cached[2]
    members = [member for member, _ in zip(container, range(MOST_MEMBERS))]
    texts = sorted((member for member in members if type(member) in (str, bytes)), key=raw)
    singles = {raw(text)[0] for text in texts if len(raw(text)) == 1}
    singles.update(member for member in members if type(member) is int and 0 <= member < 256)
    if len(members_cache) == MOST_CACHED:
        members_cache.clear()
    # Holding the container keeps its id from being used again.
    found = bytes(sorted(singles)), texts, [text for text in texts if len(raw(text)) > 1]
    members_cache[id(container)] = container, len(container), found
    return found


def note_look_up(key: Traced | Code, container: Any) -> None:
    singles, texts, words = members_of(container)
    at = site(3)
    if isinstance(key, Code):
        add_set(at, key.offset, singles, int(key) < 256 and int(key) in singles)
        return
    is_single = len(key.at) == 1
    if is_single and singles and (not key.is_token or isinstance(container, (str, bytes))):
        add_set(at, key.at[0], singles, unit(key, 0) in singles)
    if not key.at:
        events.add_read(at, key.end)
    if not isinstance(container, (str, bytes)):
        for text in words if len(key.at) <= 1 and not key.is_token else texts:
            key.compare_at(at, 0, len(key.at), text)
    elif len(key.at) > 1:
        key.note_members(at, (0,), singles)


def bare(key: Traced | Code) -> Any:
    return int(key) if isinstance(key, Code) else key.plain


def contains(key: Any, container: Any) -> bool:
    if isinstance(key, (Traced, Code)) and type(container) in CONTAINERS:
        note_look_up(key, container)
        return bare(key) in container
    return tested(key) in container


def item(container: Any, key: Any) -> Any:
    if type(container) is Text:
        return container.__getitem__(key)
    if not isinstance(container, MAPPINGS):
        return tokens.fetched(container[key])
    if isinstance(key, (Traced, Code)):
        note_look_up(key, container)
        return tokens.renewed(container[bare(key)])
    return tokens.handled(container[tested(key)])


def look_up(container: Any, method: Callable[..., Any], /, *arguments: Any, **named: Any) -> Any:
    if arguments and isinstance(arguments[0], (Traced, Code)):
        note_look_up(arguments[0], container)
        return tokens.renewed(method(bare(arguments[0]), *arguments[1:], **named))
    if arguments:
        tested(arguments[0])
    return method(*arguments, **named)


# Built-in functions

INTEGER = re.compile(r"\s*[+-]?(0[xXoObB])?[0-9a-zA-Z_]*")
DECIMAL = re.compile(r"\s*[+-]?[0-9_]*")
REAL = re.compile(r"\s*[+-]?[0-9_]*(\.[0-9_]*)?([eE][+-]?[0-9]+)?")
HEX_DIGITS = b"0123456789abcdefABCDEF"
ESCAPE_LENGTHS = (2, 4, 8)  # so many hexadecimal digits are no number of their own


def note_number(text: Any, form: re.Pattern[str], base: int) -> None:
    # Where a parser has gone through the digits of an escape itself, its own tests say more.
    if not isinstance(text, Traced) or base == 16 and text.end - 1 <= events.progress.offset:
        return
    if base == 16 and len(text.at) in ESCAPE_LENGTHS:
        for index in range(len(text.at)):
            text.note_members(site() + index, (index,), HEX_DIGITS)
            if unit(text, index) not in HEX_DIGITS:
                break
    else:
        found = form.match(raw(text.plain).decode("latin-1"))
        events.add_number(site(), text.offset(0), found.end() if found else 0, base, form is REAL)


def to_integer(*arguments: Any, **named: Any) -> int:
    base = (*arguments[1:], named.get("base", 10))[0]
    if arguments and type(base) is int and 0 <= base <= 36:
        note_number(arguments[0], DECIMAL if base == 10 else INTEGER, base)
    return int(*arguments, **named)


def to_real(*arguments: Any) -> float:
    note_number(arguments[0] if arguments else None, REAL, 10)
    return float(*arguments)


def to_code(character: Any) -> int:
    value = ord(character)
    return code(value, character.at[0]) if isinstance(character, Traced) else value


def is_instance(value: Any, kinds: Any) -> bool:
    return isinstance(tested(value), kinds)


def attribute(owner: Any, name: Any, /, *default: Any) -> Any:
    """getattr(self, "parse_" + word) compares the word with the names of the methods."""
    note_attribute(owner, name)
    return getattr(owner, plain(name), *default)


def has_attribute(owner: Any, name: Any, /) -> bool:
    note_attribute(owner, name)
    return hasattr(owner, plain(name))


def note_attribute(owner: Any, name: Any) -> None:
    if isinstance(name, Text) and name.at:
        start = next((index for index, offset in enumerate(name.at) if offset >= 0), 0)
        at, prefix = site(), name.plain[:start]
        for other in dir(owner):
            if other.startswith(prefix) and not other.startswith("__"):
                name.compare_at(at, start, len(name.at) - start, other[start:])


def method_of_str(owner: Any, name: str) -> Any:
    """str.isdigit(c) would pass over the method of c's own class."""
    method = getattr(owner, name)
    if owner is not str or not hasattr(Text, name) or getattr(Text, name) is method:
        return method

    def call(text: Any, /, *arguments: Any, **named: Any) -> Any:
        chosen = getattr(Text, name) if isinstance(text, Text) else method
        return chosen(text, *arguments, **named)
    call.__name__ = name
    return call


def each(function: Any, *iterables: Any) -> Any:
    return map(callee(function), *iterables)


def join(separator: Any, parts: Any) -> Any:
    parts = list(parts)
    spaced = [piece for part in parts for piece in (separator, part)][1:]
    return joined(spaced, separator.join(parts))


def stream_over(base: Any) -> Callable[..., Any]:
    """Stands in for io.StringIO or io.BytesIO."""
    class Stream(base):  # type: ignore[misc]
        text: Traced

        def traced(self, start: int, got: Any) -> Any:
            part = self.text.part(start, start + len(got))
            if part.plain != got:  # it has been written to
                return got
            events.add_read(site(), part.offset(0))
            return part

        def read(self, size: Any = -1) -> Any:
            return self.traced(self.tell(), super().read(size))

        def readline(self, size: Any = -1) -> Any:
            return self.traced(self.tell(), super().readline(size))

        def getvalue(self) -> Any:
            return self.text if super().getvalue() == self.text.plain else super().getvalue()

    def make(*arguments: Any, **named: Any) -> Any:
        if not arguments or not isinstance(arguments[0], Traced):
            return base(*arguments, **named)
        stream = Stream(plain(arguments[0]), *arguments[1:], **named)
        stream.text = arguments[0]
        return stream
    return make


STAND_INS: dict[int, Callable[..., Any]] = {
    id(int): to_integer,
    id(float): to_real,
    id(ord): to_code,
    id(isinstance): is_instance,
    id(getattr): attribute,
    id(hasattr): has_attribute,
    id(map): each,
    id(io.StringIO): stream_over(io.StringIO),
    id(io.BytesIO): stream_over(io.BytesIO),
    **{id(getattr(re, name)): partial(patterns.call_function, name)
       for name in patterns.METHODS if hasattr(re, name)},
}


def callee(function: Any) -> Any:
    """What to call in place of `function`. The call itself stays in the parser's own frame, where
    super() and locals() need it."""
    if isinstance(function, BuiltinMethodType):
        owner, name = function.__self__, function.__name__
        if type(owner) is re.Pattern and name in patterns.METHODS:
            return partial(patterns.call_method, owner, name)
        if name in ("get", "index", "find", "count", "__contains__") and type(owner) in CONTAINERS:
            return partial(look_up, owner, function)
        if name == "join" and type(owner) in (str, bytes):
            return partial(join, owner)
    elif isinstance(function, enum.EnumMeta):
        return partial(look_up, getattr(function, "_value2member_map_"), function)
    return STAND_INS.get(id(function), function)
