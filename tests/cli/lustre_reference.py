"""A second evaluator of Lustre, to judge Harrier's traces. It shares no code and no design with the
first: it interprets the syntax tree lazily, keeps compound values whole, and inlines nothing."""
import math
import operator
import re
import sys
from fractions import Fraction

sys.setrecursionlimit(20000)

TOKEN = re.compile(r"\s+|--(?!%).*|\(\*[\s\S]*?\*\)"
                   r"|(--%[A-Z]+|\d+\.\d+|[\w~!]+|->|=>|<=|>=|<>|:=|\S)")
LEVELS = [["->"], ["=>"], ["or", "xor"], ["and"], ["=", "<>", "<", "<=", ">", ">="], ["+", "-"],
          ["*", "/", "div", "mod"]]
STRICT = {"xor": operator.ne, "=": operator.eq, "<>": operator.ne, "<": operator.lt,
          "<=": operator.le, ">": operator.gt, ">=": operator.ge, "+": operator.add,
          "-": operator.sub, "*": operator.mul, "/": operator.truediv,
          "div": lambda a, b: (a - a % abs(b)) // b, "mod": lambda a, b: a % abs(b)}
UNARY = {"not": operator.not_, "-": operator.neg, "real": Fraction, "floor": math.floor}


def number(value):
    return Fraction(value) if isinstance(value, str) else value


class Model:
    def __init__(self, text):
        self.words = [word for word in TOKEN.findall(text) if word][::-1]
        self.types, self.constants, self.nodes = {}, {}, {}
        self.main = None
        while self.words:
            getattr(self, "read_" + self.take())(self.take())

    def take(self, wanted=None):
        assert wanted in (None, self.words[-1]), f"wanted {wanted} at {self.words[-1:-9:-1]}"
        return self.words.pop()

    def skip(self, word):
        return self.words[-1:] == [word] and self.take()

    def several(self, read, close, separator=","):
        items = []
        while not self.skip(close):
            items.append(read())
            self.skip(separator)
        return items

    def read_type(self, name):
        self.take("=")
        if self.skip("enum"):
            self.take("{")
            values = self.several(self.take, "}")
            self.constants.update({value: ("value", i) for i, value in enumerate(values)})
            self.types[name] = range(len(values))
        elif self.skip("struct"):
            self.take("{")
            self.types[name] = self.variables("}")
        else:
            self.types[name] = self.type()
        self.take(";")

    def type(self):
        kind = self.take()
        if kind == "subrange":
            self.take("[")
            low, high = self.several(lambda: int((self.skip("-") or "") + self.take()), "]")
            self.take("of"), self.take("int")
            kind = range(low, high + 1)
        while self.skip("["):
            kind = [kind] * int(self.take())
            self.take("]")
        return kind

    def variables(self, close):
        groups = self.several(lambda: (self.several(self.take, ":"), self.type()), close, ";")
        return {name: kind for names, kind in groups for name in names}

    def read_const(self, name):
        if self.skip(":"):
            self.type()
        self.take("=")
        self.constants[name] = self.expression()
        self.take(";")

    def read_function(self, name):
        self.take("(")
        inputs = self.variables(")")
        self.take("returns"), self.take("(")
        self.nodes[name] = {"inputs": inputs, "outputs": list(self.variables(")"))}
        self.take(";")

    def read_node(self, name):
        self.read_function(name)
        self.main = node = self.nodes[name]
        node.update(equations={}, assertions=[])
        self.variables("let") if self.skip("var") else self.take("let")
        while not self.skip("tel"):
            if self.words[-1].startswith("--%"):
                self.several(self.take, ";")
            elif self.skip("assert"):
                node["assertions"].append(self.expression())
                self.take(";")
            else:
                targets = [word for word in self.several(self.take, "=") if word not in "()"]
                value = self.expression()
                self.take(";")
                for i, target in enumerate(targets):
                    node["equations"][target] = ("part", value, i) if targets[1:] else value
        self.skip(";")

    def expression(self, level=0):
        if level == len(LEVELS):
            return self.prefixed()
        left = self.expression(level + 1)
        while self.words[-1] in LEVELS[level]:
            left = (self.take(), left, self.expression(level + (level > 1)))
        return left

    def prefixed(self):
        if self.words[-1] in ("pre", "not", "-"):
            return ("unary", self.take(), self.prefixed())
        tree = self.primary()
        while self.words[-1] in (".", "[", "{"):
            opening = self.take()
            key = self.expression() if opening == "[" else ("value", self.take())
            tree = ("set", tree, key, self.expression()) if self.skip(":=") else ("get", tree, key)
            if opening != ".":
                self.take()
        return tree

    def field(self):
        name, _ = self.take(), self.take("=")
        return name, self.expression()

    def primary(self):
        word = self.take()
        if word[0].isdigit() or word in ("true", "false"):
            return ("value", word == "true" if word.isalpha()
                    else Fraction(word) if "." in word else int(word))
        if word == "if":
            condition, _, then = self.expression(), self.take("then"), self.expression()
            self.take("else")
            return ("if", condition, then, self.expression())
        if word in "([":
            items = self.several(self.expression, ")" if word == "(" else "]")
            return items[0] if word == "(" and len(items) == 1 else ("list", word, items)
        if self.skip("("):
            items = self.several(self.expression, ")")
            return ("unary", word, *items) if word in UNARY else ("call", word, items)
        if self.words[-1] == "{" and self.words[-3] == "=":
            self.take()
            return ("record", self.several(self.field, "}", ";"))
        return ("name", word)

    def gather(self, name, kind, values):
        """An input from its flattened parts, which must be of their types."""
        while isinstance(kind, str) and kind in self.types:
            kind = self.types[kind]
        if isinstance(kind, dict):
            return {key: self.gather(f"{name}.{key}", part, values) for key, part in kind.items()}
        if isinstance(kind, list):
            return [self.gather(f"{name}[{i}]", part, values) for i, part in enumerate(kind)]
        value = values[name]
        assert type(value) is {"bool": bool, "real": str}.get(kind, int), (name, value)
        assert not isinstance(kind, range) or value in kind, (name, value)
        return number(value)

    def run(self, trace):
        steps = [{name: self.gather(name, kind, step) for name, kind in self.main["inputs"].items()}
                 for step in trace["steps"]]
        table = {}
        for choice in trace.get("choices", []):
            key = (choice.get("pre") or choice["function"],
                   *map(number, choice.get("arguments", [])))
            assert table.setdefault(key, number(choice["value"])) == number(choice["value"])
        return Instance(self, self.main, table, lambda name, step: steps[step][name])

    def meets(self, trace, goal, wanted=True):
        run, last = self.run(trace), len(trace["steps"]) - 1
        return (all(run.evaluate(assertion, step) for step in range(last + 1)
                    for assertion in self.main["assertions"])
                and run.variable(goal, last) == wanted)


class Instance:
    def __init__(self, model, node, table, read_input):
        self.model, self.node, self.table, self.read_input = model, node, table, read_input
        self.known, self.callees = {}, {}

    def variable(self, name, step):
        if name in self.model.constants:
            return self.evaluate(self.model.constants[name], 0)
        if step < 0:
            return self.table.get((name,), 0)
        if name in self.node["inputs"]:
            return self.read_input(name, step)
        if (name, step) not in self.known:
            self.known[name, step] = self.evaluate(self.node["equations"][name], step)
        return self.known[name, step]

    def outputs(self, call, step, outer_step):
        """`outer_step` turns a step of the callee's into one of ours."""
        _, name, arguments = call
        node = self.model.nodes[name]
        if "equations" not in node:
            return self.table.get((name, *(self.evaluate(tree, step) for tree in arguments)), 0)
        if id(call) not in self.callees:
            given = dict(zip(node["inputs"], arguments))
            self.callees[id(call)] = Instance(
                self.model, node, self.table, lambda x, at: self.evaluate(given[x], outer_step(at)))
        values = tuple(self.callees[id(call)].variable(output, step) for output in node["outputs"])
        return values[0] if len(values) == 1 else values

    def condact(self, step, clock, call, *defaults):
        def ticks():
            return (at for at in range(sys.maxsize) if self.evaluate(clock, at))

        count = sum(self.evaluate(clock, at) for at in range(step + 1))
        if count:
            return self.outputs(call, count - 1,
                                lambda n: next(at for i, at in enumerate(ticks()) if i == n))
        values = tuple(self.evaluate(tree, 0) for tree in defaults)
        return values[0] if len(values) == 1 else values

    def evaluate(self, tree, step):
        def part(i, at=step):
            return self.evaluate(tree[i], at)

        match tree[0]:
            case "value": return tree[1]
            case "name": return self.variable(tree[1], step)
            case "part": return part(1)[tree[2]]
            case "unary": return part(2, step - 1) if tree[1] == "pre" else UNARY[tree[1]](part(2))
            case "->": return part(1 if step == 0 else 2)
            case "if": return part(2 if part(1) else 3)
            case "and": return part(1) and part(2)
            case "or": return part(1) or part(2)
            case "=>": return not part(1) or part(2)
            case "record": return {name: self.evaluate(value, step) for name, value in tree[1]}
            case "list":
                items = [self.evaluate(item, step) for item in tree[2]]
                return items if tree[1] == "[" else tuple(items)
            case "call" if tree[1] == "condact": return self.condact(step, *tree[2])
            case "call": return self.outputs(tree, step, lambda at: at)
            case "get" | "set":
                whole, key = part(1), part(2)
                present = isinstance(whole, dict) or 0 <= key < len(whole)
                if tree[0] == "get":
                    return whole[key if present else -1]
                whole = whole.copy()
                if present:
                    whole[key] = part(3)
                return whole
        return STRICT[tree[0]](part(1), part(2))
