"""A small language with keywords and nested statements. A lexer hands the parser one token at a
time, as in: let x = 1; while x < 10 { if x == 5 { print "half", x; } x = x + 1; }"""
from __future__ import annotations

KEYWORDS = {"let", "if", "else", "while", "print", "and", "or", "not", "true", "false"}
PAIRS = ("==", "!=", "<=", ">=")
SIGNS = "+-*/<>=(){},;"


class Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0
        self.kind = self.next_token()

    def next_token(self) -> str:
        text = self.text
        while self.at < len(text) and text[self.at] in " \t\n":
            self.at += 1
        start = self.at
        if start == len(text):
            return "end"
        if text[start].isalpha():
            while text[self.at:self.at + 1].isalnum():
                self.at += 1
            word = text[start:self.at]
            return word if word in KEYWORDS else "name"
        if text[start].isdigit():
            while text[self.at:self.at + 1].isdigit():
                self.at += 1
            return "number"
        if text[start] == '"':
            self.at = text.index('"', start + 1) + 1
            return "string"
        if text.startswith(PAIRS, start):
            self.at += 2
        elif text[start] in SIGNS:
            self.at += 1
        else:
            raise SyntaxError(f"unexpected {text[start]}")
        return text[start:self.at]

    def take(self, *kinds: str) -> bool:
        if self.kind not in kinds:
            return False
        self.kind = self.next_token()
        return True

    def expect(self, kind: str) -> None:
        if not self.take(kind):
            raise SyntaxError(f"expected {kind} before offset {self.at}")

    def program(self) -> None:
        while self.kind != "end":
            self.statement()

    def statement(self) -> None:
        if self.take("if"):
            self.expression()
            self.block()
            if self.take("else"):
                self.block()
        elif self.take("while"):
            self.expression()
            self.block()
        elif self.take("print"):
            self.expression()
            while self.take(","):
                self.expression()
            self.expect(";")
        else:
            self.take("let")
            self.assignment()

    def assignment(self) -> None:
        self.expect("name")
        self.expect("=")
        self.expression()
        self.expect(";")

    def block(self) -> None:
        self.expect("{")
        while not self.take("}"):
            self.statement()

    def expression(self) -> None:
        self.comparison()
        while self.take("and", "or"):
            self.comparison()

    def comparison(self) -> None:
        if self.take("not"):
            self.comparison()
            return
        self.sum()
        if self.take("<", ">", *PAIRS):
            self.sum()

    def sum(self) -> None:
        self.operand()
        while self.take("+", "-", "*", "/"):
            self.operand()

    def operand(self) -> None:
        if self.take("("):
            self.expression()
            self.expect(")")
        elif self.take("-"):
            self.operand()
        elif not self.take("name", "number", "string", "true", "false"):
            raise SyntaxError(f"expected an operand before offset {self.at}")


def main(text: str) -> None:
    Parser(text).program()
