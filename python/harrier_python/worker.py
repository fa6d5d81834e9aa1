"""Reads the command line, and says why a target cannot be imported."""
from __future__ import annotations

import os
import sys
import traceback
from typing import Iterator

from . import engine
from .loading import BadTarget


def describe(error: BaseException, role: str) -> str:
    if isinstance(error, BadTarget):
        return str(error)
    frames = [frame for frame in traceback.extract_tb(error.__traceback__)
              if not frame.filename.startswith((engine.OWN_FOLDER, "<frozen"))
              and os.path.basename(frame.filename) != "ast.py"]
    lines = traceback.format_list(frames) + traceback.format_exception_only(type(error), error)
    return f"the Python {role} failed as it was imported:\n" + "".join(lines).rstrip()


def read_inputs(paths: list[str]) -> Iterator[bytes]:
    for path in paths:
        try:
            with open(path, "rb") as file:
                data = file.read()
        except OSError as error:
            engine.fail(f"cannot read {path}: {error.strerror}")
        yield data


def main() -> None:
    role, where, *paths = sys.argv[1:]
    name = paths.pop(0)[1:] if paths and paths[0].startswith(":") else ""
    sys.argv = [where]
    sys.path[:] = map(engine.users_path, sys.path)
    try:
        if role == "parser":
            from . import parser
            parser.main(where, name or "main", read_inputs(paths))
        else:
            from . import harness
            harness.main(where, name, read_inputs(paths))
    except BaseException as error:
        engine.fail(describe(error, role))
