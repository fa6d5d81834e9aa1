"""gen, parse and convert."""
import json
import shutil

import pytest
from support import SHARED, harrier, harrier_json, needs_shared, run

SUMS = """# Sums of numbers and names
sum ::= term (" + " term)* ;
term ::= number | name | "(" sum ")" ;
number ::= [0-9]+ ;
name ::= "pi" | "<e>" ;
"""
BRACKETS = {
    "poirot.bnf": "<S>;\n<S> ::= '{' <S> '}';\n<S> ::= 120 <EOF>;\n<S> ::= ;\n",
    "fzero.json": '{"<s>": [["{", "<s>", "}"], ["x"], []], "<start>": [["<s>"]]}',
    "mutator.json": '{"<S>": [["{", "<S>", "}"], ["x"], []]}',
    "book.json": '{"<start>": ["{<start>}", ["x", {"prob": 0.25}], ""]}',
    "nautilus.json": r'[["S", "\\{{S:inner}\\}"], ["S", "x"], ["S", ""]]',
}


def write(path, content):
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return path


@pytest.fixture
def sums(tmp_path):
    return write(tmp_path / "sums.bnf", SUMS)


def gen(grammar, *options, seed=1):
    return harrier("gen", "-g", grammar, "-0", "--seed", seed, *options).stdout.split(b"\0")[:-1]


def check_generated_text_parses(source, judge, folder, count=100):
    harrier("gen", "-g", source, "-n", count, "--max-len", 300, "--seed", 2, "-o", folder)
    assert harrier_json("parse", "-g", judge, folder)["accepted"] == count


@pytest.mark.parametrize("name", BRACKETS)
def test_each_dialect_gives_the_same_language(tmp_path, name):
    grammar = write(tmp_path / name, BRACKETS[name])
    texts = set(gen(grammar, "-n", 500, "--max-len", 4))
    assert texts == {b"", b"x", b"{}", b"{x}", b"{{}}"}


def test_the_seed_alone_decides_the_output(sums, tmp_path):
    texts = gen(sums, "-n", 3000, "-j1")
    assert texts == gen(sums, "-n", 3000, "-j4") != gen(sums, "-n", 3000, seed=2)
    assert texts[:7] == gen(sums, "-n", 7)
    harrier("gen", "-g", sums, "-n", 300, "--seed", 1, "-o", tmp_path / "out")
    assert [path.read_bytes() for path in sorted((tmp_path / "out").iterdir())] == texts[:300]
    listed = harrier_json("gen", "-g", sums, "-n", 3, "--seed", 1)
    assert [item["text"].encode() for item in listed["inputs"]] == texts[:3]


@pytest.mark.parametrize("change", [
    lambda text: text.replace(b"\n", b"\r\n"),
    lambda text: b"\xef\xbb\xbf" + text,
    lambda text: b"# caf\xe9\n" + text + b"# no final newline",
])
def test_how_a_grammar_was_saved_does_not_matter(sums, tmp_path, change):
    assert gen(write(tmp_path / "saved.bnf", change(SUMS.encode()))) == gen(sums)


def test_a_broken_grammar_gets_a_caret(tmp_path):
    grammar = write(tmp_path / "broken.bnf", SUMS.replace("| name", "| nme"))
    assert harrier("gen", "-g", grammar, status=2).stderr.decode().endswith(
        "broken.bnf:3:19: no rule named 'nme'; did you mean 'name'?\n"
        '    term ::= number | nme | "(" sum ")" ;\n'
        "                      ^\n")


def test_rule_case_and_length_options(sums):
    assert set(gen(sums, "--rule", "<name>", "--uppercase", "-n", 50)) == {b"PI", b"<E>"}
    assert b"did you mean 'name'" in harrier("gen", "-g", sums, "--rule", "nam", status=2).stderr
    refused = harrier("gen", "-g", sums, "--rule", "name", "--max-len", 1, status=2)
    assert b"has 2 bytes; raise --max-len" in refused.stderr


