"""Joining the loops of a routine, so that each pass over a vector does all that is ready to be done.

A loop for each operation stores every intermediate vector, and a sum by itself waits on each addition.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

# The kinds of statement, which take turns in this order. A library call or a sum would keep a compiler from
# vectorising the arithmetic in its loop, so each kind has loops of its own.
SCALAR, ARITHMETIC, CALL, SUM = KINDS = range(4)
# A local variable, and its index if that is the loop's own.
_VARIABLE = re.compile(r"\b([tv]\d+)\b([\[(]i[\])])?")


@dataclass(frozen=True)
class Statement:
    """`text` sets `variable`: once, or for each i of `span`. Once read, it is never set again."""

    text: str
    variable: str
    kind: int = SCALAR
    span: range = range(0)

    def reads(self) -> list[tuple[str, bool]]:
        """The local variables in the text, and for each whether only its entry i is meant."""
        return [(name, bool(index)) for name, index in _VARIABLE.findall(self.text)]


def fused(statements: Sequence[Statement]) -> list[list[Statement]]:
    """The statements in blocks of one span, each in the first block that follows all that it reads."""
    written: dict[str, list[tuple[int, Statement]]] = defaultdict(list)
    blocks: dict[tuple[int, range], list[Statement]] = defaultdict(list)
    for statement in statements:
        earliest = 0
        for name, by_entry in statement.reads():
            for turn, writer in written[name]:
                in_step = not writer.span or (by_entry and writer.span == statement.span)
                earliest = max(earliest, turn if in_step else turn + 1)
        turn = earliest + (statement.kind - earliest) % len(KINDS)
        written[statement.variable].append((turn, statement))
        blocks[turn, statement.span].append(statement)
    return [blocks[key] for key in sorted(blocks, key=lambda key: key[0])]


def temporaries(blocks: Sequence[Sequence[Statement]]) -> set[str]:
    """The vectors that one loop alone sets and reads, entry by entry. A scalar can stand for each."""
    places: dict[str, set[int | None]] = defaultdict(set)
    for number, block in enumerate(blocks):
        for statement in block:
            for name, by_entry in statement.reads():
                places[name].add(number if by_entry else None)
    return {name for name, found in places.items() if len(found) == 1 and None not in found}


def without_indices(text: str, names: set[str]) -> str:
    return _VARIABLE.sub(lambda found: found[1] if found[1] in names else found[0], text)
