"""`model gen`: a second evaluator judges every trace, and regions are as wide as they should be."""
import collections
import json
import random
import re
import sys
from fractions import Fraction

import pytest
from lustre_reference import Model
from model_support import EXAMPLES, LUSTRE, RandomModels, generate, with_goals, write_model
from support import ROOT, harrier, needs_shared

sys.path.insert(0, str(ROOT / "python"))
from harrier_relay import Relay  # noqa: E402


def judged(path, count, *flags):
    traces = generate(path, count, *flags)
    reference = Model(path.read_text())
    assert len(traces) == count
    for trace in traces:
        assert reference.meets(trace, trace["goal"], "--constraints" not in flags), trace
    return traces


def last_steps(tmp_path, inputs, goal, count, *flags, **parts):
    path = write_model(tmp_path, with_goals(inputs, {"g": goal}, **parts))
    traces = judged(path, count, "--depth", 1, *flags)
    return [tuple(trace["steps"][-1].values()) for trace in traces]


@pytest.mark.parametrize("inputs, goal", [
    ("x, y : int", "x mod 7 = 3 and (x + y) mod 11 = 5 and y div 4 > x"),
    ("x, y, z : int", "6 * x + 10 * y + 15 * z = 7 and x > y"),
    ("x, y : int", "1000 * x <= 997 * y and 997 * y <= 1000 * x + 3"),
    ("x, y : int", "y > 1 and x mod y = y - 1 and x div y < -3"),
    ("x, y : int", "x * y > 1000 and x + y < 500 and x * y mod 3 = 1"),
    ("r, s : real", "1.0 < r and r < 2.0 and r / 3.0 + s / 7.0 = 0.1"),
    ("r, s : real", "r / s > 2.5 and r * s < 40.0 and s > 0.001"),
    ("x, y : int", "x * x + y * y < 90000 and x * x > y"),
    ("r : real; x : int", "floor(r * 2.5) = 3 * x and real(x) < r"),
    ("x, y : int", "x > 100000000000000000000 and x + 3 * y = 1"),
    ("a : int[4]; i, j : int", "a[i := 5][j] + a[i] = 12 and i <> j")])
def test_arithmetic(tmp_path, inputs, goal):
    assert len(set(last_steps(tmp_path, inputs, goal, 300))) > 150


def test_functions_stay_functions(tmp_path):
    steps = last_steps(tmp_path, "x, y : int", "f(x) > f(y) + x and f(f(x)) = 3", 300, "--choices",
                       before="function f(a : int) returns (b : int);")
    assert len(set(steps)) > 150 and {x < y for x, y in steps} == {True, False}


def test_random_models(tmp_path):
    rng = random.Random(4)
    for _ in range(4):
        text = RandomModels(rng, reals=True).model(
            "x, y : subrange [-9, 9] of int; b : bool; r : real", 5, 3,
            "assert -4.0 < r and r <= 4.0;")
        judged(write_model(tmp_path, text), 200, "--depth", 3)


def test_every_solution_of_a_small_model_comes(tmp_path):
    steps = last_steps(tmp_path, "x, y : subrange [0, 20] of int",
                       "(x + 2 * y) mod 5 = 1 and x <> y and (x < 3 or y > 15)", 3000)
    assert set(steps) == {(x, y) for x in range(21) for y in range(21)
                          if (x + 2 * y) % 5 == 1 and x != y and (x < 3 or y > 15)}


def test_boundaries_come_on_purpose(tmp_path):
    steps = last_steps(tmp_path, "x, y : subrange [0, 1000000000] of int; r : real",
                       "x > 1234 and x <> 777777 and y <= 2 * x and 0.0 < r and r <= 1000.0", 3000)
    assert {x for x, _, _ in steps} >= {1235, 777776, 777778, 65535, 65536, 1000000000}
    assert any(y == 2 * x for x, y, _ in steps)
    reals = [Fraction(r) for _, _, r in steps]
    assert min(reals) < Fraction(1, 100000) and max(reals) == 1000


