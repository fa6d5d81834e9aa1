"""`harrier tmin` and `harrier cmin`."""
import random

import pytest
from support import harrier, harrier_json, run
from triage_support import build, contents, write_inputs


def tmin(folder, text, *arguments):
    write_inputs(folder, {"input": text})
    result = harrier_json("tmin", "-i", folder / "input", "-o", folder / "small", *arguments)
    assert (folder / "input").read_bytes() == text
    return (folder / "small").read_bytes(), result


def test_tmin_keeps_the_same_bug(tmp_path):
    # Nearly every cut leaves another bug, and two of them fail on the same line.
    small, result = tmin(tmp_path, b"[[{[BAHCDEFG" * 20, "--", build("ten_bugs.c"), "@@")
    assert small == b"B" and result["complete"]
    assert (result["kind"], result["function"]) == ("SIGSEGV", "store")


@pytest.mark.parametrize("flags", [("-static",), ("-fsanitize=address",)])
def test_tmin_with_any_build(tmp_path, flags):
    text = b"handle signal" + random.Random(1).randbytes(3000)
    assert tmin(tmp_path, text, "--", build("unruly.c", *flags))[0] == b"handle signal"


def test_tmin_keeps_a_hang(tmp_path):
    target = build("harness.c", compiler="harrier")
    small, result = tmin(tmp_path, b"~ and more", "-t", "0.2", "--", target)
    assert (small, result["kind"]) == (b"~", "hang")


def test_tmin_by_tree_does_what_bytes_cannot(tmp_path):
    # It aborts on a well-formed input that holds an x; the two halves of a tag are far apart.
    script = ("t=$(cat); case $t in *x*) ;; *) exit;; esac; while :; do case $t in "
              "begin*end) t=${t#begin}; t=${t%end};; x) kill -ABRT $$;; *) exit;; esac; done")
    grammar = write_inputs(tmp_path, {"tags.bnf": 's ::= "begin" s "end" | "x" ;\n'}) / "tags.bnf"
    text = b"begin" * 6 + b"x" + b"end" * 6
    assert tmin(tmp_path, text, "-g", grammar, "--runs", "40", "--", "sh", "-c", script)[0] == b"x"
    small, result = tmin(tmp_path, text, "--runs", "40", "--", "sh", "-c", script)
    assert len(small) > 1 and not result["complete"]


def test_tmin_keeps_the_coverage_of_an_input_that_passes(tmp_path):
    small, result = tmin(tmp_path, b"xxbbbbxxcx", "--", build("harness.c", compiler="harrier"))
    assert (small, result["kind"]) == (b"bc", None)


def test_tmin_with_nothing_to_keep(tmp_path):
    write_inputs(tmp_path, {"input": "fine"})
    done = harrier("tmin", "-i", "input", "-o", "small", "--", build("tiny.c"), status=2,
                   cwd=tmp_path)
    assert b"does not crash" in done.stderr and not (tmp_path / "small").exists()


def test_cmin_keeps_the_fewest_and_sets_failures_aside(tmp_path):
    inputs = {"a": "a", "b": "b", "c": "c", "abc": "abc", "longer": "abcabc", "sub/abc": "",
              "crash": "!", "hang": "~", "discarded": "-"}
    before = contents(write_inputs(tmp_path / "in", inputs))
    target = build("harness.c", compiler="harrier")
    result = harrier_json("cmin", "-i", "in", "-o", "out", "-t", "0.2", "--", target, cwd=tmp_path)
    kept = contents(tmp_path / "out")
    assert b"" in kept.values() and b"abcabc" not in kept.values() and b"-" not in kept.values()
    assert result["kept"] == len(kept) <= 4
    assert contents(tmp_path / "out-crashes") == {"crash": b"!"}
    assert contents(tmp_path / "out-hangs") == {"hang": b"~"}
    assert contents(tmp_path / "in") == before
    again = harrier_json("cmin", "-i", "out", "-o", "again", "-j1", "--", target, cwd=tmp_path)
    assert (again["features"], again["kept"]) == (result["features"], result["kept"])
    run(target, *(tmp_path / "out").iterdir())


def test_cmin_refuses_a_plain_target_and_a_used_folder(tmp_path):
    write_inputs(tmp_path, {"in/a": "a", "used/mine": "mine"})
    for out, remedy in ("out", b"harrier cc"), ("used", b"not empty"):
        done = harrier("cmin", "-i", "in", "-o", out, "--", build("tiny.c"), status=2, cwd=tmp_path)
        assert remedy in done.stderr
