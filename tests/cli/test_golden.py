"""`harrier golden`, with small shell tools as the implementations."""
import io
import json
import os
import tarfile
import xml.etree.ElementTree as xml

import pytest
from support import harrier, harrier_json

INPUTS = {"a": b"one\n", "b": b"two words\nmore\n", "sub/c": b"\xff\x00", "<i>\x1b[2J\n": b"<b>x"}


def shell(script):
    return "--", "sh", "-c", script, "sh", "@@"


def make_folder(folder, files):
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(content)
    return folder


def make_archive(path, files):
    with tarfile.open(path, "w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return path


def record(tmp_path, *target, inputs=INPUTS, name="set", **options):
    corpus = make_folder(tmp_path / f"{name}-corpus", inputs)
    done = harrier("golden", "record", "-i", corpus, "-o", tmp_path / name, *target, **options)
    return tmp_path / name if done.returncode == 0 else done


def counts(*arguments, status):
    result = harrier_json("golden", "check", *arguments, status=status)
    return result["same"], result["different"]


def test_a_set_holds_inputs_outputs_and_statuses(tmp_path):
    golden = record(tmp_path, *shell('cat "$1"; grep -q one "$1"'))
    for name, content in INPUTS.items():
        assert (golden / "corpus" / name).read_bytes() == content
        assert (golden / "output" / name).read_bytes() == content
    manifest = json.loads((golden / "manifest.json").read_text())
    assert (manifest["format"], manifest["stream"], manifest["command"][0]) == (1, "stdout", "sh")
    assert [case["name"] for case in manifest["cases"] if case["status"] == 0] == ["a"]
    assert counts(golden, "--", "cat", status=1) == (1, 3)


def test_output_may_be_a_file_or_standard_error(tmp_path):
    written = record(tmp_path, "--", "cp", "@@", "@out@")
    assert counts(written, "--", "cat", status=0) == (4, 0)
    assert counts(written, "--", "true", "@out@", status=1) == (0, 4)
    printed = record(tmp_path, "--stream", "stderr", *shell('cat "$1" >&2'), name="errors")
    assert counts(printed, *shell('echo noise; cat "$1" >&2'), status=0) == (4, 0)


@pytest.mark.parametrize("script, options, different", [
    ('cat "$1"; echo; echo extra', (), 4),
    ('sed "2s/more/less/" "$1"', (), 1),
    ('sed "2s/more/less/" "$1"', ("--compare", "first-line"), 0),
    ("echo anything", ("--compare", "verdict"), 0),
    ("exit 1", ("--compare", "verdict"), 4),
    ('tr a-z A-Z < "$1"', ("--filter", "tr A-Z a-z"), 0),
    ("kill -SEGV $$", ("--compare", "verdict"), 4),
])
def test_levels_of_comparison(tmp_path, script, options, different):
    golden = record(tmp_path, "--", "cat")
    assert counts(golden, *options, *shell(script), status=int(different > 0))[1] == different


def test_differences_are_grouped_by_where_they_begin(tmp_path):
    words = "ant bee cat dog eel fox".split()
    inputs = {f"stop-{word}": f"x ! {word}".encode() for word in words}
    inputs |= {f"swap-{count}": b"x " * count + b"if y" for count in range(1, 6)}
    golden = record(tmp_path, "--", "cat", inputs=inputs)
    result = harrier_json("golden", "check", golden, "--", "sed", "s/! .*/! error/; s/if/when/",
                          status=1)
    assert [(group["title"], len(group["cases"])) for group in result["groups"]] == [
        ('got "error", in place of various things', 6), ('expected "if", got "when"', 5)]
    assert result["groups"][1]["input"] == "x if y"
    assert result["groups"][1]["diff"] == '- "x if y"\n+ "x when y"\n'


def test_names_and_outputs_stay_text_in_every_report(tmp_path):
    golden = record(tmp_path, "--", "cat")
    done = harrier("golden", "check", golden, "--html", tmp_path / "page.html", "--junit",
                   tmp_path / "junit.xml", "--", "sed", "s/<b>/<script>\x1b/", status=1)
    assert b"\x1b" not in done.stdout and b"<i>\\x1b[2J\\n" in done.stdout
    page = (tmp_path / "page.html").read_text()
    assert "<script>" not in page and "&lt;script&gt;" in page
    [failure] = xml.parse(tmp_path / "junit.xml").iter("failure")
    assert "<script>" in failure.text


def test_output_that_is_not_repeatable_is_left_out(tmp_path):
    done = record(tmp_path, *shell('cat "$1"; if grep -q one "$1"; then echo $$; fi'), status=1)
    assert b"a is not repeatable" in done.stderr
    assert json.loads((tmp_path / "set/manifest.json").read_text())["unrepeatable"] == ["a"]
    assert counts(tmp_path / "set", "--", "cat", status=0) == (3, 0)


@pytest.mark.parametrize("arguments, cause", [
    (shell('if grep -q two "$1"; then kill -SEGV $$; fi'), b"/b: the reference crashed"),
    (shell("sh -c 'kill -SEGV $$'; exit"), b"the reference crashed"),
    (shell('if grep -q two "$1"; then no-such-tool; fi'), b"/b: the reference could not run"),
    (("-t", "50ms", "-j1", "--", "sleep", "100"), b"the reference ran out of time"),
    (("--max-len", 10, "--", "cat"), b"/b: this input is over the limit of 10 bytes"),
])
def test_a_failing_reference_records_nothing(tmp_path, arguments, cause):
    assert cause in record(tmp_path, *arguments, status=2).stderr
    assert not list(tmp_path.glob("set/*"))


def test_a_harness_as_the_reference_keeps_its_rejections(fuzz_target, tmp_path):
    golden = record(tmp_path, "--", fuzz_target("lists.c"), inputs={"good": b"[1]", "bad": b"["})
    cases = json.loads((golden / "manifest.json").read_text())["cases"]
    assert {case["name"]: case["accepted"] for case in cases} == {"good": True, "bad": False}


def test_a_file_of_the_users_is_never_overwritten(tmp_path):
    make_folder(tmp_path / "set", {"corpus/a": b"mine"})
    assert b"would overwrite" in record(tmp_path, "--", "cat", status=2).stderr
    assert (tmp_path / "set/corpus/a").read_bytes() == b"mine"


def test_recording_again_drops_stale_cases_and_keeps_other_files(tmp_path):
    golden = record(tmp_path, "--", "cat")
    (golden / "NOTES").write_text("mine")
    (tmp_path / "set-corpus/b").unlink()
    harrier("golden", "record", "-i", tmp_path / "set-corpus", "-o", golden, "--", "wc", "-c")
    assert counts(golden, "--", "wc", "-c", status=0) == (3, 0)
    assert (golden / "NOTES").exists()


@pytest.mark.parametrize("damage, named", [
    (lambda golden: (golden / "output/b").write_text("edited"), b"output/b is not what was"),
    (lambda golden: (golden / "output/b").unlink(), b"output/b is missing"),
    (lambda golden: (golden / "corpus/new").write_text(""), b"corpus/new is not in the manifest"),
    (lambda golden: (golden / "manifest.json").write_text("{"), b"manifest.json:1:1"),
    (lambda golden: (golden / "manifest.json").write_text('{"format": 2}'), b"has format 2"),
])
def test_a_damaged_set_names_the_file(tmp_path, damage, named):
    golden = record(tmp_path, "--", "cat")
    damage(golden)
    assert named in harrier("golden", "check", golden, "--", "cat", status=2).stderr


def test_an_archive_is_reproducible_and_can_be_checked(tmp_path):
    golden = record(tmp_path, "--", "cat")
    harrier("golden", "pack", golden, "-o", tmp_path / "first.tar.gz")
    os.utime(golden / "corpus/a", (1, 1))
    harrier("golden", "pack", golden, "-o", tmp_path / "second.tar.gz")
    packed = (tmp_path / "first.tar.gz").read_bytes()
    assert packed == (tmp_path / "second.tar.gz").read_bytes() and packed[4:8] == bytes(4)
    with tarfile.open(tmp_path / "first.tar.gz") as archive:
        assert {"corpus/sub/c", "output/sub/c", "manifest.json"} < set(archive.getnames())
    assert counts(tmp_path / "first.tar.gz", "--", "cat", status=0) == (4, 0)
    (tmp_path / "cut.tar.gz").write_bytes(packed[:-40])
    harrier("golden", "check", tmp_path / "cut.tar.gz", "--", "cat", status=2)


def test_several_sets_become_suites(tmp_path):
    sets = record(tmp_path, "--", "cat", name="same"), record(tmp_path, "--", "wc", name="sizes")
    harrier("golden", "pack", *sets, "-o", tmp_path / "both.tar.gz")
    done = harrier("golden", "check", tmp_path / "both.tar.gz", "--", "cat", status=2)
    assert b"--suite: same sizes" in done.stderr
    assert counts(tmp_path / "both.tar.gz", "--suite", "sizes", "--", "wc", status=0) == (4, 0)


@pytest.mark.parametrize("make", [make_folder, make_archive])
def test_fuzzing_luas_layout_needs_no_manifest(tmp_path, make):
    golden = make(tmp_path / "data", {
        "corpus/fuzz_llex/1": b"x", "output/fuzz_llex/1": b"x",
        "corpus/fuzz_strings/1": b"y", "output/fuzz_strings/1": b"z"})
    assert counts(golden, "--suite", "fuzz_llex", "--", "cat", status=0) == (1, 0)
    assert counts(golden, "--suite", "fuzz_strings", "--", "cat", status=1) == (0, 1)


@pytest.mark.parametrize("name", ["corpus/../../escaped", "ABSOLUTE"])
def test_an_archive_cannot_reach_outside(tmp_path, name):
    member = name.replace("ABSOLUTE", str(tmp_path / "escaped"))
    archive = make_archive(tmp_path / "bad.tar.gz", {member: b"x"})
    done = harrier("golden", "check", archive, "--", "cat", status=2, cwd=tmp_path)
    assert b"lies outside the set" in done.stderr
    assert list(tmp_path.iterdir()) == [archive]