@pytest.mark.parametrize("weights", [
    "name 9 1  # mostly pi\n", "<name>: 0.9, 0.1", "name.1 9", '{"name": [9, 1]}',
    '{"<name>": {"1": 9}}'])
def test_weights_set_proportions(sums, tmp_path, weights):
    texts = gen(sums, "--rule", "name", "-n", 2000, "--weights", write(tmp_path / "w", weights))
    assert 1730 < texts.count(b"pi") < 1870


def test_a_weight_of_zero_removes_a_rule(sums, tmp_path):
    texts = b"".join(gen(sums, "-n", 300, "--weights", write(tmp_path / "w", "number 0")))
    assert b"pi" in texts and not any(digit in texts for digit in b"0123456789")


@pytest.mark.parametrize("weights, message", [
    ("\nnumbr 2", "w:2:1: the grammar has no rule named 'numbr'; did you mean 'number'?"),
    ('{"numbr": 2}', "did you mean 'number'?"),
    ("term 1 2", "expected 3 weights for 'term', not 2"),
    ("sum 1\n<sum>.2 1", "w:2:1: the alternatives of 'sum' are numbered from 1 to 1"),
    ("term.4 1", "numbered from 1 to 3"),
    ("term -1 1 1", "w:1:6: expected a weight"),
    ("term 0 0 1", "needs an alternative of weight 0"),
])
def test_bad_weights_are_errors(sums, tmp_path, weights, message):
    refused = harrier("gen", "-g", sums, "--weights", write(tmp_path / "w", weights), status=2)
    assert message in refused.stderr.decode()


def test_a_cover_has_every_alternative(sums):
    texts = gen(sums, "--cover")
    assert len(texts) <= 3
    assert all(word in b"".join(texts) for word in [b"pi", b"<e>", b"(", b" + "])
    short = harrier_json("gen", "-g", sums, "--cover", "--max-len", 2)
    assert short["covered"] < short["alternatives"]


def test_parse_says_where_and_what(sums, tmp_path):
    (tmp_path / "in").mkdir()
    write(tmp_path / "in/good", "1 + (pi)")
    write(tmp_path / "in/wrong", "1 + (pi]\x1b")
    done = harrier("parse", "-g", sums, tmp_path / "in", status=1)
    assert done.stdout == b"1 accepted, 1 rejected\n"
    assert b'wrong:1:8: expected " " or ")" (at byte 7)' in done.stderr
    assert b"\x1b" not in done.stderr
    result = harrier_json("parse", "-g", sums, tmp_path / "in", status=1)
    assert (result["accepted"], result["rejected"], result["files"][1]["offset"]) == (1, 1, 7)
    harrier("parse", "-g", sums, tmp_path / "absent", status=2)


def test_parse_prints_trees(sums):
    assert harrier("parse", "-g", sums, "--tree", "-", input=b"12 + pi").stdout.decode() == (
        'sum 0..7 "12 + pi"\n'
        '  term 0..2 "12"\n'
        '    number 0..2 "12"\n'
        '  term 5..7 "pi"\n'
        '    name 5..7 "pi"\n')
    deep = b"(" * 20000 + b"1" + b")" * 20000
    tree = harrier_json("parse", "-g", sums, "--tree", "-", input=deep)["files"][0]["tree"]
    assert tree[-1] == {"rule": "number", "depth": 40002, "start": 20000, "end": 20001}


def test_parse_extracts_each_match_once(sums, tmp_path):
    harrier("parse", "-g", sums, "--extract", "term", "-o", tmp_path / "out", "-",
            input=b"1 + (pi + 1)")
    assert {path.read_bytes() for path in (tmp_path / "out").iterdir()} == {
        b"1", b"pi", b"(pi + 1)"}
    harrier("parse", "-g", sums, "--extract", "term", sums, status=2)


