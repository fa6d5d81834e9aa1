"""Has modules rewritten as they are imported. Nothing on disk changes."""
from __future__ import annotations

import ast
import builtins
import hashlib
import marshal
import os
from dataclasses import dataclass
from importlib.machinery import SourceFileLoader
from types import CodeType
from typing import Callable, Iterator, Sequence

from . import engine, rewriting
from .loading import PLUMBING, STANDARD_LIBRARY

WORD_LIMIT = 32


@dataclass
class Selection:
    """Of modules, each with those below it."""
    include: Sequence[str] = ()  # if there are any, no others
    exclude: Sequence[str] = ()
    libraries: bool = True  # what is installed, and not only the project's own files
    target: str = ""  # which is taken whatever it is


selection = Selection()
changes: list[Callable[[ast.AST], None]] = []  # more that are made to each module
blocks: dict[str, int] = {}  # of each file that has been rewritten


def is_among(name: str, modules: Sequence[str]) -> bool:
    return any(name == each or name.startswith(each + ".") for each in modules)


def is_selected(name: str, path: str) -> bool:
    if path.startswith(engine.OWN_FOLDER + "/") or is_among(name, selection.exclude):
        return False
    if is_among(name, [selection.target, *selection.include]):
        return True
    if selection.include:
        return False
    if "-packages/" in path:
        return selection.libraries
    return not path.startswith(STANDARD_LIBRARY + "/") or (
        selection.libraries and name.partition(".")[0] not in PLUMBING)


def all_code(code: CodeType) -> Iterator[CodeType]:
    todo = [code]
    while todo:
        code = todo.pop()
        todo += [each for each in code.co_consts if isinstance(each, CodeType)]
        yield code


def words_of(module: CodeType) -> list[str]:
    words = set()
    for code in all_code(module):
        for constant in code.co_consts:
            for each in constant if isinstance(constant, (tuple, frozenset)) else [constant]:
                if isinstance(each, (str, bytes)) and 1 < len(each) <= WORD_LIMIT:
                    words.add(each if isinstance(each, str) else each.decode("latin-1"))
    return sorted(word for word in words if word.isascii() and word.isprintable())


def rewritten(source: bytes, name: str, path: str) -> tuple[CodeType, int]:
    """With how many places in it are counted."""
    tree = ast.parse(source, path)
    rewriter = (rewriting.CompareRewriter if engine.IS_TWIN else rewriting.EdgeRewriter)(name)
    for change in [*changes, rewriter.rewrite] if engine.FOLDER else changes:
        change(tree)
    try:
        return compile(tree, path, "exec", dont_inherit=True), rewriter.numbers
    except (SyntaxError, RecursionError):  # nested too deeply to bear more
        return compile(source, path, "exec", dont_inherit=True), 0


def cached(source: bytes, name: str, path: str) -> tuple[CodeType, int]:
    """A command starts several interpreters, and a worker may import what its server did not."""
    key = hashlib.sha256(ascii((name, path, engine.IS_TWIN)).encode() + source).hexdigest()
    entry = os.path.join(engine.CACHE, key)
    if os.path.exists(entry):
        with open(entry, "rb") as stored:
            result: tuple[CodeType, int] = marshal.loads(stored.read())
        return result
    result = rewritten(source, name, path)
    draft = f"{entry}.{os.getpid()}"
    with open(draft, "wb") as file:
        marshal.dump(result, file)
    os.replace(draft, entry)
    return result


def install() -> None:
    """It changes the class of loaders, since editable installs have finders of their own."""
    plain_code = SourceFileLoader.get_code
    server = os.getpid()

    def get_code(loader: SourceFileLoader, fullname: str) -> CodeType | None:
        path = engine.users_path(loader.path)
        if not is_selected(fullname, path):
            return plain_code(loader, fullname)
        make = cached if engine.FOLDER else rewritten
        code, blocks[path] = make(loader.get_data(loader.path), fullname, path)
        if os.getpid() == server:
            engine.add_symbols(("word", 0, word) for word in words_of(code))
        return code

    if engine.IS_TWIN:
        from . import compares
        setattr(builtins, rewriting.HOOKS, compares)
    setattr(builtins, rewriting.COUNT_EDGE, engine.count_edge)
    setattr(SourceFileLoader, "get_code", get_code)
