"""harrier eval, and through it the worker that runs Python parsers."""
import pytest
from mining_support import EXAMPLES, LANGUAGES, draw, evaluate, write
from support import harrier

EVEN = "def main(text):\n    assert int(text) % 2 == 0\n"


@pytest.fixture
def digits(tmp_path):
    return write(tmp_path / "digits.bnf", "number ::= [1-4] [0-9];")


def test_the_figures_are_exact_for_a_small_language(tmp_path, digits):
    valid = tmp_path / "valid"
    valid.mkdir()
    for text in "10", "48", "50", "1000", "7":
        write(valid / text, text)
    result = evaluate(digits, "-i", valid, "--python", write(tmp_path / "even.py", EVEN))
    assert (result["generated"], result["precision"], result["mean_length"]) == (40, 0.5, 2)
    assert (result["valid"], result["invalid"], result["recall"]) == (4, 1, 0.5)
    assert int(result["shortest_rejected"]) % 2 == 1
    assert result["shortest_missed"] == str(valid / "50")


def test_short_inputs_do_not_flatter(tmp_path):
    grammar = write(tmp_path / "g.bnf", "s ::= [0-9]+;")
    parser = write(tmp_path / "short.py", "def main(text):\n    assert len(text) < 8\n")
    assert evaluate(grammar, "--python", parser)["precision"] == 0
    assert evaluate(grammar, "--python", parser, "--min-len", 0)["precision"] > 0


@pytest.mark.parametrize("language, parser", [
    ("json", "json_parser"), ("calculator", "calculator"), ("url", "url"),
    ("statements", "statements")])
def test_each_example_accepts_its_language(tmp_path, language, parser):
    result = evaluate(LANGUAGES / f"{language}.bnf", "--python", EXAMPLES / f"{parser}.py",
                      "-i", draw(language, tmp_path, 20, 1), "--max-len", 80)
    assert result["precision"] == result["recall"] == 1
    assert 0.6 < result["coverage"]["reached"] / result["coverage"]["total"] < 1


def test_a_command_is_judged_by_its_exit_status(digits):
    result = evaluate(digits, "--", "grep", "-q", "^1")
    assert (result["precision"], result["recall"], result["coverage"]) == (0.25, None, None)
    assert evaluate(digits, "--accept-exit", 1, "--", "grep", "-q", "^1")["precision"] == 0.75
    text = harrier("eval", "-g", digits, "--", "grep", "-q", "^1", "@@").stdout.decode()
    assert "precision 0.250  10 of 40 distinct inputs" in text


def test_an_instrumented_target_gives_coverage(tmp_path, digits):
    source = write(tmp_path / "one.c", """#include <stdio.h>
        int main(void) { int c = getchar(); if (c == 'x') puts("x"); return c != '1'; }""")
    harrier("cc", source, "-o", tmp_path / "one")
    coverage = evaluate(digits, "--", tmp_path / "one")["coverage"]
    assert coverage["unit"] == "edges" and 0 < coverage["reached"] < coverage["total"]


def test_a_target_that_rejects_nothing_is_refused(tmp_path, digits):
    lenient = write(tmp_path / "lenient.py", "def main(text):\n    return True\n")
    for target in ["--", "true"], ["--python", lenient]:
        assert b"rejects nothing" in harrier("eval", "-g", digits, *target, status=2).stderr


@pytest.mark.parametrize("misdeed", ["while True: pass", "os.abort()"])
def test_a_hang_or_a_crash_costs_one_input(tmp_path, digits, misdeed):
    parser = write(tmp_path / "bad.py",
                   f"import os\n{EVEN}    if text == '22':\n        {misdeed}\n")
    result = evaluate(digits, "--python", parser, "-t", "300ms", status=1)
    assert (result["accepted"], result["failures"], result["first_failure"]) == (19, 1, "22")


@pytest.mark.parametrize("body", ["sys.exit(int(text) % 2)", "os._exit(int(text) % 2)"])
def test_exiting_is_a_verdict(tmp_path, body):
    grammar = write(tmp_path / "g.bnf", "s ::= [1-4];")
    parser = write(tmp_path / "exits.py", f"import os, sys\ndef main(text):\n    {body}\n")
    assert evaluate(grammar, "--python", parser)["precision"] == 0.5


def test_a_parser_may_print_and_leaves_nothing_behind(tmp_path, digits):
    write(tmp_path / "helper.py", EVEN)
    parser = write(tmp_path / "noisy.py", "import helper\ndef check(text):\n"
                   "    print('saw', text)\n    helper.main(text)\n")
    result = evaluate(digits, "--python", f"{parser}:check", "-l", tmp_path / "log")
    assert result["precision"] == 0.5
    assert "saw 17\n" in (tmp_path / "log").read_text()
    assert not (tmp_path / "__pycache__").exists()


def test_modules_packages_and_bytes(tmp_path, digits):
    package = tmp_path / "package"
    package.mkdir()
    write(package / "__init__.py", "LAST = b'0'\n")
    write(package / "check.py",
          "from . import LAST\ndef main(data: bytes):\n    assert data.endswith(LAST)\n")
    assert evaluate(digits, "--python", package / "check.py")["precision"] == 0.1
    assert evaluate(digits, "--python", "package.check", cwd=tmp_path)["precision"] == 0.1


@pytest.mark.parametrize("source, spec, message", [
    (None, "absent.py", "there is no Python file 'absent.py'"),
    (None, "absent:loads", "no Python file or module 'absent'"),
    (EVEN, "p.py:parse", "has no function 'parse'"),
    ("def main():\n    pass\n", "p.py", "takes no argument"),
    ("def main(:\n", "p.py", "SyntaxError"),
    ("import absent\n", "p.py", "line 1"),
    ("import os\nos._exit(0)\n", "p.py", "Python ended while importing p.py")])
def test_a_bad_parser_is_explained(tmp_path, digits, source, spec, message):
    if source:
        write(tmp_path / "p.py", source)
    done = harrier("eval", "-g", digits, "--python", spec, status=2, cwd=tmp_path)
    assert message in done.stderr.decode() and "harrier_python" not in done.stderr.decode()


def test_bad_usage(tmp_path, digits):
    for words in [], ["--python", "p.py", "--", "true"], ["-i", tmp_path / "absent", "--", "true"]:
        assert not harrier("eval", "-g", digits, *words, status=2).stdout
