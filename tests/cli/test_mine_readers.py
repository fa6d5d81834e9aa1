"""The tracer follows the input through each way of reading it, and through the string functions."""
import os
import re

import pytest
from support import TARGETS, harrier, harrier_json

BUDGET = ("--time", 0, "--runs", 20000, "--seed", 1)


@pytest.fixture(scope="module", params=["clang", "gcc"])
def built(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp(request.param)
    for name, source, *flags in [("program", "readers.c"), ("harness", "readers.c", "-DHARNESS"),
                                 ("strings", "string_calls.c")]:
        harrier("cc", "-O2", *flags, TARGETS / "mine" / source, "-o", folder / name,
                env={**os.environ, "HARRIER_CC": request.param})
    return folder


def accepted(grammar, *texts):
    return [text for text in texts
            if harrier("parse", "-g", grammar, "-", input=text, status=None).returncode == 0]


@pytest.mark.parametrize("command", [
    "program read", "program fread @@", "program fgets", "program getc", "program getline @@",
    "program mmap @@", "program pread @@", "harness"])
def test_each_way_of_reading_is_traced(built, tmp_path, command):
    program, *arguments = command.split()
    grammar = tmp_path / "g.bnf"
    result = harrier_json("mine", "-o", grammar, *BUDGET, "--inputs", 2, "--work", tmp_path,
                          "--", built / program, *arguments)
    assert re.search(r'^ +[0-9]+ item.* "nil"', (tmp_path / "traces.txt").read_text(), re.MULTILINE)
    assert result["source"] == "traces"
    assert re.search(r"^item ::=", grammar.read_text(), re.MULTILINE)
    valid = [b"nil", b"((((((nil))))))"]
    assert accepted(grammar, *valid, b"((nil)", b"(nix)") == valid


def test_the_string_functions_are_traced(built, tmp_path):
    grammar = tmp_path / "g.bnf"
    harrier("mine", "-o", grammar, "--time", 0, "--seed", 1, "--", built / "strings")
    valid = [b"exact", b"anycase", b"prefixzyxx", b"c+", b"c*", b"n2024"]
    assert accepted(grammar, *valid, b"exacts", b"prefixw", b"c-", b"n") == valid


def searched(target, work, *flags):
    harrier("mine", "-o", work / "g.bnf", "--time", 0, "--seed", 1, "--work", work,
            "--until", "search", *flags, "--", target)
    return {path.read_bytes() for path in (work / "inputs").iterdir()}


def test_inputs_ends_the_search(built, tmp_path):
    assert len(searched(built / "strings", tmp_path / "two", "--inputs", 2)) == 2
    assert len(searched(built / "strings", tmp_path / "all")) > 2


def test_stop_probability_leaves_accepted_inputs_as_they_are(tmp_path):
    def grown(inputs):
        return [text for text in inputs
                if any(text[:end] in inputs for end in range(1, len(text)))]

    target = tmp_path / "statements"
    harrier("cc", TARGETS / "mine/shunting_yard.c", "-o", target)
    assert grown(searched(target, tmp_path / "never", "--stop-probability", 0, "--runs", 20000))
    assert not grown(searched(target, tmp_path / "all", "--stop-probability", 1, "--runs", 20000))