@pytest.mark.parametrize("suffix", [".bnf", ".json"])
@pytest.mark.parametrize("text", [
    SUMS,
    r'start ::= ([^a] "\xff\xfe\0" | <a "b"> [\]^-]+)* ; <a "b"> ::= "<start>" "\\\"" start? ;',
    "<x.y>; <x.y> ::= 'é' x_y; x_y ::= start; start ::= ; start ::= 'a' undefined;",
])
def test_convert_keeps_the_language(tmp_path, text, suffix):
    source, converted = write(tmp_path / "source.bnf", text), tmp_path / f"converted{suffix}"
    harrier("convert", "-g", source, "-o", converted)
    check_generated_text_parses(source, converted, tmp_path / "one")
    check_generated_text_parses(converted, source, tmp_path / "other")
    if suffix == ".json":
        assert json.loads(converted.read_bytes())


def test_convert_says_what_is_lost_and_spares_its_source(tmp_path):
    source = write(tmp_path / "source.bnf", 's ::= "a" @3 | "b" @0 ;\n')
    assert b"weights" in harrier("convert", "-g", source, "-o", tmp_path / "s.json").stderr
    assert json.loads((tmp_path / "s.json").read_text()) == {"<start>": [["<s>"]], "<s>": [["a"]]}
    harrier("convert", "-g", source, "-o", tmp_path / "s.bnf")
    assert (tmp_path / "s.bnf").read_text() == 's ;\n\ns ::= "a" @3 | "b" @0 ;\n'
    harrier("convert", "-g", source, "-o", source, status=2)
    harrier("convert", "-g", source, "-o", tmp_path / "s.txt", status=2)


def test_convert_lists_words(tmp_path):
    source = write(tmp_path / "g.bnf", r's ::= "a" | "\"\n" s | I F ; I ::= [iI]; F ::= "f"|"F";')
    harrier("convert", "-g", source, "-o", tmp_path / "g.dict")
    assert (tmp_path / "g.dict").read_text() == '"\\"\\x0a"\n"If"\n'


@pytest.mark.skipif(not shutil.which("dot"), reason="Graphviz is absent")
def test_graphviz_reads_the_picture(tmp_path):
    source = write(tmp_path / "g.bnf", 's ::= (<a"\\N&lt;> s)? ; <a"\\N&lt;> ::= "a";')
    harrier("convert", "-g", source, "-o", tmp_path / "g.dot")
    picture = run("dot", "-Tsvg", tmp_path / "g.dot").stdout
    assert picture.count(b'class="edge"') == 2 and b"a&quot;\\N&amp;lt;" in picture


@needs_shared
def test_other_tools_grammars_work_unchanged(tmp_path):
    grammars = [*SHARED.glob("data/bnf/*.bnf"), *SHARED.glob("data/json-grammars/*.json")]
    assert grammars
    for grammar in grammars:
        harrier("convert", "-g", grammar, "-o", tmp_path / "converted.bnf")
        check_generated_text_parses(grammar, tmp_path / "converted.bnf", tmp_path / "out", 30)


def test_the_commands_take_a_grammar_with_a_lexer(tmp_path):
    grammar = write(tmp_path / "L.g4", """grammar L; list: item (',' item)* EOF;
        item: ID | 'nil' | NUMBER; ID: [a-z]+; NUMBER: [0-9]+; BLANK: ' ' -> skip;""")
    assert gen(grammar, "-n", 400, "-j1") == gen(grammar, "-n", 400, "-j3")
    texts = gen(grammar, "-n", 50, "--weights", write(tmp_path / "w", "ID 0\n'nil' 0"))
    assert set(b"".join(texts)) == set(b"0123456789, ")
    tree = harrier("parse", "-g", grammar, "--tree", "-", input=b" nil ,7").stdout.decode()
    assert """  item 1..4 "nil"\n    'nil' 1..4 "nil"\n""" in tree
    for text, message in [(b"a b", b"1:3: expected ',' or the end"), (b"a,!", b"1:3: expected")]:
        assert message in harrier("parse", "-g", grammar, "-", input=text, status=1).stderr
    harrier("convert", "-g", grammar, "-o", tmp_path / "l.dict")
    assert (tmp_path / "l.dict").read_text() == '","\n"nil"\n'
