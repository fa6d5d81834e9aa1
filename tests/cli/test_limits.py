"""What is past a limit of docs/limits.md is refused by name, and what only looks costly is cheap.

Each command runs under a cap on CPU time and, where ASan allows one, on memory.
"""
import gzip
import os
import resource
import subprocess
import tarfile

import pytest
from support import HARRIER, harrier, harrier_json, sanitizer_flags

SANITIZED = bool(sanitizer_flags())
CPU_SECONDS = 60 if SANITIZED else 15
MIB = 1 << 20
slow = pytest.mark.skipif(SANITIZED, reason="it takes hundreds of megabytes to reach this limit")


def capped(*arguments, memory=3 << 29, **options):
    def cap():
        resource.setrlimit(resource.RLIMIT_CPU, (CPU_SECONDS, CPU_SECONDS))
        if not SANITIZED:
            resource.setrlimit(resource.RLIMIT_DATA, (memory, memory))

    return harrier(*arguments, preexec_fn=cap, timeout=500, **options)


def refusal(*arguments):
    return capped(*arguments, status=2).stderr.decode()


@pytest.fixture(autouse=True)
def small_files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "x").write_text("x")
    (tmp_path / "x.bnf").write_text('a ::= "x" | "y" ;')
    (tmp_path / "x.lus").write_text(model("o = i;"))
    (tmp_path / "steps").write_text('{"steps": [' + "{}, " * 99999 + "{}]}")


def lines(pattern, count):
    """`pattern` for each number below `count`, which stands for @, and the next for $."""
    return "".join(pattern.replace("@", str(i)).replace("$", str(i + 1)) + "\n"
                   for i in range(count))


def g4(rules):
    return "grammar G;\n" + rules


def model(body, declarations="", inputs="i : int"):
    return f"{declarations}\nnode main({inputs}) returns (o : int); let {body} tel\n"


def doubling_calls(depth, last, name="n"):
    nodes = lines("node N@(i : int) returns (o : int); let o = N$(i) + N$(i + 1); tel", depth)
    text = model("o = N0(i);", f"{nodes}node N{depth}(i : int) returns (o : int); let {last} tel")
    return text.replace("N", name)


GEN, CHECK = ["gen", "-j", 1, "-n", 3, "-g", "@"], ["model", "check", "@"]
LAYOUT = ["model", "fuzz", "x.lus", "-o", "out", "--replay", "x", "--layout", "@", "--", "true"]
QUOTIENT = ["quotient", "--prefix=", "--suffix=", "-g"]


def command_on(command, name):
    return [name if word == "@" else word for word in command]


READERS = [
    ("f.bnf", GEN, 32), ("f.g4", GEN, 32), ("f.json", GEN, 32), ("f.lus", CHECK, 64),
    ("f", ["gen", "-g", "x.bnf", "--weights", "@"], 32), ("f", LAYOUT, 1),
    ("f", ["parse", "-g", "x.bnf", "@"], 64), ("f", [*QUOTIENT, "x.bnf", "--dict", "@"], 1),
    ("f", ["fuzz", "-o", "out", "-g", "x.bnf", "-x", "@", "--", "true"], 16),
    ("f", ["tmin", "-i", "@", "-o", "out", "--", "true"], 64),
    ("f", ["golden", "record", "-i", "@", "-o", "out", "--", "true"], 64),
    ("harrier.json", ["report", "."], 256)]


@pytest.mark.parametrize("name, command, limit", READERS)
def test_a_huge_file(tmp_path, name, command, limit):
    with open(name, "wb") as file:
        file.truncate(1 << 36)
    assert f"limit of {limit} MiB" in refusal(*command_on(command, name))


def test_a_file_with_no_end():
    os.symlink("/dev/zero", "zero.bnf")
    assert "limit of 32 MiB" in refusal("gen", "-g", "zero.bnf")
    assert "limit of 64 MiB" in refusal("model", "sim", "x.lus", "/dev/zero")
    assert "has no cases" in refusal("golden", "check", "/dev/zero", "--", "true")
    assert "accept" in refusal("mine", "--work", "work", "-o", "out.bnf", "--runs", 5, "--",
                               "false", "/dev/zero")


def test_a_pipe_is_read_unless_nothing_writes_to_it():
    for name in ("idle", "slow"):
        os.mkfifo(name)
    # They all wait at once.
    commands = [["gen", "-g", "idle"], ["model", "sim", "x.lus", "idle"],
                ["golden", "check", "idle", "--", "true"], ["gen", "-n", "1", "-g", "slow"]]
    writer = os.open("slow", os.O_RDWR)
    os.write(writer, b"a ::= ")
    *refused, patient = [subprocess.Popen([HARRIER, *command], stdout=subprocess.PIPE,
                                          stderr=subprocess.PIPE) for command in commands]
    for process in refused:
        assert b"a pipe that nothing has opened" in process.communicate(timeout=120)[1]
        assert process.returncode == 2
    with open("slow", "wb", buffering=0) as last_writer:  # which waits for the reader
        os.close(writer)
        last_writer.write(b"'late' ;")
    assert patient.communicate(timeout=120)[0] == b"late\n"


