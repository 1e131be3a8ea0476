"""One generator for C and Fortran: routines become statements, and vectors become loops."""

import math
import re
import textwrap
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from cannzoo.codegen import expressions as ex
from cannzoo.codegen import loops
from cannzoo.codegen.routines import Routine
from cannzoo.errors import InputError
from cannzoo.layers.graph_operations import OPERATIONS

# A subexpression longer than this gets a statement of its own.
_LONGEST = 72
_SUM, _PRODUCT, _ATOM = range(3)
# For an arithmetic operator: how tightly it binds, and how tightly its left and right arguments must.
_BINDINGS = {
    **dict.fromkeys("+-", (_SUM, _SUM, _PRODUCT)),
    **dict.fromkeys("*/", (_PRODUCT, _PRODUCT, _ATOM)),
}


@dataclass(frozen=True)
class Language:
    """The spelling of one language. Positions count from 0 in both.

    On long vectors, the `vector_functions` go by a name of the template's, with `vector_` before their own.
    """

    name: str
    entry: str
    exponent: str
    assignment: str
    loop: str
    end_of_loop: str
    product: str
    truth: str
    functions: dict[str, str]
    vector_functions: tuple[str, ...] = ()

    def looped(self, body: list[str], span: range) -> list[str]:
        """These statements for each i of `span`."""
        head = self.loop.format(start=span[0], last=span[-1])
        return [head, *(f"  {statement}" for statement in body), self.end_of_loop]

    def number(self, value: float) -> str:
        if not math.isfinite(value):
            raise InputError("A constant of the energy is not finite, so the model cannot be exported.")
        mantissa, _, power = repr(float(value)).partition("e")
        return mantissa + (f"{self.exponent}{int(power or 0)}" if power or self.exponent == "d" else "")


C = Language(
    name="c",
    entry="{}[{}]",
    exponent="e",
    assignment="{} = {};",
    loop="for (int i = {start}; i <= {last}; i++) {{",
    end_of_loop="}",
    product="multiply({});",
    truth="({} ? 1.0 : 0.0)",
    functions={name: row.c for name, row in OPERATIONS.items()},
    vector_functions=("exp", "log"),
)
FORTRAN = Language(
    name="f",
    entry="{}({})",
    exponent="d",
    assignment="{} = {}",
    loop="do i = {start}, {last}",
    end_of_loop="end do",
    product="call multiply({})",
    truth="merge(1d0, 0d0, {})",
    functions={name: row.fortran for name, row in OPERATIONS.items()},
)


