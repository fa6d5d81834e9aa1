"""`model check` and `model sim`: the dialect, its errors, and what it means."""
import json
import random

import pytest
from lustre_reference import Model
from model_support import EXAMPLES, LUSTRE, RandomModels, generate, with_goals, write_model
from support import harrier, harrier_json, needs_shared


def simulate(path, *traces, flags=(), status=0):
    lines = "".join(json.dumps(trace) + "\n" for trace in traces).encode()
    done = harrier("model", "sim", path, *flags, input=lines, status=status)
    return [json.loads(line) for line in done.stdout.splitlines()], done.stderr.decode()


def node(body, before="", inputs="x : int", outputs="y : int"):
    return f"{before}\nnode main({inputs}) returns ({outputs});\nlet\n{body}\ntel;\n"


def test_check_lists_flattened_inputs_and_the_goals_of_called_nodes(tmp_path):
    path = write_model(tmp_path, """
        node main(m : message[2]; r : real) returns (out : bool);
        let
          --%MAIN
          out = outer(r) and condact(out_of_order > 0, outer(r), true);
        tel
        type message = struct { on : bool; bytes : int[2] };
        const out_of_order = later + 1; const later = 1;
        node outer(r : real) returns (ok : bool); let ok = inner(r) and inner(r); tel
        node inner(r : real) returns (ok : bool); let ok = r > 0.0; --%PROPERTY ok;
        tel""")
    facts = harrier_json("model", "check", path)
    assert [(each["name"], each["type"]) for each in facts["inputs"][2:]] == [
        ("m[0].bytes[1]", "int"), ("m[1].on", "bool"), ("m[1].bytes[0]", "int"),
        ("m[1].bytes[1]", "int"), ("r", "real")]
    assert facts["goals"] == ["outer~0.inner~0.ok",
                              "outer~condact~0.inner~clocked~0.ok~clocked_property"]
    assert harrier_json("model", "check", path, "--main", "inner")["goals"] == ["ok"]


