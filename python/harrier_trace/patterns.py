"""Stands in for `re` when it is given a part of the input, so that groups keep their offsets."""
from __future__ import annotations

import re
import sys
from functools import lru_cache
from typing import Any, Iterator

from .events import site
from .matcher import Program
from .text import Traced, joined

program_of = lru_cache(maxsize=None)(Program)


class Match:
    def __init__(self, found: re.Match[Any], text: Traced) -> None:
        self.found, self.text = found, text

    def __getattr__(self, name: str) -> Any:
        return getattr(self.found, name)

    def __getitem__(self, group: Any) -> Any:
        return self.get(group, None)

    def get(self, group: Any, default: Any) -> Any:
        start, stop = self.found.span(group)
        return default if start < 0 else self.text.part(start, stop)

    def token(self, group: int) -> Any:
        return self.text.plain[:0] if self.found.start(group) < 0 else self[group].as_token()

    def group(self, *groups: Any) -> Any:
        return tuple(self[group] for group in groups) if len(groups) > 1 else self[(*groups, 0)[0]]

    def groups(self, default: Any = None) -> tuple[Any, ...]:
        return tuple(self.get(group + 1, default) for group in range(self.found.re.groups))

    def groupdict(self, default: Any = None) -> dict[str, Any]:
        return {name: self.get(name, default) for name in self.found.re.groupindex}


class Pattern:
    """The methods of a compiled pattern, for one traced text."""

    def __init__(self, pattern: re.Pattern[Any], text: Traced) -> None:
        self.pattern, self.text = pattern, text

    def noted(self, found: re.Match[Any] | None, how: str, start: int, stop: int) -> Match | None:
        stop = max(min(stop, len(self.text.at)), 0)
        start = min(max(start, 0), stop)
        last = start if how != "search" else found.start() if found else stop
        program = program_of(self.pattern, site())
        program.note(self.text, range(start, last + 1), stop, how == "fullmatch")
        return Match(found, self.text) if found else None

    def once(self, how: str, pos: int = 0, endpos: int = sys.maxsize) -> Match | None:
        return self.noted(getattr(self.pattern, how)(self.text, pos, endpos), how, pos, endpos)

    def finditer(self, pos: int = 0, endpos: int = sys.maxsize) -> Iterator[Match]:
        return iter(Scanner(self, pos, endpos).search, None)

    def scanner(self, pos: int = 0, endpos: int = sys.maxsize) -> Scanner:
        return Scanner(self, pos, endpos)

    def findall(self, pos: int = 0, endpos: int = sys.maxsize) -> list[Any]:
        groups, found = range(1, self.pattern.groups + 1) or range(1), []
        for match in self.finditer(pos, endpos):
            parts = [match.token(group) for group in groups]
            found.append(tuple(parts) if len(parts) > 1 else parts[0])
        return found

    def cut(self, most: int) -> Iterator[tuple[Any, Match | None]]:
        """Each stretch between matches, with the match after it."""
        start = 0
        for count, match in enumerate(self.finditer() if most >= 0 else (), 1):
            yield self.text.part(start, match.start()), match
            start = match.end()
            if count == most:
                break
        yield self.text.part(start, len(self.text.at)), None

    def split(self, maxsplit: int = 0) -> list[Any]:
        return [part for before, match in self.cut(maxsplit)
                for part in (before, *(match.groups() if match else ()))]

    def sub(self, repl: Any, count: int = 0) -> Any:
        parts = []
        for before, match in self.cut(count):
            parts.append(before)
            if match:
                parts.append((repl(match) if callable(repl) else match.expand(repl)) or before[:0])
        return joined(parts, self.text.plain[:0].join(parts))


class Scanner:
    def __init__(self, pattern: Pattern, start: int, stop: int) -> None:
        self.pattern, self.start, self.stop = pattern, start, stop
        self.scanner = getattr(pattern.pattern, "scanner")(pattern.text, start, stop)

    def step(self, how: str) -> Match | None:
        match = self.pattern.noted(getattr(self.scanner, how)(), how, self.start, self.stop)
        self.start = match.end() if match else self.stop
        return match

    def match(self) -> Match | None:
        return self.step("match")

    def search(self) -> Match | None:
        return self.step("search")


SEARCHES = ("match", "fullmatch", "search")
METHODS = (*SEARCHES, "finditer", "scanner", "findall", "split", "sub")


def call_method(pattern: re.Pattern[Any], name: str, /, *arguments: Any, **named: Any) -> Any:
    place = int(name == "sub")
    if len(arguments) <= place or not isinstance(arguments[place], Traced):
        return getattr(pattern, name)(*arguments, **named)
    bound, rest = Pattern(pattern, arguments[place]), arguments[:place] + arguments[place + 1:]
    if name in SEARCHES:
        return bound.once(name, *rest, **named)
    return getattr(bound, name)(*rest, **named)


def call_function(name: str, /, pattern: Any, *arguments: Any, flags: int = 0, **named: Any) -> Any:
    """As re.match and its like, whose flags come after all that the method takes."""
    before_flags = {"split": 2, "sub": 3}.get(name, 1)
    compiled = re.compile(pattern, (*arguments[before_flags:], flags)[0])
    return call_method(compiled, name, *arguments[:before_flags], **named)
