"""Runs a regular expression once more, slowly, to say what it compared.

The parser always gets the answer of `re` itself. So where this matcher is approximate (look-behind,
back-references, Unicode classes, giving space back) only the events suffer.
"""
from __future__ import annotations

import importlib
import re
import sys
from typing import Any, NamedTuple

from . import events
from .text import Traced, raw

syntax: Any = importlib.import_module("re._parser" if sys.version_info >= (3, 11) else "sre_parse")

MOST_STEPS = 20000  # for one match, against patterns that backtrack without end
MOST_COPIES = 16  # of an item with a counted repetition; more are taken as "any number"
ASCII = frozenset(range(128))
BEYOND_ASCII = 128  # stands for all such characters

CATEGORIES = {
    f"CATEGORY_{name}": frozenset(byte for byte in range(129) if re.match(pattern, chr(byte)))
    for name, pattern in [("DIGIT", r"\d"), ("NOT_DIGIT", r"\D"), ("SPACE", r"\s"),
                          ("NOT_SPACE", r"\S"), ("WORD", r"\w"), ("NOT_WORD", r"\W")]
}

WORD, ONE_OF, SPACE, FORK, JUMP, LOOK, BOUNDARY, DONE = range(8)


class Step(NamedTuple):
    kind: int
    first: Any = None
    second: Any = None


