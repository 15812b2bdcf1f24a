"""The user's conditions and buffer sizes. They are parsed into a tree and never executed."""

import ast
import operator
import unicodedata
import warnings
from collections.abc import Callable, Collection, Mapping
from functools import reduce
from typing import Any, NamedTuple

from tiling_tui.terms.arithmetic import Number, all_of, any_of, choose, larger, negate, smaller

MAX_LENGTH = 1000
MAX_DEPTH = 32
MAX_LITERAL = 2**63

Tree = tuple[Any, ...]
"""`("int", 5)`, `("name", "base_m")`, or an operator's symbol or a function's name followed by its operands' trees."""

_SYMBOLS: dict[type[ast.AST], str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.FloorDiv: "//", ast.Mod: "%",
    ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=",
    ast.And: "and", ast.Or: "or",
}  # fmt: skip
_TRUTHS = frozenset({"==", "!=", "<", "<=", ">", ">=", "and", "or", "not"})


def _guarded(divide: Callable[[Number, Number], Number]) -> Callable[[Number, Number], Number]:
    """Dividing by zero gives 0, the same for integers and for Z3, which would otherwise pick any value."""
    return lambda a, b: choose(b == 0, 0, divide(a, choose(b == 0, 1, b)))


def _ceil_div(a: Number, b: Number) -> Number:
    """Z3 is much quicker without negative numbers, so the usual case avoids them."""
    divide = _guarded(operator.floordiv)
    return divide(a + b - 1, b) if (b >= 0) is True else 0 - divide(0 - a, b)


def _round_up(a: Number, unit: Number) -> Number:
    return _ceil_div(a, unit) * unit


FUNCTIONS: dict[str, Callable[..., Any]] = {
    "min": lambda *numbers: reduce(smaller, numbers),
    "max": lambda *numbers: reduce(larger, numbers),
    "ceil_div": _ceil_div,
    "round_up": _round_up,
}
_FUNCTION_NAMES = {name.replace("_", ""): name for name in FUNCTIONS}
_OPERATIONS: dict[str, Callable[..., Any]] = {
    "+": operator.add, "-": operator.sub, "*": operator.mul,
    "//": _guarded(operator.floordiv), "%": _guarded(operator.mod),
    "==": operator.eq, "!=": operator.ne, "<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge,
    "and": lambda *truths: all_of(truths), "or": lambda *truths: any_of(truths), "not": negate,
    **FUNCTIONS,
}  # fmt: skip


class ExpressionError(ValueError):
    """`reason` is one of syntax, too-complex, unsupported, true-division, unknown-name, not-a-condition and
    not-a-number; `part` is the text at fault."""

    def __init__(self, reason: str, part: str) -> None:
        super().__init__(reason, part)
        self.reason, self.part = reason, part


class Expression(NamedTuple):
    text: str
    tree: Tree
    names: frozenset[str]

    def evaluate(self, values: Mapping[str, Number]) -> Any:
        return evaluate(self.tree, values)


def evaluate(tree: Tree, values: Mapping[str, Number]) -> Any:
    kind = tree[0]
    if kind == "name":
        return values[tree[1]]
    if kind == "int":
        return tree[1]
    return _OPERATIONS[kind](*[evaluate(operand, values) for operand in tree[1:]])


def parse_condition(text: str, known_names: Collection[str]) -> Expression:
    return _Parser(text, known_names).parse(as_truth=True)


def parse_amount(text: str, known_names: Collection[str]) -> Expression:
    return _Parser(text, known_names).parse(as_truth=False)


def _plain(name: str) -> str:
    """CANN's `baseM` is our `base_m`."""
    return name.lower().replace("_", "")


class _Parser:
    def __init__(self, text: str, known_names: Collection[str]) -> None:
        self._text = text
        self._known = {_plain(name): name for name in known_names}
        self._names: set[str] = set()

    def parse(self, *, as_truth: bool) -> Expression:
        if len(self._text) > MAX_LENGTH:
            raise ExpressionError("too-complex", self._text[:40])
        plain = unicodedata.normalize("NFKC", self._text).replace("×", "*").replace("≥", ">=").replace("≤", "<=")
        try:
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")
                node = ast.parse(" ".join(plain.replace("&&", " and ").replace("||", " or ").split()), mode="eval")
        except (SyntaxError, ValueError):
            raise ExpressionError("syntax", self._text) from None
        except (RecursionError, MemoryError):
            raise ExpressionError("too-complex", self._text[:40]) from None
        return Expression(self._text, self._typed(node.body, as_truth, 0), frozenset(self._names))

    def _typed(self, node: ast.expr, as_truth: bool, depth: int) -> Tree:
        if depth > MAX_DEPTH:
            raise ExpressionError("too-complex", self._text[:40])
        tree = self._tree(node, depth + 1)
        if (tree[0] in _TRUTHS) != as_truth:
            raise ExpressionError("not-a-condition" if as_truth else "not-a-number", self._quote(node))
        return tree

    def _tree(self, node: ast.expr, depth: int) -> Tree:
        match node:
            case ast.Constant(value=int(value)) if value <= MAX_LITERAL:
                return ("int", int(value))
            case ast.Name(id=name):
                if (known := self._known.get(_plain(name))) is None:
                    raise ExpressionError("unknown-name", name)
                self._names.add(known)
                return ("name", known)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return ("not", self._typed(operand, True, depth))
            case ast.UnaryOp(op=ast.USub() | ast.UAdd() as sign, operand=operand):
                return ("-" if isinstance(sign, ast.USub) else "+", ("int", 0), self._typed(operand, False, depth))
            case ast.BinOp(op=ast.Div()):
                raise ExpressionError("true-division", self._quote(node))
            case ast.BinOp(left=left, op=op, right=right) if type(op) in _SYMBOLS:
                return (_SYMBOLS[type(op)], self._typed(left, False, depth), self._typed(right, False, depth))
            case ast.Call(func=ast.Name(id=name), args=arguments, keywords=[]) if _plain(name) in _FUNCTION_NAMES:
                function = _FUNCTION_NAMES[_plain(name)]
                if len(arguments) == 2 or (len(arguments) > 2 and function in ("min", "max")):
                    return (function, *(self._typed(argument, False, depth) for argument in arguments))
            case ast.BoolOp(op=joiner, values=operands):
                return (_SYMBOLS[type(joiner)], *(self._typed(operand, True, depth) for operand in operands))
            case ast.Compare(left=left, ops=ops, comparators=rest) if all(type(op) in _SYMBOLS for op in ops):
                sides = [self._typed(side, False, depth) for side in (left, *rest)]
                links = [(_SYMBOLS[type(op)], sides[i], sides[i + 1]) for i, op in enumerate(ops)]
                return links[0] if len(links) == 1 else ("and", *links)
        raise ExpressionError("unsupported", self._quote(node))

    def _quote(self, node: ast.expr) -> str:
        try:
            return ast.unparse(node)
        except RecursionError:
            return self._text