def case(id, name, make, command, message, *marks):
    return pytest.param(name, make, command, message, id=id, marks=marks)


@pytest.mark.parametrize("name, make, command, message", [
    case("groups", "f.bnf", lambda: "a ::= " + "(" * MIB, GEN, "more than 200 deep"),
    case("counted repetition", "f.bnf", lambda: 'a ::= "x"{1000000} ;', GEN, "there is no {...}"),
    case("weight", "f.bnf", lambda: 'a ::= "x" @' + "9" * 99, GEN, "to @1000000000"),
    case("alternatives", "f.bnf", lambda: "a ::= " + ("a" + "*" * 150) * 100000, GEN,
         "limit of 4194304 rules or alternatives", slow),
    case("exponential text", "f.bnf", lambda: lines("a@ ::= a$ a$ ;", 99) + "a99 ::= 'x' ;", GEN,
         "over the limit of 64 MiB"),
    case("exponential injection", "f.bnf", lambda: lines("a@ ::= a$ a$ ;", 99) + "a99 ::= 'x' ;",
         [*QUOTIENT, "@"], "over the limit of 1048576 bytes"),
    case("JSON nesting", "f.json", lambda: "[" * MIB, GEN, "more than 200 deep"),
    case("JSON values", "f.json", lambda: "[" + "0," * 15 * MIB, GEN, "limit of 8388608", slow),
    case("parentheses", "G.g4", lambda: g4("s : " + "(" * MIB), GEN, "more than 200 deep"),
    case("imports", "G.g4", lambda: g4("import G;" * 2000), GEN, "at most 1000 imports"),
    case("g4 items", "G.g4", lambda: g4("s : '" + "x" * 30 * MIB), GEN, "limit of 8388608", slow),
    case("token kinds", "G.g4", lambda: g4("tokens {" + lines("T@,", 10 ** 5) + "} s : 'x' ;"), GEN,
         "the limit is 100000"),
    case("wildcards", "G.g4", lambda: g4("s : " + lines("'k@' ", 2000) + ". " * 10 ** 5 + ";"), GEN,
         "limit of 16777216 tokens", slow),
    case("properties", "G.g4", lambda: g4("s : A ; A : " + r"[\p{L}]" * MIB + ";"), GEN,
         "limit of 4194304 ranges", slow),
    case("exponential token", "G.g4",
         lambda: g4("s : A0 ;" + lines("A@ : A$ A$ ; fragment", 99) + "A99 : 'x' ;"), GEN,
         "over the limit of 64 MiB"),
    case("exponential lexer", "G.g4",
         lambda: g4("s : B ; B : 'x' A0 ;" + lines("fragment A@ : A$ A$ ;", 99) + "A99 : 'x'? ;"),
         GEN, "limit of 1048576 ways", slow),
    case("lexer chain", "G.g4",
         lambda: g4("s : A0 ;" + lines("A@ : A$ 'y' ;", 20000) + "A20000 : 'x' ;"), GEN,
         "limit of 33554432 ways", slow),
    case("expressions", "f.lus", lambda: model("o = " + "(" * 10 ** 5), CHECK, "limit of 2000"),
    case("array", "f.lus", lambda: model("", "", "i : int[1000000000]"), CHECK, "limit of 262144"),
    case("arrays of arrays", "f.lus", lambda: model("", "", "i : int" + "[1000]" * 9), CHECK,
         "limit of 262144"),
    case("number", "f.lus", lambda: model("o = K20;", "const K0 = 99;" + lines(
        "const K$ = K@ * K@;", 20)), CHECK, "limit of 65536 bits"),
    case("constants", "f.lus",
         lambda: model("o = K" + " + 0" * 10 ** 5 + ";", "const K = " + "9" * 16000 + ";"), CHECK,
         "constants pass the limit of 128 MiB", slow),
    case("calls", "f.lus", lambda: doubling_calls(40, "o = i;", "n" * 100), CHECK,
         "limit of 512 MiB", slow),
    case("names", "f.lus", lambda: model("o = 1;", "", "n" * 10 ** 5 + " : int[200000]"), CHECK,
         "limit of 512 MiB", slow),
    case("arguments", "f.lus", lambda: model(
        "o = f(i)[0];", "function f(a : int[20000]) returns (b : int[20000]);", "i : int[20000]"),
        CHECK, "limit of 512 MiB"),
    case("operations", "f.lus", lambda: model(
        "o = 1;" + "assert [i, i] = [i, i];" * 10 ** 4, "", "i : int[20000]"), CHECK,
        "limit of 67108864 operations", slow),
    case("trace", "f.lus", lambda: model("o = 1;", "", "i : int[20000]"),
         ["model", "sim", "@", "steps"], "limit of 16777216 values"),
])
def test_a_file_past_a_limit(tmp_path, name, make, command, message):
    (tmp_path / name).write_text(make())
    assert message in refusal(*command_on(command, name))