def test_goals_share_equally_and_lengths_vary():
    traces = judged(EXAMPLES / "tftp.lus", 60)
    assert set(collections.Counter(trace["goal"] for trace in traces).values()) == {10}
    lengths = {len(trace["steps"]) for trace in judged(EXAMPLES / "vault.lus", 600)
               if trace["goal"] == "proves"}
    assert min(lengths) == 2 and max(lengths) > 2


def test_a_seed_fixes_the_output_whatever_the_jobs(tmp_path):
    path = write_model(tmp_path, with_goals("x, y : int", {"g": "x > (0 -> pre x) + y or x = 3"}))
    outputs = [harrier("model", "gen", path, "-n", 9000, "--seed", seed, "-j", jobs).stdout
               for seed, jobs in [(7, 1), (7, 3), (8, 1)]]
    assert outputs[0] == outputs[1] != outputs[2]
    assert re.match(rb'{"goal": "g", "steps": \[{"x": -?\d+, "y": -?\d+}.*\]}\n', outputs[0])


def test_constraints_and_unreachable_goals(tmp_path):
    path = write_model(tmp_path, with_goals("x : int", {"a": "x <> 5", "valid": "x + 1 > x"}))
    assert {trace["goal"] for trace in judged(path, 20, "--constraints")} == {"a"}
    path = write_model(tmp_path, with_goals("x : int", {"never": "x + 1 < x"}))
    done = harrier("model", "gen", path, status=1)
    assert not done.stdout and b"unreachable: never" in done.stderr


def test_a_conjunct_fails_alone(tmp_path):
    path = write_model(tmp_path, with_goals("x, y, z : int", {"g": "x = 1 and y = 2 and z = 3"}))
    failures = {(trace["goal"], *(name for i, (name, value) in enumerate(trace["steps"][-1].items())
                                  if value != i + 1))
                for trace in generate(path, 200, "--derive-goals")}
    assert failures == {("g",), ("g:fails-1", "x"), ("g:fails-2", "y"), ("g:fails-3", "z")}


def test_dividing_by_zero_is_avoided_unless_the_goal_needs_it(tmp_path):
    last_steps(tmp_path, "x, y : int", "x div y = 0 or x mod y = 1", 300)
    path = write_model(tmp_path, with_goals("x, y : int", {"g": "y = 0 and x div y = 0"}))
    assert b"divide by zero" in harrier("model", "gen", path, "-n", 1).stderr


def test_fuzzm_flags(tmp_path):
    path = write_model(tmp_path, with_goals("x : int", {"a": "x > 5", "b": "x < 0"}))
    assert len(judged(path, 2, "-throttle")) == 2
    assert len(generate(path, 999, "-no_vectors", "-solutions", 7)) == 7
    assert 3000 <= len(generate(path, 99999, "-solutions", 3)) < 6000


def test_time_ends_an_endless_run():
    lines = harrier("model", "gen", EXAMPLES / "vault.lus", "--time", "0.3", "-throttle",
                    status=None).stdout.splitlines()
    assert len(lines) <= 4 and all(json.loads(line)["steps"] for line in lines)


def test_the_relay_class_reads_lines(tmp_path):
    class Collector(Relay):
        seen = []

        def on_spec(self, types):
            self.seen.append(types)

        def on_step(self, step):
            self.seen.append((step.goal, step.index, step.values))

    path = write_model(tmp_path, with_goals(
        "r : real; b : bool", {"g": "false -> pre b and not b"}, "assert 3.0 * r = 1.0;"))
    Collector().run_lines(map(json.dumps, generate(path, 1, "--depth", 2)))
    assert Collector.seen == [{"r": "real", "b": "bool"},
                              ("g", 0, {"r": Fraction(1, 3), "b": True}),
                              ("g", 1, {"r": Fraction(1, 3), "b": False})]


@needs_shared
@pytest.mark.parametrize("name, count, goals", [
    ("fsm", 640, 32), ("tftp", 6, 2), ("or", 280, 28), ("gradient", 300, 3),
    ("complete-set", 300, 1), ("dot-arrow", 129, 129)])
def test_fuzzm_models(name, count, goals):
    traces = judged(LUSTRE / f"fuzzm/{name}.lus", count, "--choices")
    assert len({trace["goal"] for trace in traces}) == goals
    if name == "fsm":
        assert len({json.dumps(trace["steps"]) for trace in traces}) >= 0.9 * count
