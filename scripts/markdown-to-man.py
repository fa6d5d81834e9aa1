#!/usr/bin/env python3
"""Turns a page of docs/ into a man page: markdown-to-man.py PAGE.md NAME.SECTION SUMMARY.

It knows as much Markdown as those pages use: headings, code, tables, lists and emphasis.
"""
import re
import sys
from collections.abc import Iterator
from pathlib import Path

ESCAPES = str.maketrans({"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", '"': r"\(dq"})
SPANS = re.compile(r"(`+)(.+?)\1|\*\*(.+?)\*\*|\[([^]]+)\]\([^)]+\)")


def escape(text: str) -> str:
    return re.sub(r"[^\x00-\x7f]", lambda wide: rf"\[u{ord(wide[0]):04X}]", text.translate(ESCAPES))


def inline(text: str) -> str:
    """A line of running text. It starts with a zero-width mark, so it is never a request."""
    out, end = r"\&", 0
    for span in SPANS.finditer(text):
        out += escape(text[end:span.start()])
        out += inline(span[4]) if span[4] else rf"\fB{escape(span[2] or span[3])}\fR"
        end = span.end()
    return out + escape(text[end:])


def table_row(line: str, headings: list[str]) -> Iterator[str]:
    """A terminal is too narrow for a table, so each row is a tagged paragraph."""
    cells = [cell.strip().replace(r"\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
    if not headings:
        headings.extend(cells)
    elif not all(re.fullmatch(":?-+:?", cell) for cell in cells):
        yield from (".TP", inline(cells[0]))
        for heading, cell in zip(headings[1:], cells[1:]):
            yield inline(f"{heading}: {cell}" if len(headings) > 2 and heading else cell)
            yield ".br"


def convert(lines: list[str]) -> Iterator[str]:
    in_code = False
    headings: list[str] = []
    for line in lines:
        if not line.startswith("|"):
            headings.clear()
        if line.lstrip().startswith("```"):
            in_code = not in_code
            yield ".RS 4\n.EX" if in_code else ".EE\n.RE"
        elif in_code:
            yield r"\&" + escape(line)
        elif line.startswith("# "):
            yield ".SH DESCRIPTION"
        elif heading := re.fullmatch("##(#*) (.*)", line):
            yield f".SS {inline(heading[2])}" if heading[1] else f".SH {inline(heading[2].upper())}"
        elif line.startswith("|"):
            yield from table_row(line, headings)
        elif item := re.fullmatch(r" *(?:[-*]|(\d+\.)) (.*)", line):
            yield from (f".IP {item[1]} 4" if item[1] else r".IP \(bu 4", inline(item[2]))
        else:
            yield inline(line.strip()) if line.strip() else ".PP"


def main() -> None:
    page, path, summary = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    lines = [f'.TH "{path.stem}" {path.suffix[1:]} "" Harrier "Harrier manual"',
             ".nr HY 0", ".nh", ".ad l",  # HY is what the end of an example goes back to
             ".SH NAME", rf"{escape(path.stem)} \- {escape(summary)}",
             *convert(page.read_text(encoding="utf-8").splitlines()),
             ".SH SEE ALSO", ".BR harrier (1)"]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
