"""A target can overwrite all that its runtime tells the engine. Harrier must outlive that."""
import pytest
from support import ROOT, harrier, harrier_json

BUDGET = ["--runs", 1500, "--seed", 1, "-t", 20]


@pytest.fixture
def scribbler(fuzz_target):
    return fuzz_target("scribbler.c", f"-I{ROOT}")


def test_fuzzing_goes_on(tmp_path, scribbler):
    result = harrier_json("fuzz", "-o", tmp_path, "--no-learning", *BUDGET, "--", scribbler,
                          status=None)
    assert result["runs"] == 1500 and result["corpus"]


def test_mining_ends_with_a_grammar_or_a_message(tmp_path, scribbler):
    (tmp_path / "sample").write_text("a1")
    done = harrier("mine", "-i", tmp_path / "sample", "-o", tmp_path / "g.bnf", *BUDGET, "--",
                   scribbler, status=None)
    assert done.returncode in (0, 1, 2) and b"Sanitizer" not in done.stderr, done.stderr
    assert (tmp_path / "g.bnf").exists() or done.returncode == 2


def test_a_worker_that_claims_to_be_done_with_nothing_is_not_asked_for_ever(tmp_path, scribbler):
    (tmp_path / "input").write_text("a" * 9999)
    result = harrier_json("triage", "-i", tmp_path / "input", "-o", tmp_path / "out",
                          "--minimise-runs", 0, "--", scribbler, status=None)
    assert result["runs"] == 1
