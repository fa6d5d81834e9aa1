"""A parser for the language of sums.bnf, with numbers of one digit."""


def term(text, at):
    if text[at] == "(":
        at = total(text, at + 1)
        if text[at] != ")":
            raise ValueError("expected )")
        return at + 1
    if text[at] not in "x0123456789":
        raise ValueError("expected a term")
    return at + 1


def total(text, at):
    at = term(text, at)
    while at < len(text) and text[at] == "+":
        at = term(text, at + 1)
    return at


def main(text):
    if total(text, 0) != len(text):
        raise ValueError("expected the end")
