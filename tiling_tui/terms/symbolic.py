"""Symbolic integers and truths for `base.terms`.

A term means exactly what the same Python expression means on integers, and knows the least and the greatest value that
it can take. What those bounds alone decide stays a plain `int` or `bool`. Terms that are built alike are one object.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Mapping
from functools import partial, reduce
from math import prod
from typing import Any

from tiling_tui.terms.arithmetic import Number, Truth, ceil_div, choose, negate
from tiling_tui.terms.intervals import Comparable

MAX_BITS = 192
MAX_DEPTH = 200

MEANINGS: dict[str, Callable[..., Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "//": lambda a, b: a // b if b else 0,
    "%": lambda a, b: a % b if b else 0,
    "<=": operator.le,
    "==": operator.eq,
    "and": operator.and_,
    "or": operator.or_,
    "not": negate,
    "if": choose,
}


class TooLarge(Exception):
    """A user's expression is so wide or so deep that Z3 would take too long even to read it."""


class SymbolicNode:
    """`operation` is a key of MEANINGS, or with no operands the name of an unknown."""

    def __init__(self, graph: Graph, operation: str, operands: tuple[Any, ...]) -> None:
        inner = [operand for operand in operands if isinstance(operand, SymbolicNode)]
        self.graph, self.operation, self.operands = graph, operation, operands
        self.key = len(graph)
        self.unknowns: frozenset[str] = frozenset().union(*(node.unknowns for node in inner)) or frozenset({operation})
        self.depth: int = 1 + max((node.depth for node in inner), default=0)
        if self.depth > MAX_DEPTH:
            raise TooLarge

    def __bool__(self) -> bool:
        raise TypeError("a rule must use the functions of base.terms, not `if`, `and`, `or`, `min` or `max`")

    def at(self, point: Mapping[str, Number], known: dict[int, Any]) -> Any:
        """Its value on integers, or on spans of them. `known` keeps the values of shared parts at this point."""
        if not self.operands:
            return point[self.operation]
        if self.key not in known:
            operands = [x.at(point, known) if isinstance(x, SymbolicNode) else x for x in self.operands]
            known[self.key] = MEANINGS[self.operation](*operands)
        return known[self.key]


Graph = dict[tuple[Any, ...], SymbolicNode]


class Claim(SymbolicNode):
    """A symbolic truth."""

    def __and__(self, other: Truth) -> Truth:
        if isinstance(other, Claim):
            return _claim("and", self, other)
        return self if other else False

    def __or__(self, other: Truth) -> Truth:
        if isinstance(other, Claim):
            return _claim("or", self, other)
        return True if other else self

    __rand__ = __and__
    __ror__ = __or__

    def negate(self) -> Truth:
        return _claim("not", self)

    def choose(self, if_true: Number, if_false: Number) -> Number:
        if isinstance(if_true, Claim | bool) and isinstance(if_false, Claim | bool):
            return (self & if_true) | (self.negate() & if_false)
        return _term("if", (self, if_true, if_false), (*bounds(if_true), *bounds(if_false)))


class Term(SymbolicNode, Comparable):
    """A symbolic integer from `low` to `high`."""

    def __init__(self, graph: Graph, operation: str, operands: tuple[Any, ...], low: int, high: int) -> None:
        super().__init__(graph, operation, operands)
        if max(-low, high).bit_length() > MAX_BITS:
            raise TooLarge
        self.low, self.high = low, high

    def __add__(self, other: Number) -> Number:
        return self if bounds(other) == (0, 0) else _arithmetic("+", self, other)

    def __sub__(self, other: Number) -> Number:
        return _arithmetic("-", self, other)

    def __rsub__(self, other: Number) -> Number:
        return _arithmetic("-", other, self)

    def __mul__(self, other: Number) -> Number:
        return _product(self, other)

    __radd__ = __add__
    __rmul__ = __mul__

    def __neg__(self) -> Number:
        return 0 - self

    def __floordiv__(self, other: Number) -> Number:
        return _quotient(self, other)

    def __rfloordiv__(self, other: Number) -> Number:
        return _quotient(other, self)

    def __mod__(self, other: Number) -> Number:
        return _remainder(self, other)

    def __rmod__(self, other: Number) -> Number:
        return _remainder(other, self)

    def __le__(self, other: Number) -> Truth:
        return _at_most(self, other)

    def __ge__(self, other: Number) -> Truth:
        return _at_most(other, self)

    def __eq__(self, other: Number) -> Truth:
        low, high = bounds(other)
        return False if high < self.low or self.high < low else _claim("==", self, other)


