"""What the tests of inject and quotient share."""
from pathlib import Path

from support import ROOT

EXAMPLES = ROOT / "examples/inject"
SQL = EXAMPLES / "Sql.g4"

MESSAGES = """S ::= Msg | Exe | Msg ' ; ' S | Exe ' ; ' S;
Exe ::= 'exec ' 'cmd';
Msg ::= 'msg ' Params;
Params ::= 'key' ' = ' 'value' | 'key' ' = ' 'value' ' & ' Params;
"""


def write(path, text):
    Path(path).write_text(text, encoding="utf-8")
    return path
