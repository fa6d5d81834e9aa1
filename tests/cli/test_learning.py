"""Structure for free: from a harness that tells nothing, and from its own grammar."""
import shutil

import pytest
from mining_support import write
from support import TARGETS, harrier, harrier_json, run

SILENT, GRAMMARS = TARGETS / "mine/silent.c", TARGETS / "grammars"
LANGUAGE = """s ::= (name "=" sum ";")+ ; name ::= [a-z]+ ; sum ::= term ("+" term)* ;
              term ::= name | [0-9]+ | "(" sum ")" ;"""


@pytest.fixture(scope="module")
def silent(tmp_path_factory):
    """A folder with the harness, its judge, and valid inputs that no learner sees."""
    folder = tmp_path_factory.mktemp("silent")
    harrier("cc", "-O1", SILENT, "-o", folder / "harness")
    run("cc", "-DJUDGE", SILENT, "-o", folder / "judge")
    harrier("gen", "-g", write(folder / "true.bnf", LANGUAGE), "-n", 60, "--max-len", 60,
            "--seed", 7, "-o", folder / "valid")
    return folder


def figures(grammar, silent, target="judge"):
    result = harrier_json("eval", "-g", grammar, "-i", silent / "valid", "-n", 100,
                          "--max-len", 200, "--seed", 1, "--", silent / target)
    assert (result["invalid"], result["inferred"]) == (0, target == "harness")
    return result["precision"], result["recall"]


def test_mine_learns_the_syntax_and_not_what_fails_later(silent, tmp_path):
    mined = harrier_json("mine", "-o", tmp_path / "g.bnf", "--time", 0, "--runs", 120_000,
                         "--seed", 1, "--", silent / "harness")
    assert mined["inferred"] and not mined["poor"]
    assert mined["recall"] > 0.95 and mined["held_out"] > 50
    assert min(figures(tmp_path / "g.bnf", silent)) > 0.95


def test_eval_infers_what_the_judge_says(silent, tmp_path):
    sloppy = write(tmp_path / "sloppy.bnf",
                   LANGUAGE.replace('")" ;', '")"? ;').replace("[0-9]+", "[0-9]"))
    precision, recall = figures(sloppy, silent)
    assert 0.05 < precision < 0.95 and 0.05 < recall < 0.95
    assert figures(sloppy, silent, "harness") == (precision, recall)


def test_fuzz_learns_a_grammar_and_does_not_resume_with_a_poor_one(silent, tmp_path):
    def fuzz(runs):
        return harrier("fuzz", "-o", tmp_path, "--runs", runs, "--seed", 1, "--",
                       silent / "harness")

    assert b"accepted" not in fuzz(100).stdout
    assert b"% clean (inferred)" in fuzz(150_000).stdout
    grammar = tmp_path / "grammar.bnf"
    assert min(figures(grammar, silent)) > 0.9
    resumed = fuzz(100).stdout
    assert b"Learned grammar" in resumed and b"% clean (inferred)" in resumed
    grammar.write_text("# This grammar is poor: as mine says of one.\n" + grammar.read_text())
    (tmp_path / "grammar.sha1").write_bytes(run("sha1sum", grammar).stdout[:40])
    done = fuzz(100)
    assert b"is poor, so it is not used" in done.stderr and b"Learned grammar" not in done.stdout


def test_a_grammar_that_lacks_much_is_called_poor(tmp_path):
    sums = write(tmp_path / "sums.py", "def main(text):\n    return sum(text.encode()) % 3 == 0\n")
    done = harrier("mine", "-o", tmp_path / "g.bnf", "--time", 0, "--runs", 3000, "--seed", 1,
                   "--python", sums)
    assert b"this grammar is poor" in done.stderr
    assert (tmp_path / "g.bnf").read_text().startswith("# This grammar is poor")


# With split, it also raises.
@pytest.mark.parametrize("no, split", [
    ("False", "text.split('-')"), ("None", "text.split('-')"),
    ("None", "text.partition('-')[::2]")])
def test_a_python_function_rejects_by_returning_false_or_none(tmp_path, no, split):
    parser = write(tmp_path / "span.py", f"""
def is_number(text):
    return text != "" and all(c in "01" for c in text)

def main(text):
    low, high = {split}
    return (low, high) if is_number(low) and is_number(high) else {no}
""")
    harrier("mine", "-o", tmp_path / "g.bnf", "--time", 0, "--runs", 20000, "--seed", 1,
            "--python", parser)
    for text in harrier("gen", "-g", tmp_path / "g.bnf", "-n", 50, "--seed", 1).stdout.split():
        assert text.count(b"-") == 1 and not text.strip(b"01-") and text.strip(b"-") == text
    harrier("parse", "-g", tmp_path / "g.bnf", "-", input=b"10-110")


def test_fuzz_finds_the_grammar_that_the_parser_was_made_from(tmp_path):
    for name in "rules.y", "rules.l":
        shutil.copy(GRAMMARS / name, tmp_path)
    run("bison", "-d", "-o", "rules.tab.c", "rules.y", cwd=tmp_path)
    run("flex", "-o", "rules.lex.c", "rules.l", cwd=tmp_path)
    (tmp_path / "elsewhere").mkdir()
    harrier("cc", "../rules.tab.c", "../rules.lex.c", "-o", "../rules", cwd=tmp_path / "elsewhere")

    def fuzz(out):
        return harrier("fuzz", "-o", tmp_path / out, "--runs", 1000, "--seed", 1, "--",
                       tmp_path / "rules")

    assert f"own grammar, {tmp_path}/rules.y with {tmp_path}/rules.l" in fuzz("out").stderr.decode()
    assert any(b"otherwise" in path.read_bytes() for path in (tmp_path / "out/corpus").iterdir())
    (tmp_path / "rules.y").unlink()
    assert b"rules.y, which is not there now" in fuzz("moved").stderr


def test_guessed_spellings_are_checked_on_the_target(tmp_path):
    shutil.copy(GRAMMARS / "stock.y", tmp_path)
    run("lemon", "-q", "stock.y", cwd=tmp_path)
    harrier("cc", "-O1", "-I.", "stock.c", GRAMMARS / "stock_lexer.c", "-o", "stock", cwd=tmp_path)
    run("cc", "-DJUDGE", "-I.", "stock.c", GRAMMARS / "stock_lexer.c", "-o", "judge", cwd=tmp_path)
    said = harrier("fuzz", "-o", tmp_path / "out", "--runs", 30_000, "--seed", 1, "--",
                   tmp_path / "stock").stderr.decode()
    for part in "own grammar", "22 of 22", "INVENT as INVENTORY", "WARD", "JOINED as &":
        assert part in said
    texts = harrier("gen", "-g", tmp_path / "stock.y", "-n", 40, "-0", "--seed", 1, "--",
                    tmp_path / "stock").stdout.split(b"\0")[:-1]
    for text in texts:
        run(tmp_path / "judge", input=text)
    assert all(any(word in text for text in texts) for word in (b"UPWARD", b"DOWNWARD"))
