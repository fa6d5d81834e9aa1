"""Strings, bytes and integers that know where in the input they came from.

Each method gives what the built-in gives, and adds events for what it looked at. The same code
serves str and bytes, which is why it is typed with Any.
"""
from __future__ import annotations

import operator
import zlib
from functools import lru_cache, partial
from itertools import accumulate
from typing import Any, Callable, Iterable, Iterator, Sequence

from . import events
from .events import add_compare, add_read, add_set, add_text, site

NOWHERE = -1  # the offset of a character that is not from the input
SPACES = b" \t\n\r\x0b\x0c"


def raw(value: Any) -> bytes:
    """Text as UTF-8, and bytes as they are."""
    return str.encode(value, "utf-8", "replace") if isinstance(value, str) else bytes(value)


def unit(value: Traced, index: int) -> int:
    """The first byte of a character."""
    first: int = ord(value.plain[index:index + 1])
    return first if first < 0x80 else raw(value.plain[index:index + 1])[0]


def plain(value: Any) -> Any:
    return value.plain if isinstance(value, Traced) else value


def traced(value: Any, at: Sequence[int], end: int = NOWHERE, any_case: bool = False) -> Any:
    """`at` has an offset for each character, and `end` is the offset after the last."""
    made: Any = Text(value) if isinstance(value, str) else Data(value)
    made.plain, made.at, made.end, made.any_case = value, at, end, any_case
    return made


def whole_input(value: str | bytes) -> Any:
    if isinstance(value, bytes) or value.isascii():
        return traced(value, range(len(value)), len(value))
    offsets = [0, *accumulate(len(raw(character)) for character in value)]
    return traced(value, offsets[:-1], offsets[-1])


def joined(parts: Iterable[Any], value: Any) -> Any:
    """`value`, which is made of the parts."""
    at: list[int] = []
    end = NOWHERE
    for part in parts:
        at.extend(part.at if isinstance(part, Traced) else [NOWHERE] * len(part))
        end = part.end if isinstance(part, Traced) else end
    return traced(value, at, end) if max(at, default=end) >= 0 else value