def test_a_layout_of_a_huge_message(tmp_path):
    (tmp_path / "x.lus").write_text(model("o = 1;", "", "i : int[10000]"))
    (tmp_path / "f").write_text("u64be i\n" * 10000)
    assert "message passes the limit of 64 MiB" in refusal(*command_on(LAYOUT, "f"))


def test_too_many_imported_files(tmp_path):
    for i in range(201):
        (tmp_path / f"G{i}.g4").write_text(f"grammar G{i}; import G{i + 1}; s{i} : 'x' ;")
    assert "at most 200 files" in refusal("gen", "-g", "G0.g4")


@pytest.mark.parametrize("name, text", [
    pytest.param("G.g4", g4("import G, H; s : h ;"), id="import cycle"),
    pytest.param("G.g4", g4("s : a0 'x' ;" + lines("a@ : a$ a$ ;", 99) + "a99 : ;"), id="empty g4"),
    pytest.param("f.bnf", "s ::= a0 'x' ;" + lines("a@ ::= a$ a$ ;", 99) + "a99 ::= ;", id="empty"),
    pytest.param("f.bnf", "s ::= s @1000000000 | 'x' ;", id="weighted cycle"),
    pytest.param("G.g4", g4("s : 'x' {" + "/* " * 10 ** 6 + "} ;"), id="unclosed comments"),
    pytest.param("G.g4", g4("tokens { T }" * 300000 + "s : 'x' ;"), id="declarations")])
def test_a_grammar_that_only_looks_costly(tmp_path, name, text):
    (tmp_path / "H.g4").write_text("grammar H; import G; h : 'x' ;")
    (tmp_path / name).write_text(text)
    assert capped(*command_on(GEN, name)).stdout == b"x\n" * 3
    assert set(capped("gen", "--cover", "-g", name).stdout.split()) == {b"x"}
    capped("parse", "--tree", "-g", name, "x")


def test_converting_a_lexer_whose_states_double_with_each_character(tmp_path):
    (tmp_path / "G.g4").write_text(g4(r"""s : .+ ;
        A : ( | (( | .*? [a-c] A* [a-z]? [a-c] A?? [a-c]?? | '" ' [a-c] A*) '~')??
            '!xéaa!"\uD800' EOF . F)* ;
        B : [a-z\p{Lu}] ; C : 'é' F? | ; W : ' '+ -> skip ;
        fragment F : ([a-c] F [a-c] B | )? '"\uD800' F ;"""))
    capped("convert", "-g", "G.g4", "-o", "G.bnf", memory=64 * MIB)


def test_a_grammar_of_exponentially_many_tokens_with_no_text(tmp_path):
    (tmp_path / "G.g4").write_text(g4("s : 'x' a0 ;" + lines("a@ : a$ a$ ;", 99) + "a99 : EOF ;"))
    assert "found no text" in refusal(*command_on(GEN, "G.g4"))


def bomb(path, member_count, member_size):
    """A tar.gz of zeros. A gzip file may be made of parts, so the zeros are compressed once."""
    zeros = gzip.compress(bytes(MIB))
    with open(path, "wb") as file:
        for number in range(member_count):
            header = tarfile.TarInfo(f"corpus/{number}")
            header.size = member_size
            file.write(gzip.compress(header.tobuf()) + zeros * (member_size // MIB))


@pytest.mark.parametrize("count, size, message", [
    (1, 2048 * MIB, "limit of 64 MiB"), pytest.param(40, 60 * MIB, "limit of 1 GiB", marks=slow)])
def test_an_archive_bomb(count, size, message):
    bomb("set.tar.gz", count, size)
    assert message in refusal("golden", "check", "set.tar.gz", "--", "true")


def test_a_reference_that_prints_too_much():
    assert "16 MiB" in refusal("golden", "record", "-i", "x", "-o", "set", "-t", 100, "--",
                               "head", "-c", 40 * MIB, "/dev/zero")


def test_a_crash_after_a_flood_of_output_is_still_a_finding():
    flood = f"head -c {40 * MIB} /dev/zero >&2; kill -SEGV $$"
    result = harrier_json("triage", "-i", "x", "-o", "out", "-t", 100, "--minimise-runs", 0, "--",
                          "sh", "-c", flood, status=1)
    assert os.path.getsize(result["findings"][0]["folder"] + "/finding.json") < MIB
