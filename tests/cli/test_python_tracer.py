"""Tracing must never change what Python code does, and must say truly where text came from."""
import builtins
import random
import re
import struct
import sys
from types import ModuleType

import pytest
from support import ROOT

sys.path.insert(0, str(ROOT / "python"))
from harrier_trace import events, hooks, rewrite, text, tokens  # noqa: E402

setattr(builtins, rewrite.HOOKS, hooks)

# Each is an expression of `s`, the input, and `t`, a constant.
EXPRESSIONS = """
s[1:3]; s[2]; s[-1]; s[::2]; s[5:1]; list(s); s + t; t + s; s == t; s < t; t >= s; s != 1
t in s; s in t; s[:1] in {t, "a"}; {"a": 1, t: 2}[s[:1]]; {"a": 1}.get(s[:1], 5); t.find(s[:1])
s.startswith(t); s.startswith((t, "a"), 1); s.endswith(t, 0, -1); s.removeprefix(t)
s.removesuffix(t); s.find(t, 1); s.rfind(t); s.index(t); s.rindex(t, -3); s.count(t)
s.partition(t); s.rpartition(t); s.split(); s.split(t, 1); s.rsplit(t, 1); s.rsplit(None, 1)
s.splitlines(); s.splitlines(True); s.strip(); s.lstrip(t); s.rstrip(t); s.replace(t, "xy")
s.replace(t, "", 1); s.lower(); s.upper()[1:]; s.isalpha(); s.isdigit(); s.isidentifier()
t.join(s); "".join([s[:1], t, s[2:]]); f"{s}|{s:>9}|{s!r}"; str(s); int(s); int(s, 16); float(s)
ord(s[0]) + 1; 48 <= ord(s[0]) < 58; chr(ord(s[0])); s.encode(); s.encode().decode()[1:]
s.encode()[0] in b"ab"; s.encode().split(b" "); hash(s) == hash(s[:]); io.StringIO(s).read(2)
io.StringIO(s).readline(); copy.deepcopy(s); re.match(r"(a|b1)*(\\s)?", s).groups()
re.search(r"(?P<x>\\d+)\\b", s).groupdict(); re.compile(r"[^a]+?b").fullmatch(s, 1).span()
re.findall(r"(a)|(\\w)", s); re.split(r"( )+", s, 1); re.sub(r"(a)(?=b)", r"<\\1>", s)
re.sub("B", lambda m: m[0] * 2, s, flags=re.I); [m.group() for m in re.finditer(r"a*", s)]
re.match(r"(a*)*b{2,3}$", s, re.M).group(0, 1)
"""


def compiled(tmp_path, source, tracing=True):
    path = tmp_path / "parser.py"
    path.write_text(source)
    module = ModuleType("parser")
    exec(rewrite.Loader("parser", str(path), tracing).get_code("parser"), vars(module))
    return module


def outcome(function, *arguments):
    try:
        return function(*arguments)
    except Exception as error:
        return type(error)


def check_offsets(value, data):
    if isinstance(value, (list, tuple)):
        for part in value:
            check_offsets(part, data)
    elif isinstance(value, text.Text):
        assert len(value.at) == len(value)
        for character, offset in zip(value.plain, value.at):
            if offset >= 0 and not value.any_case and character not in "xy":
                assert data[offset:].startswith(character.encode())


def test_traced_text_behaves_as_str_does(tmp_path):
    expressions = [each.strip() for each in re.split(r"[;\n]", EXPRESSIONS) if each]
    source = "import copy, io, re\n" + "".join(
        f"def f{i}(s, t):\n    return {each}\n" for i, each in enumerate(expressions))
    plain, traced = compiled(tmp_path, source, False), compiled(tmp_path, source)
    chance = random.Random(1)
    for _ in range(150):
        events.start_run(0, False)
        s, t = ("".join(chance.choices("aab1 B\né", k=chance.randrange(most))) for most in (8, 3))
        for i, expression in enumerate(expressions):
            got = outcome(getattr(traced, f"f{i}"), text.whole_input(s), t)
            assert got == outcome(getattr(plain, f"f{i}"), s, t), (expression, s, t)
            check_offsets(got, s.encode())


def trace_of(function, string):
    """Each event as (kind, flags, offset, value, payload)."""
    events.start_run(len(string), True)
    tokens.start_run()
    outcome(function, text.whole_input(string))
    heads = [struct.unpack_from("=BBHIII", event) for event in events.trace]
    return [(head[0] % 16, head[1], head[4], head[5], event[16:16 + head[2]])
            for head, event in zip(heads, events.trace)]


@pytest.mark.parametrize("test, kind, payload", [
    ("s[1] == '+'", events.COMPARE, struct.pack("=QQ", ord("b"), ord("+"))),
    ("s[1] in '+-'", events.SET, b"+-"),
    ("s[1].in_('+-')", events.SET, b"+-"),
    ("{'-': 1, '+': 2}[s[1]]", events.SET, b"+-"),
    ("s[1:].isdigit()", events.SET, b"7"),
    ("str.isdigit(s[1])", events.SET, b"7"),
    ("getattr(re, 'full' + s[1:])", events.TEXT, b"bcmatch"),
    ("s.startswith('if', 1)", events.TEXT, b"bcif"),
    ("s[1:] in ('if',)", events.TEXT, b"bcif"),
    ("re.match('a[x-z]', s)", events.SET, b"xyz"),
    ("re.match('a(?:if|do)', s)", events.TEXT, b"bcdo"),
    ("int(s[1:])", events.NUMBER, b"")])
def test_a_test_is_seen_at_its_offset(tmp_path, test, kind, payload):
    module = compiled(tmp_path, f"import re\ndef main(s):\n    return {test}\n")
    assert (kind, 1, payload) in [(e[0], e[2], e[4]) for e in trace_of(module.main, "abc")]


LEXER_FIRST = '''
import dataclasses, enum
Kind = enum.Enum("Kind", "DIGIT OTHER")
@dataclasses.dataclass
class Token:
    kind: Kind
class Base:
    def lex(self, s):
        for c in s:
            yield Token(Kind.DIGIT if c.isdigit() else Kind.OTHER)
class Lexer(Base):
    def lex(self, s):
        "Its documentation stays."
        yield from super().lex(s)
def main(s):
    for token in list(Lexer().lex(s)):
        if token.kind is not Kind.DIGIT:
            raise ValueError
'''


def test_calls_nest_and_tokens_keep_their_origins(tmp_path):
    module = compiled(tmp_path, LEXER_FIRST)
    assert module.Lexer.lex.__doc__ == "Its documentation stays."
    trace = trace_of(module.main, "12x")
    kinds = [event[0] for event in trace]
    assert kinds.count(events.ENTER) == kinds.count(events.EXIT)
    assert trace[-1][:2] == (events.EXIT, events.UNWOUND)
    origins = [event[3] for event in trace if event[0] == events.COMPARE]
    assert [max(e[2] for e in trace[:origin] if e[0] == events.SET) for origin in origins] == [
        0, 1, 2]
