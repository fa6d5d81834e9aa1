"""A function to be mined or evaluated, for which an exception only rejects."""
from __future__ import annotations

import ast
import builtins
import io
import os
import re
import struct
import sys
import zlib
from collections import Counter
from importlib.machinery import ModuleSpec, SourceFileLoader
from random import Random
from types import CodeType, FrameType, GeneratorType, ModuleType
from typing import Any, Iterable

from . import engine, instrument, loading
from .loading import Function
from .patterns import example_of

TRACE_FULL, ENTER, EXIT, NO_OFFSET = 2, 1, 2, 0xFFFFFFFF  # as in runtime/trace/events.h
MOST_EVENTS = 1 << 16
EXAMPLES_OF_A_PATTERN = 200
NONES_WITHOUT_A_REJECTION = 500  # fewer than evaluate_can_reject asks for

# The libraries that Pygmalion's parsers import, which only put back what C code would hide.
PYGMALION: dict[str, dict[str, Any]] = {
    "pycore": {},
    "pycore.myio": {"StringIO": io.StringIO, "BytesIO": io.BytesIO},
    "pycore.dataparser": {"parse_int": int, "parse_float": float},
    "taintedstr": {"tstr": str},
}
IN = "__harrier_in__"  # among the built-ins

pack = struct.Struct("=BBHIII").pack


class PygmalionImporter:
    """Comes last, so that it serves only where the real libraries are absent."""

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        loader: Any = self
        return ModuleSpec(name, loader, is_package=True) if name in PYGMALION else None

    def create_module(self, spec: ModuleSpec) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        vars(module).update(PYGMALION[module.__name__])


def replace_in(tree: ast.AST) -> None:
    """Pygmalion's parsers write `c.in_(digits)` for `c in digits`."""
    for node in ast.walk(tree):
        if (isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute)
                and node.func.attr == "in_" and len(node.args) == 1 and not node.keywords):
            node.args.insert(0, node.func.value)
            node.func = ast.copy_location(ast.Name(IN, ast.Load()), node.func)


def is_in(value: Any, container: Any) -> Any:
    if not isinstance(value, str):
        return value.in_(container)
    if engine.IS_TWIN:
        from . import compares
        compares.add_members(0, value, container)
    return value in container


class MeaningOfNone:
    """None is what a procedure returns. It rejects only if the function ever returns a true value,
    or has no other way to say no. A file tells all of the command's processes so."""

    def __init__(self) -> None:
        self.mark = os.path.join(engine.CACHE or os.devnull, "none-rejects")
        self.rejects = self.has_rejected = False
        self.nones = 0

    def settle(self) -> None:
        if not self.rejects and engine.CACHE:
            with open(self.mark, "wb"):
                pass
        self.rejects = True

    def accepts(self, result: object, data: bytes) -> bool:
        """A reader of data, such as JSON's, returns False or None for the text that spells it."""
        if result is False:
            return data.strip().lower() == b"false"
        if result is not None:
            self.settle()
            return True
        self.nones += not self.has_rejected
        if self.nones >= NONES_WITHOUT_A_REJECTION or os.path.exists(self.mark):
            self.settle()
        return not self.rejects or data.strip().lower() in (b"null", b"nil", b"none")


def judge(function: Function) -> engine.Run:
    as_bytes = loading.annotated_type(function) is bytes
    none = MeaningOfNone()

    def run(data: bytes, mode: int) -> int:
        try:
            result = function(data if as_bytes else data.decode())
            if isinstance(result, GeneratorType):  # it has not begun to parse yet
                for _ in result:
                    pass
                return engine.ACCEPTED
            accepted = none.accepts(result, data)
        except SystemExit as ending:
            accepted = not ending.code
        except BaseException:
            accepted = False
        none.has_rejected |= not accepted
        return engine.ACCEPTED if accepted else engine.REJECTED

    return run


def traced(run: engine.Run) -> engine.Run:
    """The twin's comparisons, and for TRACE_FULL the calls among them."""
    from . import compares
    numbers: dict[CodeType, int] = {}
    events: list[bytes] = []

    def note_call(frame: FrameType, event: str, value: object) -> None:
        code = frame.f_code
        if (event not in ("call", "return") or code.co_filename not in instrument.blocks
                or not code.co_name.isidentifier() or len(events) > MOST_EVENTS):
            return
        if code not in numbers:
            numbers[code] = zlib.crc32(ascii((code.co_name, code.co_firstlineno)).encode())
            engine.add_symbols([("function", numbers[code], code.co_name)])
        events.extend(compares.events)
        compares.events.clear()
        caller = frame.f_back or frame
        site = (numbers.get(caller.f_code, 0) + caller.f_lineno) & NO_OFFSET
        kind = ENTER if event == "call" else EXIT
        events.append(pack(kind, 0, 0, site, NO_OFFSET, numbers[code]))

    def trace(data: bytes, mode: int) -> int:
        compares.start_run(data)
        events.clear()
        sys.setprofile(note_call if mode == TRACE_FULL else None)
        verdict = run(data, mode)
        sys.setprofile(None)
        engine.add_trace(b"".join([*events, *compares.events]))
        return verdict

    return trace


def load(where: str) -> ModuleType:
    """A pattern's keywords are none of the module's strings, so texts that match are words too."""
    patterns: list[re.Pattern[Any]] = []
    plain_compile = re.compile

    def noting_compile(*arguments: Any, **named: Any) -> Any:
        pattern = plain_compile(*arguments, **named)
        if sys._getframe(1).f_code.co_filename in instrument.blocks:
            patterns.append(pattern)
        return pattern

    setattr(re, "compile", noting_compile)
    if where in sys.modules:
        module = loading.copy_of(sys.modules[where], SourceFileLoader)
    else:
        module = loading.import_target(where, engine.HOME, SourceFileLoader)
    setattr(re, "compile", plain_compile)
    chance = Random(0)
    examples = [example_of(pattern, chance) for pattern in patterns * EXAMPLES_OF_A_PATTERN]
    counts = Counter(word for text in examples if text.isascii()
                     for word in (text if isinstance(text, str) else text.decode()).split())
    words = {word for word, count in counts.items() if count > 1}  # the others are random names
    engine.add_symbols([("blocks", sum(instrument.blocks.values()), ""),
                        *(("word", 0, word) for word in sorted(words) if word.isprintable())])
    return module


def main(where: str, name: str, inputs: Iterable[bytes]) -> None:
    finders: list[Any] = sys.meta_path
    finders.append(PygmalionImporter())
    setattr(builtins, IN, is_in)
    instrument.selection.target = where
    instrument.changes.append(replace_in)
    instrument.install()
    run = judge(loading.find_function(load(where), where, name))
    if engine.FOLDER:
        engine.serve(traced(run) if engine.IS_TWIN else run)
    for data in inputs:
        print("rejected" if run(data, 0) else "accepted")
