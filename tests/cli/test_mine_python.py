"""Learning from Python parsers, with no samples."""
import pytest
from mining_support import EXAMPLES, draw, evaluate, write
from support import harrier


def mine(tmp_path, parser, runs=60000):
    grammar = tmp_path / "learned.bnf"
    harrier("mine", "--python", parser, "-o", grammar, "--time", 0, "--runs", runs, "--seed", 1,
            "-t", 30, timeout=550)
    return grammar


@pytest.mark.parametrize("language, parser, rule", [
    ("calculator", "calculator", "parenthesised"), ("json", "json_parser", "members")])
def test_an_example_is_learned(tmp_path, language, parser, rule):
    grammar = mine(tmp_path, EXAMPLES / f"{parser}.py")
    result = evaluate(grammar, "--python", EXAMPLES / f"{parser}.py",
                      "-i", draw(language, tmp_path / "valid", 100, 1))
    assert result["precision"] >= 0.95 and result["recall"] >= 0.9
    assert f"\n{rule} ::=" in grammar.read_text()


PYGMALION_STYLE = """
import pycore.myio as io
from pycore import dataparser

def item(stream):
    c = stream.read(1)
    if c == "(":
        item(stream)
        assert stream.read(1) == ")"
    else:
        assert c and c.in_("0123456789")
        dataparser.parse_int(c)

def main(s):
    stream = io.StringIO(s)
    item(stream)
    assert stream.read(1) == ""
"""


def test_a_parser_written_for_pygmalion_is_learned(tmp_path):
    grammar = mine(tmp_path, write(tmp_path / "nested.py", PYGMALION_STYLE))
    harrier("parse", "-g", grammar, write(tmp_path / "good", "((((8))))"))
    harrier("parse", "-g", grammar, write(tmp_path / "bad", "((8)"), status=1)