class Traced:
    """What Text and Data share."""

    plain: Any
    at: Sequence[int]
    end: int
    any_case: bool  # it has been through lower() or upper()
    is_token = False  # then even a single character is compared as a word

    def offset(self, index: int) -> int:
        return self.at[index] if index < len(self.at) else self.end

    def part(self, start: int, stop: int) -> Any:
        value, at = self.plain[start:stop], self.at
        made = type(self)(value)  # type: ignore[call-arg]
        made.plain, made.at, made.any_case = value, at[start:stop], self.any_case
        made.end = at[stop] if stop < len(at) else self.end
        return made

    def compare_at(self, at: int, index: int, count: int, other: Any) -> None:
        """Notes that `count` characters from `index` were compared with `other`."""
        is_copy = isinstance(other, Traced)
        had, wanted = raw(self.plain[index:index + count]), raw(other.plain if is_copy else other)
        flags = events.COPY if is_copy else events.CONSTANT
        if len(had) == 1 == len(wanted) and not (self.is_token and len(self.at) == 1):
            add_compare(at, self.at[index], had[0], wanted[0], flags & events.CONSTANT)
        elif wanted:
            add_text(at, self.offset(index), had, wanted, flags | events.ANY_CASE * self.any_case)

    def scan(self, wanted: Any, start: int, stop: int, found: int) -> None:
        """Notes a search from `start` that ended at `found`, or, if that is -1, at `stop`."""
        at, wanted = site(), bytes([wanted]) if isinstance(wanted, int) else wanted
        for index in range(start, stop if found < 0 else found + 1):
            self.compare_at(at, index, len(wanted), wanted)
        if found >= 0:  # as a loop that did the same would leave by another way
            events.add(events.block_event(at | events.PATTERN_SITE))

    def note_members(self, at: int, indices: Iterable[int], members: bytes) -> None:
        for index in indices:
            add_set(at, self.at[index], members, unit(self, index) in members)

    def note_space(self, at: int, indices: range, members: bytes) -> None:
        events.add(events.enter_event(at, events.SKIP_SPACE))
        self.note_members(zlib.crc32(members), indices, members)
        events.add(events.RETURNED)

    def __getitem__(self, key: Any) -> Any:
        if type(key) is slice:
            start, stop, step = key.indices(len(self.at))
            if step != 1:
                return traced(self.plain[key], self.at[key])
            if key.stop is not None and stop <= start + 1:
                add_read(site(), self.offset(start))
            return self.part(start, max(start, stop))
        try:
            value = self.plain[key]
        except IndexError:
            add_read(site(), self.end)
            raise
        index = operator.index(key) % len(self.at)
        add_read(site(), self.at[index])
        return code(value, self.at[index]) if type(value) is int else self.part(index, index + 1)

    def __iter__(self) -> Iterator[Any]:
        if isinstance(self, bytes):
            return map(code, self.plain, self.at)
        return (self.part(index, index + 1) for index in range(len(self.at)))

    def __contains__(self, wanted: Any) -> bool:
        return bool(self.find(wanted) >= 0)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, type(self.plain)):
            return NotImplemented if hasattr(other, "__radd__") else self.plain + other
        return joined((self, other), self.plain + plain(other))

    def __radd__(self, other: Any) -> Any:
        if not isinstance(other, type(self.plain)):
            return NotImplemented
        return joined((other, self), other + self.plain)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return traced, (self.plain, self.at, self.end, self.any_case)

    def startswith(self, wanted: Any, start: Any = None, stop: Any = None) -> bool:
        result: bool = self.plain.startswith(wanted, start, stop)
        at, first = site(), slice(start, stop).indices(len(self.at))[0]
        for prefix in wanted if isinstance(wanted, tuple) else (wanted,):
            self.compare_at(at, first, len(prefix), prefix)
        return result

    def endswith(self, wanted: Any, start: Any = None, stop: Any = None) -> bool:
        result: bool = self.plain.endswith(wanted, start, stop)
        at, last = site(), slice(start, stop).indices(len(self.at))[1]
        for suffix in wanted if isinstance(wanted, tuple) else (wanted,):
            self.compare_at(at, max(last - len(suffix), 0), len(suffix), suffix)
        return result

    def removeprefix(self, prefix: Any) -> Any:
        return self.part(len(prefix), len(self.at)) if self.startswith(prefix) else self

    def removesuffix(self, suffix: Any) -> Any:
        return self.part(0, len(self.at) - len(suffix)) if self.endswith(suffix) else self

    def find(self, wanted: Any, start: Any = None, stop: Any = None) -> int:
        found: int = self.plain.find(wanted, start, stop)
        first, last, _ = slice(start, stop).indices(len(self.at))
        self.scan(wanted, first, last, found)
        return found

    def rfind(self, wanted: Any, start: Any = None, stop: Any = None) -> int:
        found: int = self.plain.rfind(wanted, start, stop)
        first, last, _ = slice(start, stop).indices(len(self.at))
        self.scan(wanted, max(first, found), last, -1)
        return found

    def index(self, wanted: Any, start: Any = None, stop: Any = None) -> int:
        self.find(wanted, start, stop)
        return int(self.plain.index(wanted, start, stop))

    def rindex(self, wanted: Any, start: Any = None, stop: Any = None) -> int:
        self.rfind(wanted, start, stop)
        return int(self.plain.rindex(wanted, start, stop))

    def cut_in_three(self, parts: Sequence[Any]) -> Any:
        ends = [0, *accumulate(map(len, parts))]
        return tuple(map(self.part, ends, ends[1:]))

    def partition(self, separator: Any) -> Any:
        self.find(separator)
        return self.cut_in_three(self.plain.partition(separator))

    def rpartition(self, separator: Any) -> Any:
        self.rfind(separator)
        return self.cut_in_three(self.plain.rpartition(separator))

    def locate(self, parts: Iterable[Any], gap: int) -> list[Any]:
        """The parts, which come in this order with at least `gap` characters between them."""
        found, start = [], 0
        for part in parts:
            start = self.plain.find(part, start)
            found.append(self.part(start, start + len(part)))
            start += len(part) + gap
        return found

    def note_split(self, parts: list[Any], separator: Any) -> list[Any]:
        if separator is None:
            return self.note_words(parts)
        self.scan(separator, 0, len(self.at), -1)
        return self.locate(parts, len(separator))

    def note_words(self, words: list[Any]) -> list[Any]:
        """As a lexer would find them, with one test for how a word begins and one for its rest."""
        between, found, stop = site(), [], 0
        within = between | events.PATTERN_SITE
        for word in words:
            start = self.plain.find(word, stop)
            self.note_members(between, range(stop, start + 1), SPACES)
            stop = start + len(word)
            self.note_members(within, range(start + 1, min(stop + 1, len(self.at))), SPACES)
            found.append(self.part(start, stop).as_token())
        self.note_members(between, range(stop, len(self.at)), SPACES)
        return found

    def as_token(self) -> Any:
        events.note_cut(self.at)
        self.is_token = events.progress.marks_tokens
        return self

    def split(self, sep: Any = None, maxsplit: Any = -1) -> list[Any]:
        return self.note_split(self.plain.split(sep, maxsplit), sep)

    def rsplit(self, sep: Any = None, maxsplit: Any = -1) -> list[Any]:
        return self.note_split(self.plain.rsplit(sep, maxsplit), sep)

    def splitlines(self, keepends: bool = False) -> list[Any]:
        self.note_members(site(), range(len(self.at)), b"\n\r")
        lines = self.locate(self.plain.splitlines(True), 0)
        kept = self.plain.splitlines(keepends)
        return [line.part(0, len(text)) for line, text in zip(lines, kept)]

    def lstrip(self, members: Any = None) -> Any:
        count = len(self.at)
        start = count - len(self.plain.lstrip(members))
        if members is None or raw(members).isspace():
            self.note_space(site(), range(min(start + 1, count)), raw(members or SPACES))
        else:
            self.note_members(site(), range(min(start + 1, count)), raw(members))
        return self.part(start, count)

    def rstrip(self, members: Any = None) -> Any:
        stop = len(self.plain.rstrip(members))
        # The character at which it stops is left out: the parser has not come that far yet.
        note = partial(self.note_space if raw(members or SPACES).isspace() else self.note_members,
                       site(), range(stop, len(self.at)), raw(members or SPACES))
        if self.end == events.progress.size:  # nor has it come to the end of the input
            events.put_off.append(note)
        else:
            note()
        return self.part(0, stop)

    def strip(self, members: Any = None) -> Any:
        return self.lstrip(members).rstrip(members)

    def replace(self, old: Any, new: Any, count: Any = -1) -> Any:
        result = self.plain.replace(old, new, count)
        if result == self.plain or not len(old):
            return self if result == self.plain else result
        parts = []
        for part in self.locate(self.plain.split(old, count), len(old)):
            parts += [part, traced(plain(new), [part.end] * len(new))]
        return joined(parts[:-1], result)


