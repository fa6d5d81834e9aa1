"""Writes the events of runtime/trace/events.h. Hooks take no context, so the trace is global."""
from __future__ import annotations

import os
import struct
import sys
import zlib
from functools import lru_cache
from itertools import groupby, islice
from types import FrameType
from typing import Any, Callable, Iterable

ENTER, EXIT, BLOCK, READ, COMPARE, SWITCH, TEXT, SET, NUMBER, RECALL = range(1, 11)
CONSTANT, MATCHED, INDIRECT, COPY, UNWOUND, REAL, ANY_CASE = (1 << bit for bit in range(7))
TEXT_LIMIT = 64
SHORTEST_RANGE = 6  # as a-f
NO_OFFSET = 0xFFFFFFFF

# Blocks inside patterns and searches have this bit, so that coverage counts only Python's blocks.
PATTERN_SITE = 1 << 31

OWN_FOLDER = os.path.dirname(__file__)

pack = struct.Struct("=BBHIII").pack
pack_compare = struct.Struct("=BBHIIIQQ").pack

trace: list[bytes] = []
add = trace.append

new_names: list[tuple[int, str]] = []  # of functions, not yet sent to Harrier
sites: dict[int, int] = {}  # by code object and instruction; 0 for the tracer's own code
# By file, where each test such as `c.isdigit() or c == "_"` starts and ends. It is one site.
single_tests: dict[str, list[tuple[tuple[int, int], tuple[int, int]]]] = {}
class_sites: set[int] = set()


class Progress:
    offset = time = 0  # the furthest byte that has been looked at, and when
    size = 0  # of the input
    latest = 0  # the byte that was looked at last
    marks_tokens = False  # the run is one in which tokens are followed
    cutter: FrameType | None = None  # the call that has cut the input up with split or findall


progress = Progress()
open_calls: list[FrameType] = []
put_off: list[Callable[[], None]] = []  # events that are added when the run is over
cut_times: dict[int, int] = {}  # while the cutter is open: when it came to the piece at an offset


def start_run(size: int, marks_tokens: bool) -> None:
    put_off.clear()
    trace.clear()
    open_calls.clear()
    cut_times.clear()
    progress.offset = progress.time = progress.latest = 0
    progress.size, progress.marks_tokens, progress.cutter = size, marks_tokens, None


def note_cut(offsets: Iterable[int]) -> None:
    """A piece has just been cut off, which may become a token long after."""
    if progress.marks_tokens and open_calls:
        progress.cutter = open_calls[-1]
        cut_times.update(dict.fromkeys(offsets, len(trace)))


def number_for(*place: object) -> int:
    """A site or a function: the same in every process, and never 0."""
    return zlib.crc32(repr(place).encode()) % (PATTERN_SITE - 1) + 1


def new_site(frame: FrameType) -> int:
    code = frame.f_code
    if code.co_filename.startswith(OWN_FOLDER):
        return 0
    place: Any = (code.co_firstlineno, frame.f_lasti)
    if sys.version_info >= (3, 11):
        # The instruction that makes a call changes as the code warms up; its position does not.
        place = next(islice(code.co_positions(), frame.f_lasti // 2, None))
        line, _, column, _ = place
        for start, end in single_tests.get(code.co_filename, ()):
            if start <= (line or 0, column or 0) < end:
                class_sites.add(number_for(os.path.basename(code.co_filename), start))
                place = start
                break
    return number_for(os.path.basename(code.co_filename), place)


def site(depth: int = 2) -> int:
    """The expression of the parser that is being evaluated, `depth` or more calls up."""
    frame: FrameType | None = sys._getframe(depth)
    while frame:
        key = id(frame.f_code) << 20 | frame.f_lasti
        found = sites.get(key)
        if found is None:
            found = sites[key] = new_site(frame)
        if found:
            return found
        frame = frame.f_back
    return 0


PADDING = [bytes(-size % 16) for size in range(16)]


def block_event(at: int) -> bytes:
    return pack(BLOCK, 0, 0, at, NO_OFFSET, 0)


def enter_event(at: int, function: int) -> bytes:
    return pack(ENTER, 0, 0, at, NO_OFFSET, function)


RETURNED = pack(EXIT, 0, 0, 0, NO_OFFSET, 0)
# Patterns and lstrip pass over space in a function of their own, as the parser might have done.
SKIP_SPACE = number_for("space")
new_names.append((SKIP_SPACE, "space"))
RAISED = pack(EXIT, UNWOUND, 0, 0, NO_OFFSET, 0)


def add_look(offset: int, event: bytes) -> None:
    progress.latest = offset
    if offset > progress.offset:
        progress.offset, progress.time = offset, len(trace)
    add(event)


def add_recall(at: int, origin: int) -> None:
    add(pack(RECALL, 0, 0, at, NO_OFFSET, origin))


def add_test_of_origin(at: int, origin: int, had: int) -> None:
    add(pack_compare(COMPARE + 16 * 4, INDIRECT, 16, at, NO_OFFSET, origin, had, 0))


def add_read(at: int, offset: int) -> None:
    if offset >= 0:
        add_look(offset, pack(READ, 0, 0, at, offset, 1))


def add_compare(at: int, offset: int, had: int, wanted: int, flags: int = CONSTANT) -> None:
    if at in class_sites:
        add_set(at, offset, bytes([wanted]), False)
    elif offset >= 0:
        add_look(offset, pack_compare(COMPARE + 16, flags, 16, at, offset, 0, had, wanted))


@lru_cache(maxsize=None)
def without_ranges(members: bytes) -> bytes:
    """One byte stands for each range of letters or digits. The miner finds the rest by itself."""
    kept = bytearray()
    for _, pairs in groupby(enumerate(sorted(set(members))),
                            lambda pair: (pair[1] - pair[0], chr(pair[1]).isalnum())):
        run = bytes(byte for _, byte in pairs)
        plainest = [byte for byte in b"qQ7" if byte in run] or [run[0]]
        kept.extend(plainest if len(run) >= SHORTEST_RANGE and run.isalnum() else run)
    return members if len(kept) == len(set(members)) else bytes(kept)


def add_set(at: int, offset: int, members: bytes, found: bool) -> None:
    """A byte that is found in a class, such as the digits, is let pass: it is no literal."""
    if offset >= 0:
        listed = without_ranges(members)
        found, members = found and len(listed) == len(members) and at not in class_sites, listed
        head = pack(SET, CONSTANT | MATCHED * found, len(members), at, offset, 0)
        add_look(offset, head + members + PADDING[len(members) % 16])


def add_text(at: int, offset: int, had: bytes, wanted: bytes, flags: int = CONSTANT) -> None:
    if offset >= 0:
        flags |= MATCHED * (had == wanted)
        had = had[:TEXT_LIMIT]
        payload = had + wanted[:TEXT_LIMIT]
        head = pack(TEXT, flags, len(payload), at, offset, len(had))
        add_look(offset, head + payload + PADDING[len(payload) % 16])


def add_number(at: int, offset: int, length: int, base: int, real: bool) -> None:
    if offset >= 0:
        progress.latest = offset
        width = 1 if base == 16 else base if base < 16 else 0
        add(pack(NUMBER + 16 * width, REAL * real, 0, at, offset, length))