@pytest.mark.parametrize("expression, sort, values", [
    ("-7 div 2", "int", [-4]), ("-7 mod 2", "int", [1]), ("floor(-1.5)", "int", [-2]),
    ("-7 div (x - 2)", "int", [4, 7]), ("-7 mod (x - 2)", "int", [1, 0]),
    ("1 + 2 * 3 - 4 - 5", "int", [-2]), ("real(x + 1) / 3.0 + 0.25", "real", ["7/12", "11/12"]),
    ("not true = false", "bool", [True]), ("true or true xor true", "bool", [False]),
    ("false => false => false", "bool", [True]),
    ("1 + if x = 0 then 2 else 3 + 4", "int", [3, 8]),
    ("1 -> pre (2 -> pre x) -> 9", "int", [1, 9]), ("1 -> pre (2 -> pre x)", "int", [1, 2, 0, 1]),
    ("[5, 6, 7][x - 1]", "int", [7, 5, 6, 7, 7]),
    ("[5, 6][x := 0] = [5, 6]", "bool", [False, False, True]),
    ("condact(x mod 2 = 1, count(), 9)", "int", [9, 0, 0, 1, 1]),
    ("(x, true) <> (1, true)", "bool", [True, False]),
    ("4611686018427387903 + x", "int", [2 ** 62 - 1, 2 ** 62]),
    ("99999999999999999999 * (x + 2) div 7", "int", [2 * (10 ** 20 - 1) // 7]),
    ("(* a (* comment *) x -- and another\n", "int", [0, 1])])
def test_meaning(tmp_path, expression, sort, values):
    count = "node count() returns (n : int); let n = 0 -> pre n + 1; tel"
    path = write_model(tmp_path, node(f"y = {expression};", count, outputs=f"y : {sort}"))
    [result], _ = simulate(path, {"steps": [{"x": x} for x in range(len(values))]})
    assert [step["y"] for step in result["steps"]] == values


def test_names_of_an_already_flattened_file(tmp_path):
    path = write_model(tmp_path, node("o.v[1] = m.b[0] + f.y(m.b[ 1]);",
                                      "function f.y(a : int) returns (y : int);",
                                      "m.b[0], m.b[1] : int", "o.v[1] : int"))
    [result], _ = simulate(path, {"steps": [{"m.b[0]": 2, "m.b[1]": 5}], "choices": [
        {"function": "f.y", "arguments": [5], "value": 40}]})
    assert result["steps"] == [{"o.v[1]": 42}]


def test_sim_agrees_with_the_reference_on_random_models(tmp_path):
    rng = random.Random(1)
    for _ in range(10):
        text = RandomModels(rng, reals=True).model("x, y : int; b : bool; r : real", 20, 4)
        traces = [{"steps": [{"x": rng.randint(-3, 4), "y": rng.randint(-3, 4),
                              "b": rng.random() < .5, "r": f"{rng.randint(-9, 9)}/4"}
                             for _ in range(4)]} for _ in range(4)]
        reference = Model(text)
        for trace, result in zip(traces, simulate(write_model(tmp_path, text), *traces)[0],
                                 strict=True):
            run = reference.run(trace)
            assert result["steps"] == [{name: run.variable(name, step) for name in outputs}
                                       for step, outputs in enumerate(result["steps"])]


@pytest.mark.parametrize("text, place, words", [
    (node("y = x +;"), "4:8", "expected an expression, but found ';'"),
    (node("y = x ? 1;"), "4:7", "not part of Lustre"),
    (node("y = x; (* open"), "4:8", "no closing"),
    (node("y = x; --%PROPERT y;"), "4:8", "unknown directive"),
    (node("y = x; --%PROPERTY y;"), "4:20", "expected bool, but this is int"),
    (node("y = lenght;", inputs="length : int"), "4:5", "did you mean 'length'?"),
    (node("y = x + 1.0;"), "4:9", "floor(x)"),
    (node("y = x / 2;"), "4:7", "'/' is for two reals"),
    (node("y = x div (1 - 1);"), "4:7", "divides by zero"),
    (node("y = x mod -2;"), "4:7", "must be positive"),
    (node("y = if x then 1 else 2;"), "4:8", "expected bool"),
    (node("y = if true then 1 else false;"), "4:5", "int and bool do not go together"),
    (node("y = [1, 2][2];"), "4:12", "out of range"),
    (node("y = x; y = x;"), "4:8", "already has an equation"),
    (node("y = 1; x = 1;"), "4:8", "is an input"),
    (node(""), "2:29", "'y' needs an equation"),
    (node("y = x, 1;"), "4:6", "expected ';'"),
    (node("y = main(x);"), "4:5", "in terms of itself"),
    (node("y = f(x, x);", "function f(a : int) returns (b : int);"), "4:5", "needs 1 argument"),
    (node("y = x + 1;", outputs="y : subrange [0, 9] of int"), "4:7", "assert its range"),
    (node("y = A + 1;", "type e = enum { A, B };"), "4:5", "expected int, but this is e"),
    (node("y = p {a = 1}.a;", "type p = struct { a : int; b : int };"), "4:5", "'b' needs a value"),
    (node("y = x.a;"), "4:7", "only a struct has fields"),
    (node("y = x;", "type t = struct { again : t };"), "1:", "contains itself"),
    (node("y = x;", "const a = b; const b = a;"), "1:24", "in terms of itself"),
    (node("y = x;", "const a = pre 1;"), "1:11", "a constant cannot"),
    (node("y = x;", "const x = 1;"), "2:11", "already a constant"),
    (node("y = x;", "type t = subrange [3, 1] of int;"), "1:10", "empty"),
    (node("y = x;", "function f() returns (b : subrange [0, 1] of int);"), "1:10", "subrange"),
    (node("y = x;", "function f() returns (b : int); let b = 1; tel"), "1:33", "no body"),
    (node("y = x;", inputs="x : int[9999][9999]"), "2:25", "limit of 262144 scalars"),
    (node("y = " + "(" * 5000 + "x" + ")" * 5000 + ";"), "4:", "limit of 2000")],
    ids=lambda value: value[:40] if "\n" not in value else "")
def test_errors_point_at_their_place(tmp_path, text, place, words):
    errors = harrier("model", "check", write_model(tmp_path, text), status=2).stderr.decode()
    assert f"model.lus:{place}" in errors and words in errors and "^" in errors


def test_long_chains_are_not_nesting(tmp_path):
    count = 10000
    locals = ", ".join(f"v{i}" for i in range(count + 1))
    body = "".join(f"v{i} = v{i + 1} + 1;\n" for i in range(count)) + f"v{count} = x;"
    table = "".join(f"if x = {i} then {i} else " for i in range(count))
    goals = {"g": f"v0 + ({table} 0) + {' + '.join(['x'] * count)} = {8 * count + 14}"}
    path = write_model(tmp_path, with_goals("x : int", goals, body, f"{locals} : int;"))
    assert simulate(path, {"steps": [{"x": 7}]})[0][0]["goals"] == ["g"]


def test_the_traps_of_the_dialect_draw_warnings(tmp_path):
    path = write_model(tmp_path, node("y = pre x + y * 0 + inner(x);", """
        node inner(x : int) returns (y : int); let assert x > 0; y = x; tel"""))
    errors = harrier("model", "check", path).stderr.decode()
    for words in "outside the main node are ignored", "has any value", "depends on itself":
        assert words in errors


def test_damaged_models_never_crash_the_reader(tmp_path):
    rng = random.Random(2)
    words = (EXAMPLES / "vault.lus").read_text().replace("(", " ( ").split(" ")
    for _ in range(100):
        damaged = list(words)
        damaged[rng.randrange(len(words))] = rng.choice(words)
        path = write_model(tmp_path, " ".join(damaged))
        assert harrier("model", "check", "--derive-goals", path, status=None).returncode in (0, 2)


@needs_shared
def test_every_outside_model_is_accepted():
    paths = list(LUSTRE.rglob("*.lus"))
    assert len(paths) >= 59
    for path in paths:
        harrier("model", "check", path)


def test_sim_reports_broken_assertions_and_missed_goals(tmp_path):
    path = write_model(tmp_path, with_goals("r : real", {"big": "twice > 0.2"},
                                            "assert r >= 0.0; twice = 2.0 * r;", "twice : real;"))
    [result], errors = simulate(path, {"steps": [{"r": 1}, {"r": "-1/2"}, {"r": 1}]}, status=1)
    assert (result["allowed"], result["goals"]) == (False, []) and "at step 2" in errors
    [result], errors = simulate(path, {"goal": "big", "steps": [{"r": 0.1}]}, flags=["--locals"],
                                status=1)
    assert result["steps"] == [{"big": False, "twice": "1/5"}] and "does not meet" in errors


@pytest.mark.parametrize("line, words", [
    ("[", "one line of JSON"), ("{}", 'needs "steps"'), ('{"steps": [{}]}', "no value for 'count'"),
    ('{"steps": [{"cuont": 1}]}', "did you mean 'count'"),
    ('{"steps": [{"count": 1.5}]}', "needs an integer"),
    ('{"steps": [{"count": "1/0"}]}', "needs an integer"),
    ('{"goal": "g", "steps": [{"count": 1}]}', "no goal named 'g'")])
def test_sim_refuses_bad_traces(tmp_path, line, words):
    path = write_model(tmp_path, node("y = count;", inputs="count : int"))
    errors = harrier("model", "sim", path, input=b"\n" + line.encode(), status=2).stderr.decode()
    assert "standard input:2: " in errors and words in errors


def test_sim_refuses_numbers_that_grow_without_bound(tmp_path):
    path = write_model(tmp_path, node("y = x -> pre y * pre y;"))
    assert "limit of 65536 bits" in simulate(path, {"steps": [{"x": 3}] * 40}, status=2)[1]


def test_sim_accepts_what_gen_chose(tmp_path):
    path = write_model(tmp_path, with_goals(
        "x : int", {"g": "f(x) = x + 5 and pre x > 9 and loop > 3"}, "loop = 2 * loop - x;",
        "loop : int;", "function f(a : int) returns (b : int);"))
    results, _ = simulate(path, *generate(path, 50, "--choices"))
    assert [result["goals"] for result in results] == [["g"]] * 50
    assert "--choices" in simulate(path, *generate(path, 1), status=1)[1]
