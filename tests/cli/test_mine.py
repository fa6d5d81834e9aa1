"""harrier mine on C parsers that it traces."""
import json
import os
import re
import subprocess

import pytest
from support import TARGETS, harrier, harrier_json

SOURCES = TARGETS / "mine"
BUDGET = ("--time", "0", "--runs", "40000", "--seed", "1")


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    folder = tmp_path_factory.mktemp("parsers")

    def make(name, *flags, compiler="clang"):
        program = folder / "-".join([name, compiler, *flags])
        if not program.exists():
            harrier("cc", *flags, SOURCES / f"{name}.c", "-o", program,
                    env={**os.environ, "HARRIER_CC": compiler})
        return program

    return make


def score(grammar, language, target, folder):
    """Recall is on inputs from a grammar that the miner never sees."""
    valid = folder / "valid"
    harrier("gen", "-g", language, "-n", 150, "--max-len", 120, "--seed", 2,
            "-o", valid)
    return harrier_json("eval", "-g", grammar, "-i", valid, "-n", 200, "--seed", 3, "--", *target)


@pytest.mark.parametrize("name, compiler, rule", [
    ("lookahead", "clang", "statement"),
    ("on_demand", "gcc", "(entry|block)"),
    ("on_demand", "clang", "entry"),
    ("pratt", "clang", "if_statement"),
    ("scannerless", "clang", "term"),
    ("any_case", "clang", "PRINT"),
    ("class_table", "clang", "condition"),
    ("shunting_yard", "clang", "command"),
    ("token_array", "clang", "parse_insert"),
    ("tokens_first", "clang", "value_list"),
    ("two_ahead", "clang", "parse_function"),
])
def test_a_language_is_learned_from_nothing(build, tmp_path, name, compiler, rule):
    target = [build(name, "-DHARNESS", compiler=compiler)]
    grammar = tmp_path / "learned.bnf"
    harrier("mine", "-o", grammar, "--time", 0, "--seed", 1, "--runs", 1000000, "--", *target,
            timeout=500)
    assert re.search(rf"^{rule} ::=", grammar.read_text(), re.MULTILINE)
    figures = score(grammar, SOURCES / f"{name}.bnf", target, tmp_path)
    assert figures["precision"] >= 0.95
    assert figures["recall"] >= 0.9


def test_a_program_that_forks_is_learned_from_samples(build, tmp_path):
    target, language = [build("tokens_first"), "@@"], SOURCES / "tokens_first.bnf"
    harrier("gen", "-g", language, "-n", 30, "--max-len", 120, "--seed", 1, "-o", tmp_path / "in")
    harrier("mine", "-o", tmp_path / "g.bnf", "-i", tmp_path / "in", "--inputs", 1, "--time", 0,
            "--seed", 1, "--runs", 60000, "--", *target, timeout=500)
    figures = score(tmp_path / "g.bnf", language, target, tmp_path)
    assert figures["precision"] >= 0.95
    assert figures["recall"] >= 0.9


def test_a_program_that_exits_at_an_error_is_traced(build, tmp_path):
    harrier("mine", "-o", tmp_path / "g.bnf", "--time", 0, "--seed", 1, "--runs", 15000,
            "--work", tmp_path, "--until", "trace", "--", build("scannerless"))
    assert "skip_space" in (tmp_path / "traces.txt").read_text()
    assert all(b"program" in path.read_bytes() for path in (tmp_path / "inputs").iterdir())


def test_a_parser_made_by_flex_and_bison_is_learned_from_nothing(tmp_path):
    subprocess.run(["bison", "-d", SOURCES / "generated.y"], cwd=tmp_path, check=True)
    subprocess.run(["flex", SOURCES / "generated.l"], cwd=tmp_path, check=True)
    harrier("cc", "generated.tab.c", "lex.yy.c", "-o", "parser", cwd=tmp_path)
    target, grammar = [tmp_path / "parser"], tmp_path / "learned.bnf"
    result = harrier_json("mine", "-o", grammar, "--time", 0, "--seed", 1, "--", *target,
                          timeout=500)
    assert result["source"] == "verdicts"
    figures = score(grammar, TARGETS / "languages/generated.bnf", target, tmp_path)
    assert figures["precision"] >= 0.95
    assert figures["recall"] >= 0.9


def test_a_grammar_that_lacks_valid_inputs_is_not_called_good(build, tmp_path):
    (tmp_path / "sample").write_text("((1,22),3)")
    options = ["-o", tmp_path / "g.bnf", *BUDGET, "--work", tmp_path / "work", "-i",
               tmp_path / "sample"]
    harrier("mine", *options, "--until", "refine", "--", build("faulty"))
    (tmp_path / "work/refine.bnf").write_text('start ;\nstart ::= "(" [1-3]+ ")" ;\n')
    done = harrier("mine", *options, "--", build("faulty"))
    assert b"this grammar lacks 1 of the 1 valid inputs" in done.stderr


def test_keywords_that_no_input_was_found_for_are_named(build, tmp_path):
    (tmp_path / "sample").write_text("LET a = b\n")
    done = harrier("mine", "-o", tmp_path / "g.bnf", *BUDGET, "--inputs", 1, "-i",
                   tmp_path / "sample", "--", build("any_case", "-DHARNESS"))
    assert re.search(rb"no input was found with these keywords.* WEND", done.stderr)