class Program:
    """A pattern as steps for a backtracking machine."""

    def __init__(self, pattern: re.Pattern[Any], caller: int) -> None:
        self.pattern = pattern
        self.steps: list[Step] = []
        self.add_items(syntax.parse(pattern.pattern, pattern.flags), bool(pattern.flags & re.I))
        self.steps.append(Step(DONE))
        self.sites = [events.number_for(caller, pattern.pattern, index) | events.PATTERN_SITE
                      for index in range(len(self.steps))]
        self.blocks = [events.block_event(site) for site in self.sites]

    def add_items(self, items: Any, any_case: bool) -> None:
        word = ""
        for operation, argument in [*items, (None, None)]:
            if str(operation) == "LITERAL":
                word += chr(argument)
                continue
            if word:
                is_text = isinstance(self.pattern.pattern, str)
                self.steps.append(Step(WORD, word if is_text else word.encode("latin-1"), any_case))
                word = ""
            self.add_item(str(operation), argument, any_case)

    def add_item(self, operation: str, argument: Any, any_case: bool) -> None:
        if operation == "IN":
            self.add_class(argument, any_case)
        elif operation == "NOT_LITERAL":
            self.add_class([("NEGATE", None), ("LITERAL", argument)], any_case)
        elif operation == "ANY":
            excluded = [] if self.pattern.flags & re.S else [("LITERAL", ord("\n"))]
            self.add_class([("NEGATE", None), *excluded], False)
        elif operation == "BRANCH":
            self.add_branches(argument[1], any_case)
        elif operation == "SUBPATTERN":
            self.add_items(argument[3], any_case or bool(argument[1] & re.I))
        elif operation == "ATOMIC_GROUP":
            self.add_items(argument, any_case)
        elif operation.endswith("_REPEAT"):
            least, most, items = argument
            self.add_repeat(least, most, items, operation == "MIN_REPEAT", any_case)
        elif operation == "GROUPREF":
            self.add_class([("NEGATE", None)], False)
        elif operation.startswith("ASSERT") and argument[0] > 0:
            look = self.reserve()
            self.add_items(argument[1], any_case)
            self.steps.append(Step(DONE))
            self.steps[look] = Step(LOOK, operation == "ASSERT", len(self.steps))
        elif operation == "AT":
            self.steps.append(Step(BOUNDARY, str(argument)))

    def reserve(self) -> int:
        self.steps.append(Step(DONE))
        return len(self.steps) - 1

    def add_class(self, items: Any, any_case: bool) -> None:
        members: set[int] = set()
        negated = False
        for operation, argument in items:
            if str(operation) == "NEGATE":
                negated = True
            elif str(operation) == "CATEGORY":
                members |= CATEGORIES.get(str(argument), set())
            else:
                low, high = argument if str(operation) == "RANGE" else (argument, argument)
                members.update(range(min(low, BEYOND_ASCII), min(high, BEYOND_ASCII) + 1))
        if any_case:
            members |= {ord(chr(byte).swapcase()) for byte in members & ASCII}
        if negated:
            members = {*ASCII, BEYOND_ASCII} - members
        # A class of nearly everything is told by what it lacks, as the code for it would be.
        listed = ASCII - members if len(members) > len(ASCII) * 2 // 3 else members & ASCII
        self.steps.append(Step(ONE_OF, members, bytes(sorted(listed))))

    def add_branches(self, branches: Any, any_case: bool) -> None:
        jumps = []
        for branch in branches[:-1]:
            fork = self.reserve()
            self.add_items(branch, any_case)
            jumps.append(self.reserve())
            self.steps[fork] = Step(FORK, fork + 1, len(self.steps))
        self.add_items(branches[-1], any_case)
        for jump in jumps:
            self.steps[jump] = Step(JUMP, len(self.steps))

    def add_repeat(self, least: int, most: int, items: Any, lazy: bool, any_case: bool) -> None:
        is_star = not least and most > MOST_COPIES and not lazy
        if is_star and len(items) == 1 and self.add_space(items):
            return
        for _ in range(min(least, MOST_COPIES)):
            self.add_items(items, any_case)
        forks = []
        for _ in range(1 if most > MOST_COPIES else most - least):
            forks.append(self.reserve())
            self.add_items(items, any_case)
        if most > MOST_COPIES:
            self.steps.append(Step(JUMP, forks[0]))
        for fork in forks:
            ways = (fork + 1, len(self.steps))
            self.steps[fork] = Step(FORK, *(reversed(ways) if lazy else ways))

    def add_space(self, items: Any) -> bool:
        """False, with nothing added, unless the item is a class of white space."""
        if str(items[0][0]) != "IN":
            return False
        self.add_class(items[0][1], False)
        _, members, listed = self.steps.pop()
        if listed.decode().isspace() and ord(" ") in members and ord("a") not in members:
            self.steps.append(Step(SPACE, members, listed))
            return True
        return False

    def pass_space(self, index: int, text: Traced, position: int, stop: int) -> int:
        _, members, listed = self.steps[index]
        end = position
        while end < stop and ord(text.plain[end:end + 1]) in members:
            end += 1
        text.note_space(self.sites[index], range(position, min(end + 1, stop)), listed)
        return end

    def note(self, text: Traced, starts: range, stop: int, whole: bool) -> None:
        """Adds the events of matching at each of `starts` in turn."""
        for start in starts:
            self.run(0, text, start, stop, whole)

    def run(self, first: int, text: Traced, start: int, stop: int, whole: bool) -> bool:
        ways = [(first, start)]
        forked: set[tuple[int, int]] = set()  # a second visit could only fail in the same way
        for _ in range(MOST_STEPS):
            if not ways:
                break
            index, position = ways.pop()
            kind, one, other = self.steps[index]
            if kind == DONE and (position == stop or not whole):
                return True
            if kind == FORK and (index, position) not in forked:
                forked.add((index, position))
                ways += (other, position), (one, position)
            elif kind == SPACE:
                ways.append((index + 1, self.pass_space(index, text, position, stop)))
            elif kind == JUMP:
                ways.append((one, position))
            elif kind == LOOK and self.run(index + 1, text, position, stop, False) == one:
                ways.append((other, position))
            elif kind == BOUNDARY and is_at(one, text.plain, position, stop):
                ways.append((index + 1, position))
            elif kind <= ONE_OF and (length := self.consume(index, text, position, stop)):
                events.add(self.blocks[index])
                ways.append((index + 1, position + length))
        return False

    def consume(self, index: int, text: Traced, position: int, stop: int) -> int:
        """The characters that a step matches, or 0."""
        kind, one, other = self.steps[index]
        at = self.sites[index]
        if position >= stop:
            events.add_read(at, text.offset(position))
        if kind == WORD:
            had = text.plain[position:min(position + len(one), stop)]
            if other and len(one) > 1:
                events.add_text(at, text.offset(position), raw(had.lower()), raw(one.lower()),
                                events.CONSTANT | events.ANY_CASE)
            else:
                text.compare_at(at, position, len(had), one)
            return len(one) if had == one or (other and had.lower() == one.lower()) else 0
        if position >= stop:
            return 0
        byte = ord(text.plain[position:position + 1])
        events.add_set(at, text.at[position], other, byte < BEYOND_ASCII and byte in other)
        return int(min(byte, BEYOND_ASCII) in one)


def is_at(boundary: str, text: Any, position: int, stop: int) -> bool:
    if boundary.startswith("AT_END"):
        return position == stop or raw(text[position:position + 1]) == b"\n"
    if boundary.startswith("AT_BEGINNING"):
        return position == 0 or raw(text[position - 1:position]) == b"\n"
    before, after = (raw(text[max(index, 0):index + 1]).replace(b"_", b"a").isalnum()
                     for index in (position - 1, position))
    return (before != after) == (boundary == "AT_BOUNDARY")