class Body:
    """The tables, local variables and statements of one routine."""

    def __init__(self, routine: Routine, language: Language) -> None:
        self.routine, self.language = routine, language
        self.tables: dict[str, list[str]] = {}
        self.scalars: list[str] = []
        self.vectors: dict[str, int] = {}
        self.statements: list[str] = []
        self._texts: dict[ex.Expression, tuple[str, int]] = {}
        self._names: dict[ex.Expression, str] = {}

        outputs = {name: [ex.lift(v) for v in np.ravel(values)] for name, values in routine.outputs.items()}
        self.outputs = {name: values[0].size or len(values) for name, values in outputs.items()}
        outputs = {name: loops.evaluated(values) for name, values in outputs.items()}
        results = [value for values in outputs.values() for value in values]
        self._results, self._users = Counter(results), loops.users_in(results)
        order = ex.ordered(results, loops.needs)
        self.operations = {node.op for node in order}
        self.has_long_vectors = any(node.is_long for node in order)
        for name, values in sorted(outputs.items(), key=lambda output: output[0] == routine.optional):
            if name == routine.optional and language is C:
                self.statements.append(f"if (!{name}) return;")
            missing = [node for node in loops.scheduled(values) if node not in self._texts]
            for step in loops.fused(missing, self._users):
                self._write_step(step)
            for position, value in enumerate(values):
                target = language.entry.format(name, "i" if value.size else position)
                self._assign(target, self._text(value), range(self.outputs[name]) if value.size else None)

    def _write_step(self, nodes: list[ex.Expression]) -> None:
        """One node, or several in one loop. There, what nothing else reads needs no array."""
        if len(nodes) == 1:
            self._write(nodes[0])
            return
        inside, body = set(nodes), []
        for node in nodes:
            text, _ = self._texts[node] = self._formula(node)
            is_local = not self._results[node] and inside.issuperset(self._users[node])
            if not is_local or len(self._users[node]) > 1 or len(text) > _LONGEST:
                self._declare(node, as_scalar=is_local)
                body.append(self.language.assignment.format(self._text(node), text))
        self.statements += self.language.looped(body, range(nodes[0].size))

    def _write(self, node: ex.Expression) -> None:
        entry = self.language.entry.format
        match node.op:
            case "number":
                self._texts[node] = self.language.number(node.data), _SUM if node.data < 0 else _ATOM
            case "input":
                self._texts[node] = entry(*node.data), _ATOM
            case "element":
                self._texts[node] = entry(self._names[node.args[0]], node.data), _ATOM
            case "table":
                name = f"w{len(self.tables) + 1}_{re.sub(r'[^A-Za-z0-9]', '_', node.data[0])[:20]}"
                self.tables[name] = [self.language.number(value) for value in node.data[1]]
                self._names[node], self._texts[node] = name, (entry(name, "i"), _ATOM)
            case "dot":
                table, vector = (self._names[arg] for arg in node.args)
                self._assign(self._declare(node), f"sum_of_products({node.args[0].size}, {table}, {vector})")
            case "sum":
                name = self._declare(node)
                self._assign(name, "0")
                self._assign(name, f"{name} + {self._text(node.args[0], _PRODUCT)}", range(node.args[0].size))
            case "product":
                vector, matrix = (self._names[arg] for arg in node.args)
                rows = node.args[1].size // node.size
                parts = (rows, node.size, vector, matrix, *node.data, self._declare(node))
                self.statements.append(self.language.product.format(", ".join(map(str, parts))))
            case "pack":
                name = self._declare(node)
                for span, text in self._runs(node.args):
                    self._assign(entry(name, "i" if span[1:] else span[0]), text, span if span[1:] else None)
            case _:
                text, _ = self._texts[node] = self._formula(node)
                if self._must_store(node) or len(text) > _LONGEST:
                    self._declare(node)
                    self._assign(self._text(node), text, range(node.size))

    def _must_store(self, node: ex.Expression) -> bool:
        """Whether a node needs a variable, and cannot be written out where it is read."""
        users = self._users[node]
        if node.is_long or len(users) + self._results[node] > 1:
            return True
        for user in users:
            pattern = self.language.functions.get(user.op, "")
            repeated = any(arg is node and pattern.count(f"{{{n}}}") > 1 for n, arg in enumerate(user.args))
            # Only an array has entries to read, and a scalar is not computed again in a loop.
            if repeated or user.op in ("element", "product") or user.size > node.size:
                return True
        return False

    def _formula(self, node: ex.Expression) -> tuple[str, int]:
        infix = OPERATIONS[node.op].infix
        if node.op == "negative":
            return infix + self._text(node.args[0], _ATOM), _SUM
        if infix in _BINDINGS:
            binding, *needs = _BINDINGS[infix]
            return (f" {infix} " if binding == _SUM else infix).join(
                map(self._text, node.args, needs)
            ), binding
        if node.op in loops.COMPARISONS:
            return self.language.truth.format(self._condition(node)), _ATOM
        first = self._condition(node.args[0]) if node.op == "where" else self._text(node.args[0])
        texts = [first, *map(self._text, node.args[1:])]
        if node.is_long and node.op in self.language.vector_functions:
            return f"vector_{node.op}({texts[0]})", _ATOM
        return self.language.functions[node.op].format(*texts), _ATOM

    def _condition(self, node: ex.Expression) -> str:
        if node.op in loops.COMPARISONS:
            return f" {OPERATIONS[node.op].infix} ".join(map(self._text, node.args))
        return f"{self._text(node)} {'!=' if self.language is C else '/='} 0"

    def _runs(self, entries: tuple[ex.Expression, ...]) -> Iterator[tuple[range, str]]:
        """Stretches of entries that repeat one scalar, or that follow one another in one vector."""
        keys = [(e.args[0], e.data - i) if e.op == "element" else (e, 0) for i, e in enumerate(entries)]
        starts = [i for i, key in enumerate(keys) if not i or key != keys[i - 1]]
        for start, stop in zip(starts, [*starts[1:], len(keys)], strict=True):
            source, shift = keys[start]
            text = self._text(entries[start])
            if source.size and stop > start + 1:
                text = self.language.entry.format(self._names[source], f"i{shift:+}" if shift else "i")
            yield range(start, stop), text

    def _text(self, node: ex.Expression, binding: int = _SUM) -> str:
        text, own = self._texts[node]
        return text if own >= binding else f"({text})"

    def _declare(self, node: ex.Expression, as_scalar: bool = False) -> str:
        if is_array := node.size > 0 and not as_scalar:
            name = f"v{len(self.vectors) + 1}"
            self.vectors[name] = node.size
        else:
            name = f"t{len(self.scalars) + 1}"
            self.scalars.append(name)
        self._names[node] = name
        self._texts[node] = self.language.entry.format(name, "i") if is_array else name, _ATOM
        return name

    def _assign(self, target: str, text: str, span: range | None = None) -> None:
        statement = self.language.assignment.format(target, text)
        self.statements += self.language.looped([statement], span) if span else [statement]


def fixed_form(source: str) -> str:
    """Fortran with one statement a line, as the 72 columns that every solver's compiler accepts."""
    lines = []
    for line in source.splitlines():
        indent = " " * (len(line) - len(line.lstrip()))
        if line.lstrip().startswith("!"):
            lines += textwrap.wrap(line.lstrip()[1:], 72, initial_indent="!", subsequent_indent="!   ") or [
                "!"
            ]
        else:
            wrapper = textwrap.TextWrapper(72, " " * 6, f"     &{indent}  ", break_on_hyphens=False)
            lines += wrapper.wrap(line) or [""]
    return "\n".join(lines) + "\n"
