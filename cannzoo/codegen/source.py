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
_COMPARISONS = {name for name, row in OPERATIONS.items() if row.infix and row.infix not in _BINDINGS}
# A call of the mathematical library, in either language.
_CALL = re.compile(rf"\b({'|'.join(OPERATIONS)})\(|\*\*")
# These have the value of their last argument, and differ from it only in their derivative.
_KNOWN = ("held", "inverse_cbrt", "known_exp")


@dataclass(frozen=True)
class Language:
    """The spelling of one language. Positions count from 0 in both."""

    name: str
    entry: str
    exponent: str
    assignment: str
    loop: tuple[str, str]
    product: str
    truth: str
    functions: dict[str, str]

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
    loop=("for (int i = {start}; i <= {last}; i++) {{", "}}"),
    product="multiply({});",
    truth="({} ? 1.0 : 0.0)",
    functions={name: row.c for name, row in OPERATIONS.items()},
)
FORTRAN = Language(
    name="f",
    entry="{}({})",
    exponent="d",
    assignment="{} = {}",
    loop=("do i = {start}, {last}", "end do"),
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
        self._waiting: list[loops.Statement] = []
        self._texts: dict[ex.Expression, tuple[str, int]] = {}
        self._names: dict[ex.Expression, str] = {}

        outputs = {name: [ex.lift(v) for v in np.ravel(values)] for name, values in routine.outputs.items()}
        self.outputs = {name: values[0].size or len(values) for name, values in outputs.items()}
        results = [value for values in outputs.values() for value in values]
        order = ex.ordered(results, _needs)
        self.operations = {node.op for node in order}
        uses = _uses(results, order, language)
        blocks: list[list[loops.Statement]] = []
        for name, values in sorted(outputs.items(), key=lambda output: output[0] == routine.optional):
            if name == routine.optional and language is C:
                blocks += [*loops.fused(self._waiting), [loops.Statement(f"if (!{name}) return;", "")]]
                self._waiting = []
            for node in _scheduled(values):
                if node not in self._texts:
                    self._write(node, shared=uses[node] > 1)
            for position, value in enumerate(values):
                target = language.entry.format(name, "i" if value.size else position)
                self._assign(target, self._text(value), range(value.size))
        self.statements = self._lines([*blocks, *loops.fused(self._waiting)])

    def _lines(self, blocks: list[list[loops.Statement]]) -> list[str]:
        """The blocks as source, with scalars for the vectors that need not be stored."""
        temporaries = loops.temporaries(blocks)
        self.scalars += [name for name in self.vectors if name in temporaries]
        self.vectors = {name: size for name, size in self.vectors.items() if name not in temporaries}
        lines = []
        for block in blocks:
            texts = [loops.without_indices(statement.text, temporaries) for statement in block]
            if span := block[0].span:
                opening, closing = (one.format(start=span[0], last=span[-1]) for one in self.language.loop)
                texts = [opening, *(f"  {text}" for text in texts), closing]
            lines += texts
        return lines

    def _write(self, node: ex.Expression, shared: bool) -> None:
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
            case op if op in _KNOWN:
                self._texts[node] = self._texts[node.args[-1]]
            case "sum":
                name = self._declare(node)
                self._assign(name, "0")
                self._assign(name, f"{name} + {self._text(node.args[0], _PRODUCT)}", range(node.args[0].size))
            case "product":
                vector, matrix = (self._names[arg] for arg in node.args)
                parts = (node.args[0].size, node.size, vector, matrix, *node.data, self._declare(node))
                call = self.language.product.format(", ".join(map(str, parts)))
                self._waiting.append(loops.Statement(call, self._names[node]))
            case "pack":
                name = self._declare(node)
                for span, text in self._runs(node.args):
                    self._assign(entry(name, "i" if span[1:] else span[0]), text, span if span[1:] else None)
            case _:
                text, _ = self._texts[node] = self._formula(node)
                if shared or len(text) > _LONGEST:
                    self._declare(node)
                    self._assign(self._text(node), text, range(node.size))

    def _formula(self, node: ex.Expression) -> tuple[str, int]:
        infix = OPERATIONS[node.op].infix
        if node.op == "negative":
            return infix + self._text(node.args[0], _ATOM), _SUM
        if infix in _BINDINGS:
            binding, *needs = _BINDINGS[infix]
            return (f" {infix} " if binding == _SUM else infix).join(
                map(self._text, node.args, needs)
            ), binding
        if node.op in _COMPARISONS:
            return self.language.truth.format(self._condition(node)), _ATOM
        texts = [self._text(arg) for arg in node.args]
        if node.op == "where":
            texts[0] = self._condition(node.args[0])
        return self.language.functions[node.op].format(*texts), _ATOM

    def _condition(self, node: ex.Expression) -> str:
        if node.op in _COMPARISONS:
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

    def _declare(self, node: ex.Expression) -> str:
        if node.size:
            name = f"v{len(self.vectors) + 1}"
            self.vectors[name] = node.size
        else:
            name = f"t{len(self.scalars) + 1}"
            self.scalars.append(name)
        self._names[node] = name
        self._texts[node] = self.language.entry.format(name, "i") if node.size else name, _ATOM
        return name

    def _assign(self, target: str, text: str, span: range | None = None) -> None:
        statement, variable = self.language.assignment.format(target, text), re.split(r"\W", target)[0]
        kind = loops.SCALAR if not span else loops.SUM if variable == target else loops.ARITHMETIC
        if kind == loops.ARITHMETIC and _CALL.search(text):
            kind = loops.CALL
        self._waiting.append(loops.Statement(statement, variable, kind, span or range(0)))


def _needs(node: ex.Expression) -> tuple[ex.Expression, ...]:
    """The arguments that a node's value is computed from."""
    return node.args[-1:] if node.op in _KNOWN else node.args


def _uses(
    results: list[ex.Expression], order: list[ex.Expression], language: Language
) -> Counter[ex.Expression]:
    """How often each node is read. One that must be stored counts as read more than once."""
    uses = Counter(results)
    for node in order:
        for number, arg in enumerate(_needs(node)):
            if node.op == "where" and number == 0 and arg.op in _COMPARISONS:
                # A comparison is repeated in place, which costs less than testing a stored number.
                uses.update(arg.args)
                continue
            # What an array is read from must be stored, and a scalar is not recomputed in a loop.
            stored = node.op in ("element", "product", *_KNOWN) or node.size > arg.size
            repeated = language.functions.get(node.op, "").count(f"{{{number}}}") > 1
            uses[arg] += 2 if stored or repeated else 1
    return uses


def _scheduled(results: list[ex.Expression]) -> list[ex.Expression]:
    """Library calls first, and those that do not wait for each other in a row, so that they overlap."""
    order = ex.ordered(results, _needs)
    depth: dict[ex.Expression, int] = {}
    for node in order:
        depth[node] = 1 + max((depth[arg] for arg in _needs(node)), default=0)
    early = ex.ordered((node for node in order if node.op in ("exp", "expm1", "log", "log1p", "pow")), _needs)
    return ex.ordered([*sorted(early, key=depth.__getitem__), *results], _needs)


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