def test_jobs_do_not_change_the_inputs_found(build, tmp_path):
    for jobs in "13":
        harrier("mine", "-o", tmp_path / "g.bnf", "--time", 0, "--runs", 6000, "--seed", 1, "-j",
                jobs, "--work", tmp_path / jobs, "--until", "search", "--",
                build("tokens_first"), "@@")
    found = [sorted(os.listdir(tmp_path / jobs / "inputs")) for jobs in "13"]
    assert found[0] and found[0] == found[1]


def test_the_same_seed_gives_the_same_grammar(build, tmp_path):
    for name in "ab":
        harrier("mine", "-o", tmp_path / f"{name}.bnf", *BUDGET, "--", build("faulty"))
    assert (tmp_path / "a.bnf").read_bytes() == (tmp_path / "b.bnf").read_bytes()


def test_stages_are_kept_and_not_done_again(build, tmp_path):
    work, grammar = tmp_path / "work", tmp_path / "g.bnf"

    def mine(stage, target=build("faulty")):
        return harrier_json("mine", "-o", grammar, *BUDGET, "--work", work, "--until", stage,
                            "--", target)

    assert mine("search")["grammar"] is None
    assert not grammar.exists() and not (work / "trees.txt").exists()
    assert len(list((work / "inputs").iterdir())) > 3
    mine("trees")
    assert 'take "("' in (work / "traces.txt").read_text()
    assert re.search(r'value "\((\d+)\)"\n +value "\1"', (work / "trees.txt").read_text())
    mine("widen")
    assert "[0-9]" in (work / "widen.bnf").read_text()

    (work / "widen.bnf").write_text('start ;\nstart ::= "(" [1-3]+ ")" ;\n')
    mine("refine")
    assert json.loads((work / "stages.json").read_text())["done"] == "refine"
    assert "[1-3]" in grammar.read_text()
    mine("tidy", build("faulty", "-DOTHER_BUILD", "-O1"))
    assert "[1-3]" not in grammar.read_text()


def test_a_small_budget_still_gives_a_grammar_and_says_so(build, tmp_path):
    grammar = tmp_path / "g.bnf"
    done = harrier("mine", "-o", grammar, "--runs", 6000, "--time", 0, "--json",
                   "--", build("lookahead"))
    result = json.loads(done.stdout)
    assert result["cut_short"] and result["runs"] <= 6000
    assert b"the budget ended" in done.stderr
    harrier("gen", "-g", grammar)


def test_samples_add_what_the_search_is_not_let_find(build, tmp_path):
    (tmp_path / "sample").write_text("((1,22),3)")
    grammar = tmp_path / "g.bnf"
    harrier("mine", "-o", grammar, "-i", tmp_path / "sample", "--inputs", 1, *BUDGET,
            "--", build("faulty"))
    (tmp_path / "other").write_text("(4,(5,6,789))")
    harrier("parse", "-g", grammar, tmp_path / "other")


def test_printable_keeps_other_bytes_out(build, tmp_path):
    grammar = tmp_path / "g.bnf"
    harrier("mine", "-o", grammar, "--printable", *BUDGET, "--", build("lookahead"))
    made = harrier("gen", "-g", grammar, "-n", 100, "--seed", 1).stdout
    assert b'"' in made and not re.search(rb"[^\t-\r -~]", made)


@pytest.mark.parametrize("fault, kind", [("-DCRASHES", "SIGABRT"), ("-DHANGS", "hang")])
def test_a_failure_becomes_a_finding_and_stays_out_of_the_grammar(build, tmp_path, fault, kind):
    grammar = tmp_path / "g.bnf"
    result = harrier_json("mine", "-o", grammar, *BUDGET, "-t", "300ms",
                          "--", build("faulty", fault), status=1)
    assert [finding["kind"] for finding in result["findings"]] == [kind]
    assert b"!" in next((tmp_path / "g.out/findings").glob("*/input")).read_bytes()
    assert "!" not in grammar.read_text()
    assert result["precision"] >= 0.95


@pytest.mark.parametrize("fault, status, advice", [
    ("-DACCEPTS_ALL", 2, b"harrier_reject()"),
    ("-DREJECTS_ALL", 2, b"give a few with -i"),
    ("-DALWAYS_CRASHES", 1, b"crashed or hung on every input"),
])
def test_a_target_without_a_language_gets_no_grammar(build, tmp_path, fault, status, advice):
    grammar = tmp_path / "g.bnf"
    done = harrier("mine", "-o", grammar, *BUDGET, "--", build("faulty", fault), status=status)
    assert advice in done.stderr
    assert not grammar.exists()


def test_a_poor_grammar_is_called_poor(build, tmp_path):
    target = build("faulty", "-DCHECKSUM")
    done = harrier("mine", "-o", tmp_path / "g.bnf", *BUDGET, "--", target)
    assert re.search(rb"warning: (the target accepts only|this grammar makes only)", done.stderr)


@pytest.mark.parametrize("arguments, message", [
    (["-o", "g.bnf"], b"either --python"),
    (["-o", "g.g4", "--", "true"], b"harrier convert"),
    (["-o", "g.bnf", "--until", "search", "--", "true"], b"--work"),
    (["-o", "g.bnf", "-i", "absent", "--", "true"], b"absent"),
    (["-o", "g.bnf", "--", "false"], b"takes samples"),
])
def test_bad_usage_says_what_to_do(tmp_path, arguments, message):
    assert message in harrier("mine", *arguments, cwd=tmp_path, status=2).stderr
