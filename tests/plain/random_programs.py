"""Seeded programs over all of Python's syntax, whose operands write down everything that is done to them."""

import random
import sys
import textwrap

BINARY = ["+", "-", "*", "/", "//", "%", "@", "&", "|", "^", ">>"]
COMPARISONS = ["==", "!=", "<", "<=", ">", ">=", "in", "not in", "is", "is not"]
NAMES = ["a", "b", "c", "d"]

PRELUDE = """\
import contextlib, math, operator, re, sys, traceback, warnings
from collections import deque
log = []
shared = 0

def note(value):
    log.append(("note", show(value), sys._getframe(1).f_lineno))
    return value

def show(value, depth=0):
    if depth > 4:  # a list may hold itself
        return "..."
    if type(value) in (list, tuple, deque):
        return [type(value).__name__, *(show(each, depth + 1) for each in list(value)[:9])]
    if type(value) is dict:
        return [(show(key), show(each, depth + 1)) for key, each in value.items()]
    if type(value) is Spy:
        return value.name
    if type(value) is set:
        return len(value)
    return repr(value)[:60] if type(value) in (int, float, str, bytes, bool) else type(value).__name__

class Spy:
    def __init__(self, name): object.__setattr__(self, "name", name)
    def did(self, *what):
        caller = sys._getframe(2)
        log.append((self.name, *map(show, what), caller.f_code.co_name, caller.f_lineno))
        return Spy(len(log))
    def __bool__(self): return self.name % 2 == 0
    def __hash__(self): self.did("hash"); return self.name % 3
    def __len__(self): self.did("len"); return 2
    def __iter__(self): self.did("iter"); return iter([1, 2])
    def __contains__(self, item): self.did("contains", item); return self.name % 3
    def __getattr__(self, name): return self.did("get", name)
    def __setattr__(self, name, value): self.did("set", name, value)
    def __delattr__(self, name): self.did("del", name)
    def __call__(self, *args, **kwargs): return self.did("call", args, kwargs)
    def __repr__(self): self.did("repr"); return "spy"
    def __format__(self, spec): self.did("format", spec); return "spy"
    def __enter__(self): return self.did("enter")
    def __exit__(self, *error): self.did("exit", error[1]); return self.name % 2
    def keys(self): self.did("keys"); return ["k"]
    def __await__(self): yield self.did("await")
    async def __aenter__(self): return await self
    async def __aexit__(self, *error): await self
    async def __aiter__(self):
        yield await self
        yield 2

def spied(name):
    def method(self, *others): return self.did(name, *others)
    setattr(Spy, f"__{name}__", method)

for name in "add sub mul truediv floordiv mod matmul and or xor rshift lshift pow".split():
    spied(name), spied("r" + name), spied("i" + name)
for name in "eq ne lt le gt ge neg pos invert getitem setitem delitem".split():
    spied(name)

def drive(generator):
    seen = []
    for turn in range(12):
        try:
            seen.append(generator.throw(KeyError()) if turn == 5 else generator.send(None))
        except StopIteration as stop:
            return seen, stop.value
    generator.close()
    return seen

def failure(error):
    frames = traceback.walk_tb(error.__traceback__)
    # Python 3.11 can join a load to the store before it, and then blames the line of the store.
    lines = [(frame.f_code.co_name, 0 if type(error) is UnboundLocalError else line) for frame, line in frames]
    return type(error).__name__, lines, re.sub("0x.*", "", str(error))

class Base:
    def get(self): return 1
"""

VALUES = ["0", "1", "2", "-3", "2.5", "'ab'", "'x' * 70", "b'ab'", "None", "True", "[1, 2, 3]", "(1, 2)", "{1, 2}"]
VALUES += ["{'k': 1, 1: [2]}", "deque([1, 2])", "[[1], [2]]", "...", "math.pi", "shared"]


