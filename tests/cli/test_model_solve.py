"""`model solve`: shortest lengths, proofs, and fairness."""
import csv
import itertools
import random

import pytest
from lustre_reference import Model
from model_support import EXAMPLES, LUSTRE, RandomModels, solve, with_goals, write_model
from support import harrier, harrier_json, needs_shared

COUNTER = "n = 0 -> pre n + (if up then 1 else 0);"


def table(name):
    with open(LUSTRE / name) as file:
        rows = sorted(csv.DictReader(file, delimiter="\t"), key=lambda row: row["file"])
    return itertools.groupby(rows, lambda row: row["file"])


@pytest.mark.parametrize("jobs", [1, 2])
def test_the_three_verdicts(tmp_path, jobs):
    path = write_model(tmp_path, with_goals(
        "up : bool", {"near": "n = 5", "never": "n < 0", "far": "n = 50"}, COUNTER, "n : int;"))
    assert solve(path, "--depth", 20, "-j", jobs) == {
        "near": 6, "never": "unreachable", "far": "unknown"}
    assert solve(path, "--constraints", "-j", jobs) == {"near": 1, "never": 1, "far": 1}
    assert harrier_json("model", "solve", path, "--depth", 20)["goals"] == [
        {"name": "near", "verdict": "reached", "steps": 6},
        {"name": "never", "verdict": "unreachable"},
        {"name": "far", "verdict": "unknown", "searched": 20}]


def test_a_proof_that_needs_an_invariant(tmp_path):
    path = write_model(tmp_path, with_goals("up : bool", {"g": "n = -7"}, COUNTER, "n : int;"))
    assert solve(path, "--depth", 20) == {"g": "unreachable"}


def test_assertions_bind_only_the_steps_of_a_trace(tmp_path):
    path = write_model(tmp_path, with_goals("", {"last": "n = 3", "beyond": "n = 5"},
                                            "n = 0 -> pre n + 1; assert n <> 4;", "n : int;"))
    assert solve(path) == {"last": 4, "beyond": "unreachable"}


def test_what_the_dialect_leaves_open(tmp_path):
    goals = {"any": "pre x = 7", "ranged": "pre s > 1", "same": "pre (x + 1) <> pre x + 1",
             "congruent": "f(x) <> f(x + 0 * s)", "lasting": "false -> f(1) <> pre f(1)",
             "loop": "root = 7 and x = 49", "by_zero": "1 div (s - s) = 5",
             "ignored": "positive(x) < 0"}
    path = write_model(tmp_path, with_goals(
        "x : int; s : subrange [0, 1] of int", goals, "root = if x = 49 then 14 - root else 0;",
        "root : int;", """function f(a : int) returns (b : int);
        node positive(x : int) returns (y : int); let assert x > 0; y = x; tel"""))
    reached = {goal for goal, verdict in solve(path).items() if verdict != "unreachable"}
    assert reached == {"any", "loop", "by_zero", "ignored"}


def test_a_hard_goal_starves_no_other(tmp_path):
    pigeons = [f"p[{i}]" for i in range(16)]
    apart = " and ".join(f"{a} <> {b}" for a, b in itertools.combinations(pigeons, 2))
    path = write_model(tmp_path, with_goals(
        "up : bool; p : subrange [1, 15] of int[16]", {"hard": apart, "easy": "n = 3"}, COUNTER,
        "n : int;"))
    done = harrier("model", "gen", path, "--no-vectors", "--solutions", 1)
    assert b'"goal": "easy"' in done.stdout
    assert solve(path, "--time", "0.2")["hard"] == "unknown"


def test_lengths_match_trying_every_trace(tmp_path):
    rng = random.Random(3)
    steps = [{"x": x, "y": y, "b": b} for x in (-1, 0, 1) for y in (0, 1) for b in (False, True)]
    traces = [{"steps": trace} for size in (1, 2)
              for trace in itertools.product(steps, repeat=size)]
    verdicts = set()
    for _ in range(8):
        text = RandomModels(rng, reals=False).model(
            "x : subrange [-1, 1] of int; y : subrange [0, 1] of int; b : bool", 8, 3)
        reference = Model(text)
        for goal, verdict in solve(write_model(tmp_path, text), "--depth", 2).items():
            shortest = next((len(each["steps"]) for each in traces if reference.meets(each, goal)),
                            None)
            assert verdict == shortest if shortest else verdict in ("unknown", "unreachable")
            verdicts.add(verdict)
    assert verdicts >= {1, 2, "unreachable"}


def test_derived_goals(tmp_path):
    path = write_model(tmp_path, """node main(x : int; a : bool) returns (y : int);
        var small : bool;
        let
          small = x > 0 and x < 9;
          y = if a and small then (if x < 0 then 1 else 2) else 3;
        tel""")
    assert b"--derive-goals" in harrier("model", "solve", path, status=2).stderr
    assert solve(path, "--derive-goals") == {
        "if@5:15:then": 1, "if@5:15:else": 1, "if@5:15:fails-1": 1, "if@5:15:fails-2": 1,
        "if@5:15:fails-3": 1, "if@5:36:then": "unreachable", "if@5:36:else": 1}


def test_the_example_is_four_messages_deep():
    assert solve(EXAMPLES / "vault.lus")["writes_text"] == 4


@needs_shared
def test_jkind_verdicts():
    for name, rows in table("jkind/verdicts.tsv"):
        rows = list(rows)
        depth = max(int(row["steps"]) if row["verdict"] == "falsified" else 2 for row in rows)
        found = solve(LUSTRE / "jkind" / name, "--constraints", "--depth", depth, "-j", 1)
        for row in rows:
            verdict = found[row["property"]]
            if row["verdict"] == "valid":
                assert verdict in ("unreachable", "unknown"), row
            else:
                steps = int(row["steps"])
                assert verdict in range(steps if row["minimal"] == "yes" else 1, steps + 1), row


@needs_shared
def test_fuzzm_goals():
    for name, rows in table("fuzzm/goals.tsv"):
        assert solve(LUSTRE / "fuzzm" / name) == {row["goal"]: int(row["steps"]) for row in rows}