def unknown(graph: Graph, name: str, low: int, high: int) -> Number:
    return low if low == high else graph.setdefault((name,), Term(graph, name, (), low, high))


def bounds(number: Number) -> tuple[int, int]:
    return (number.low, number.high) if isinstance(number, Term) else (number, number)


def _shared(kind: Callable[..., SymbolicNode], operation: str, operands: tuple[Any, ...], *ends: int) -> Any:
    graph = next(operand.graph for operand in operands if isinstance(operand, SymbolicNode))
    shape = (operation, *((operand.key,) if isinstance(operand, SymbolicNode) else operand for operand in operands))
    if shape not in graph:
        graph[shape] = kind(graph, operation, operands, *ends)
    return graph[shape]


def _claim(operation: str, *operands: Any) -> Truth:
    return _shared(Claim, operation, operands)


def _term(operation: str, operands: tuple[Any, ...], ends: tuple[int, ...]) -> Number:
    """The result lies between the least and the greatest of `ends`."""
    low, high = min(ends), max(ends)
    return low if low == high else _shared(Term, operation, operands, low, high)


def _arithmetic(operation: str, a: Number, b: Number) -> Number:
    return _term(operation, (a, b), tuple(MEANINGS[operation](x, y) for x in bounds(a) for y in bounds(b)))


def _product(a: Number, b: Number) -> Number:
    """In one standard order, since Z3 takes very long to see that `2 * base_n * base_m` is `base_m * base_n * 2`."""
    factors = [*_factors(a), *_factors(b)]
    terms = sorted((factor for factor in factors if isinstance(factor, Term)), key=lambda term: term.key)
    scale = prod(factor for factor in factors if not isinstance(factor, Term))
    return reduce(partial(_arithmetic, "*"), terms if scale == 1 else [*terms, scale])


def _factors(number: Number) -> list[Number]:
    if isinstance(number, Term) and number.operation == "*":
        return [*_factors(number.operands[0]), number.operands[1]]
    return [number]


def _scale_of(number: Number) -> int:
    """The positive constant that a product ends in, or 1."""
    last = _factors(number)[-1]
    return last if isinstance(number, Term) and isinstance(last, int) and last > 0 else 1


def _at_most(a: Number, b: Number) -> Truth:
    if isinstance(b, int) and (scale := _scale_of(a)) > 1:
        a, b = a.operands[0], b // scale
    elif isinstance(a, int) and (scale := _scale_of(b)) > 1:
        a, b = ceil_div(a, scale), b.operands[0]
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    return a_high <= b_low if a_high <= b_low or a_low > b_high else _claim("<=", a, b)


def _quotient(a: Number, b: Number) -> Number:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if b_low == b_high == 1:
        return a
    if a_low >= 0 and b_low > 0:
        return _term("//", (a, b), (a_low // b_high, a_high // b_low))
    size = max(-a_low, a_high)
    return _term("//", (a, b), (0 if min(a_low, b_low) >= 0 else -size, size))


def _remainder(a: Number, b: Number) -> Number:
    (a_low, a_high), (b_low, b_high) = bounds(a), bounds(b)
    if min(a_low, b_low) >= 0:
        return _term("%", (a, b), (0, min(a_high, max(b_high - 1, 0))))
    return _term("%", (a, b), (min(b_low, 0), max(b_high, 0)))