class Text(Traced, str):
    def __str__(self) -> str:
        return self

    def __format__(self, specification: str) -> str:
        return format(self.plain, specification) if specification else self

    def encode(self, encoding: str = "utf-8", errors: str = "strict") -> Any:
        result = self.plain.encode(encoding, errors)
        if result != raw(self.plain):
            return result
        at = [offset + more if offset >= 0 else NOWHERE
              for character, offset in zip(self.plain, self.at)
              for more in range(len(raw(character)))]
        return traced(result, at, self.end)


class Data(Traced, bytes):
    def decode(self, encoding: str = "utf-8", errors: str = "strict") -> Any:
        result = self.plain.decode(encoding, errors)
        if len(result) == len(self.at):
            return traced(result, self.at, self.end)
        if raw(result) != self.plain:
            return result
        return traced(result, [self.at[index] for index in whole_input(result).at], self.end)


class Code(int):
    """A byte of the input, or what ord() made of a character."""

    offset: int


def code(value: int, offset: int) -> Code:
    made = Code(value)
    made.offset = offset
    return made


def text_comparison(test: Callable[[Any, Any], Any]) -> Callable[[Traced, Any], Any]:
    is_order = test not in (operator.eq, operator.ne)

    def compare(self: Traced, other: Any) -> Any:
        if not isinstance(other, type(self.plain)):
            return NotImplemented
        # Of two parts of the input, it is the later that has to fit the earlier.
        if isinstance(other, Traced) and other.offset(0) > self.offset(0):
            other.compare_at(site(), 0, len(other.at), self)
        elif is_order and len(self.at) == 1 == len(other):
            # The end of a range hints at what is wanted, but is no more a literal than the rest.
            add_set(site(), self.at[0], raw(other)[:1], False)
        else:
            self.compare_at(site(), 0, len(self.at), other)
        return test(self.plain, plain(other))
    return compare


def code_comparison(test: Callable[[Any, Any], Any]) -> Callable[[Code, Any], Any]:
    def compare(self: Code, other: Any) -> Any:
        if not isinstance(other, int):
            return test(int(self), other)
        if 0 <= int(other) < 256 and int(self) < 256:
            add_compare(site(), self.offset, int(self), int(other))
        return test(int(self), int(other))
    return compare


@lru_cache(maxsize=None)
def ascii_members(test: str) -> bytes:
    if test == "isidentifier":
        return ascii_members("isalnum") + b"_"
    return bytes(byte for byte in range(128) if getattr(chr(byte), test)())


def class_test(name: str) -> Callable[[Traced], bool]:
    def test(self: Traced) -> bool:
        at, members = site(), ascii_members(name)
        for index in range(len(self.at)):
            self.note_members(at, (index,), members)
            if unit(self, index) not in members:
                break
        return bool(getattr(self.plain, name)())
    return test


def case_change(name: str) -> Callable[[Traced], Any]:
    def change(self: Traced) -> Any:
        result = getattr(self.plain, name)()
        if len(result) == len(self.at):
            result = traced(result, self.at, self.end, True)
            result.is_token = self.is_token
        return result
    return change


def add_families_of_methods() -> None:
    for name in "__eq__ __ne__ __lt__ __le__ __gt__ __ge__".split():
        setattr(Traced, name, text_comparison(getattr(operator, name)))
        setattr(Code, name, code_comparison(getattr(operator, name)))
    for kind, base in (Text, str), (Data, bytes):
        setattr(kind, "__hash__", base.__hash__)
        for name in ("isalnum isalpha isdecimal isdigit isidentifier islower isnumeric "
                     "isprintable isspace isupper").split():
            if hasattr(base, name):
                setattr(kind, name, class_test(name))
        for name in "lower upper casefold swapcase capitalize title".split():
            if hasattr(base, name):
                setattr(kind, name, case_change(name))


add_families_of_methods()