class Program:
    """`source` defines `main(a, b, c, d)`. `kind` is that of the function in hand: def, generator or async."""

    def __init__(self, seed, newest=sys.version_info[:2]):
        self.random = random.Random(seed)
        self.newest = newest
        self.pick = self.random.choice
        self.values = [*self.pick([VALUES, VALUES[:5], [f"Spy({n})" for n in range(9)]]), "Spy(1)", "Spy(2)", "1", "2"]
        self.kind, self.in_loop, self.may_bind = "def", False, True
        body = self.block(3, self.random.randint(3, 6))
        self.source = f"{PRELUDE}\ndef main(a, b, c, d):\n    global shared\n{body}\n    return a, b, c, d\n"
        self.arguments = f"[{', '.join(self.pick(self.values) for _ in NAMES)}]"

    def fill(self, template, depth):
        """E is an expression, Z one that binds nothing, N a name, T a target, and O and C are operators.

        B is a block, and L, F, G and A are the bodies of a loop, a function, a generator and a coroutine.
        """
        makers = {
            "E": lambda: self.expression(depth - 1),
            "Z": lambda: self.within(lambda: self.expression(depth - 1), may_bind=False, kind="def"),
            "N": lambda: self.pick(NAMES),
            "T": lambda: self.fill(
                self.pick(["$N", "$N", "$N.x", "$N[$E]", "$E[$N]", "$N[$E:$E]", "$E.x[0]"]), min(depth, 2)
            ),
            "O": lambda: self.pick(BINARY),
            "C": lambda: self.pick(COMPARISONS),
            "B": lambda: "\n" + self.block(depth - 1),
            "L": lambda: "\n" + self.within(lambda: self.block(depth - 1), in_loop=True),
            "F": lambda: "\n" + self.within(lambda: self.block(depth - 1), in_loop=False, kind="def"),
            "G": lambda: "\n" + self.within(lambda: self.block(depth - 1), in_loop=False, kind="generator"),
            "A": lambda: "\n" + self.within(lambda: self.block(depth - 1), in_loop=False, kind="async"),
        }
        first, *rest = template.split("$")
        return first + "".join(makers[part[0]]() + part[1:] for part in rest)

    def within(self, make, **state):
        outer = {name: getattr(self, name) for name in state}
        vars(self).update(state)
        made = make()
        vars(self).update(outer)
        return made

    def expression(self, depth):
        if depth <= 0:
            return self.pick([*NAMES, *NAMES, *NAMES, *(f"({self.pick(self.values)})" for _ in range(5))])
        forms = [
            *["$E $O $E", "$E $C $E", "$E[$E]", "note($E)"] * 3,
            *["$E $C $E $C $E", "$N $C $N $C $N", "$N $O $N $O 2", "$E and $E", "$E or $E", "$E if $E else $E"],
            *["-$E", "+$E", "~$E", "not $E", "$E ** 2", "$E << 1", "$E[$E:$E]", "$E[::-1, $E]", "$E[*$E, 1]", "$E.x"],
            *["$E.loc[$E]", "$E.T", "$N.append($E)", "$N.get($E)", "$E\n.count($E)", "$E($E, k=$E)", "$E(*$E, **$E)"],
            *["[$E, *$E]", "($E, $E)", "{$E, 1}", "{$E: $E, **$E}", "$E in {1, 2}", "f'{$N} {$N!r:>{2 + 3}} {$N.x}'"],
            *["[$Z for $N in $Z if $Z]", "{$Z: $Z for $N in $Z}", "{$Z for $N in $Z for $N in $Z if $Z if $Z}"],
            *["list($Z for $N in $Z)", "(lambda a, /, b=$E, *r, k=$E, **m: $Z)($E)", "[lambda: $Z, lambda: $Z][1]()"],
            *["len($E)", "sum($E)", "sorted($E)", "max($E, $E)", "any($E)", "str($E) and 1", "dict($E)", "tuple($E)"],
            *["operator.add($E, $E)", "sorted(locals())[:9]", "eval('1 + 1')", "warnings.warn('w', stacklevel=1)"],
        ]
        if self.may_bind:
            forms.append("$N := $E")
        if self.kind == "generator":
            forms += ["yield $E", "yield from $E"] * 3
        if self.kind == "async":
            forms += ["await $E", "await Spy(1)", "[$Z async for $N in Spy(2)]"] * 2
        if self.newest >= (3, 14):
            forms.append("t'{$N} {$N.x!r:>{3}}'.values")
        if self.newest >= (3, 15):
            forms += ["[*$Z for $N in $Z]", "{**$Z for $N in $Z}"]
        return f"({self.fill(self.pick(forms), depth)})"

    def block(self, depth, size=2):
        statements = [self.statement(depth) for _ in range(size)]
        # Most errors are noted and passed over, so that the program goes on.
        guard = "try:\n{}\nexcept Exception as error:\n    log.append(failure(error))"
        statements = [guard.format(indented(each)) if self.random.random() < 0.85 else each for each in statements]
        return indented("\n".join(statements))

    def statement(self, depth):
        forms = [
            *["$T = $E", "$T $O= $E", "note($E)"] * 4,
            *["$T = $T = $E", "$T, *$N = $E", "z: int = $E", "$N.x: int", "del $N[$E], $N.x", "shared $O= $E", "pass"],
            *["$N **= 2\n$N = 1", "$N.x <<= 1", "assert $E, $E", "import os.path", "from os import sep"],
            *["if $E: raise KeyError(1) from None", "if $E: return $E", "$N = $N.x"],
        ]
        if self.in_loop:
            forms += ["if $E: break", "if $E: continue"] * 2
        if depth > 0:
            forms += 2 * [
                *["if $E:$B\nelif $E:$B\nelse:$B", "for $T in tuple($E)[:3]:$L\nelse:$B", "for $N in range(3):$L"],
                f"turns{depth} = iter([1, 1])\nwhile next(turns{depth}, 0) and $E:$L\nelse:$B",
                "try:$B\nexcept (KeyError, [TypeError][0]):$B\nelse:$B\nfinally:\n    note($Z)",
                "try:$B\nexcept* TypeError:\n    note($Z)",
                "with Spy(1) as $T, contextlib.nullcontext($E):$B",
                "match $E:\n    case [1, *$N]:\n        note(1)"
                "\n    case {'k': 1, **$N} if $E:\n        note($E)\n    case int(2) | None | math.pi:\n        pass"
                "\n    case $N:\n        note($E)",
                "@note\ndef inner(a, b=$E, *, k: int = 1):\n    'Text.'\n    nonlocal c, d$F"
                "\nnote((inner($E), inner.__doc__))",
                "def inner(a, b, c, d):\n    yield$G\nnote(drive(inner($E, b, c, d)))",
                "async def inner(a, b, c, d):\n    async with Spy(2) as a:\n        async for b in Spy(3): pass$A"
                "\nnote(drive(inner(a, b, c, d)))",
                "class Inner(Base, *[]):\n    x = [$Z]\n    x[0] $O= $Z\n    def get(self):\n        self.__y = $Z\n"
                "        self.__y $O= super().get()\n        return vars(self)\n"
                "note((Inner().get(), Inner.__qualname__, Inner.x))",
            ]
            if self.newest >= (3, 12):
                forms.append(
                    "type Alias[U] = list[U]\ndef inner[U: int](x: U = $E):\n    return x, U.__bound__, $Z"
                    "\nnote(inner())"
                )
        return self.fill(self.pick(forms), depth if depth > 0 else self.pick([1, 2]))


def indented(text):
    return textwrap.indent(text, "    ")
