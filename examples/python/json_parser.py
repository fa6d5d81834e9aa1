"""JSON, by recursive descent over an index, with regular expressions for the numbers."""
from __future__ import annotations

import re

NUMBER = re.compile(r"-?(?:0|[1-9][0-9]*)(?:\.[0-9]+)?(?:[eE][+-]?[0-9]+)?")
CONSTANTS = {"true": True, "false": False, "null": None}
ESCAPES = {'"': '"', "\\": "\\", "/": "/", "b": "\b", "f": "\f", "n": "\n", "r": "\r", "t": "\t"}


class Parser:
    def __init__(self, text: str) -> None:
        self.text = text
        self.at = 0

    def peek(self) -> str:
        return self.text[self.at:self.at + 1]

    def take(self, wanted: str) -> bool:
        found = self.peek() == wanted
        self.at += found
        return found

    def expect(self, wanted: str) -> None:
        if not self.take(wanted):
            raise ValueError(f"expected {wanted} at {self.at}")

    def skip_space(self) -> None:
        while self.peek() in (" ", "\t", "\n", "\r"):
            self.at += 1

    def element(self) -> object:
        self.skip_space()
        value = self.value()
        self.skip_space()
        return value

    def value(self) -> object:
        if self.peek() == "{":
            return self.members()
        if self.peek() == "[":
            return self.array()
        if self.peek() == '"':
            return self.string()
        for word, constant in CONSTANTS.items():
            if self.text.startswith(word, self.at):
                self.at += len(word)
                return constant
        return self.number()

    def members(self) -> dict[str, object]:
        members: dict[str, object] = {}
        self.expect("{")
        self.skip_space()
        if self.take("}"):
            return members
        while True:
            self.skip_space()
            key = self.string()
            self.skip_space()
            self.expect(":")
            members[key] = self.element()
            if self.take("}"):
                return members
            self.expect(",")

    def array(self) -> list[object]:
        self.expect("[")
        self.skip_space()
        if self.take("]"):
            return []
        items = [self.element()]
        while self.take(","):
            items.append(self.element())
        self.expect("]")
        return items

    def string(self) -> str:
        self.expect('"')
        characters = []
        while not self.take('"'):
            if self.take("\\"):
                characters.append(self.escape())
            elif self.peek() < " ":
                raise ValueError(f"unfinished string at {self.at}")
            else:
                characters.append(self.peek())
                self.at += 1
        return "".join(characters)

    def escape(self) -> str:
        if not self.take("u"):
            character = ESCAPES[self.peek()]
            self.at += 1
            return character
        digits = ""
        while len(digits) < 4:
            if self.text[self.at] not in "0123456789abcdefABCDEF":
                raise ValueError(f"expected a hexadecimal digit at {self.at}")
            digits += self.peek()
            self.at += 1
        return chr(int(digits, 16))

    def number(self) -> float:
        match = NUMBER.match(self.text, self.at)
        if not match:
            raise ValueError(f"expected a value at {self.at}")
        self.at = match.end()
        return float(match.group())


def main(text: str) -> object:
    parser = Parser(text)
    value = parser.element()
    if parser.peek():
        raise ValueError(f"more text at {parser.at}")
    return value
