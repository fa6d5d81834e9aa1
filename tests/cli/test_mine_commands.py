"""Learning from a command's exit status."""
from mining_support import evaluate, write
from support import harrier, run

# A state machine: its code shows nothing of the language, even to a tracer.
NESTED_LISTS = r"""
#include <stdio.h>
int main(void) {
    int depth = 0, wants_item = 1, last = 0;
    for (int c; (c = getchar()) != EOF; last = c) {
        int in_number = last >= '0' && last <= '9';
        if (c >= '0' && c <= '9' && (wants_item || in_number)) wants_item = 0;
        else if (c == '[' && wants_item) depth++;
        else if (c == ']' && depth && (!wants_item || last == '[')) depth--, wants_item = 0;
        else if (c == ',' && depth && !wants_item) wants_item = 1;
        else return 1;
    }
    return depth || wants_item;
}
"""


def test_two_samples_teach_nesting_and_lists(tmp_path):
    run("cc", write(tmp_path / "lists.c", NESTED_LISTS), "-o", tmp_path / "lists")
    samples = tmp_path / "samples"
    samples.mkdir()
    write(samples / "one", "[1,22]")
    write(samples / "two", "[[3]]")
    write(samples / "invalid", "[,]")
    grammar = tmp_path / "lists.bnf"
    harrier("mine", "-i", samples, "-o", grammar, "--time", 0, "--seed", 1, "-t", 30,
            "--", tmp_path / "lists")
    unseen = write(tmp_path / "unseen", "[[],[[908,7,6],[]],5]")
    result = evaluate(grammar, "-i", unseen, "--", tmp_path / "lists")
    assert result["precision"] == result["recall"] == 1


def test_samples_too_long_to_learn_from_are_refused_at_once(tmp_path):
    run("cc", write(tmp_path / "lists.c", NESTED_LISTS), "-o", tmp_path / "lists")
    sample = write(tmp_path / "long", "[" + "1," * 200000 + "1]")
    done = harrier("mine", "-i", sample, "-o", tmp_path / "g.bnf", "--time", 0,
                   "--", tmp_path / "lists", status=2)
    assert b"give some short ones" in done.stderr and not (tmp_path / "g.bnf").exists()
