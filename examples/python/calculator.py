"""Arithmetic. Each function takes the text that is left, and returns a tree and what it leaves."""
from __future__ import annotations

FUNCTIONS = ("sqrt", "sin", "cos", "abs")


def expression(rest: str) -> tuple[object, str]:
    tree, rest = term(rest)
    while rest.startswith(("+", "-")):
        operator = rest[0]
        right, rest = term(rest[1:])
        tree = (operator, tree, right)
    return tree, rest


def term(rest: str) -> tuple[object, str]:
    tree, rest = factor(rest)
    while rest and rest[0] in "*/%":
        operator = rest[0]
        right, rest = factor(rest[1:])
        tree = (operator, tree, right)
    return tree, rest


def factor(rest: str) -> tuple[object, str]:
    rest = rest.lstrip(" ")
    if rest[:1] == "-":
        operand, rest = factor(rest[1:])
        return ("-", operand), rest
    tree, rest = atom(rest)
    return tree, rest.lstrip(" ")


def atom(rest: str) -> tuple[object, str]:
    for name in FUNCTIONS:
        if rest.startswith(name):
            argument, rest = parenthesised(rest[len(name):])
            return (name, argument), rest
    if rest[:2] == "pi":
        return "pi", rest[2:]
    if rest[:1] == "(":
        return parenthesised(rest)
    return number(rest)


def parenthesised(rest: str) -> tuple[object, str]:
    if rest[:1] != "(":
        raise ValueError("expected (")
    tree, rest = expression(rest[1:])
    if rest[:1] != ")":
        raise ValueError("expected )")
    return tree, rest[1:]


def number(rest: str) -> tuple[object, str]:
    text, rest = digits(rest)
    if rest[:1] == ".":
        fraction, rest = digits(rest[1:])
        text += "." + fraction
    return float(text), rest


def digits(rest: str) -> tuple[str, str]:
    length = 0
    while rest[length:length + 1].isdigit():
        length += 1
    if not length:
        raise ValueError("expected a digit")
    return rest[:length], rest[length:]


def main(text: str) -> object:
    tree, rest = expression(text)
    if rest:
        raise ValueError(f"unexpected {rest[0]}")
    return tree
