"""From Python text to a Program. The text is parsed by `ast`, and never compiled or run."""

import ast
import re
import warnings
from bisect import bisect_right
from collections.abc import Callable, Iterable, Sequence
from functools import reduce
from itertools import accumulate
from typing import Any

from tiling_tui.core.source import Source
from tiling_tui.interpreter import syntax
from tiling_tui.interpreter.places import BadSyntax, CodeFile, Place, TooComplex
from tiling_tui.interpreter.pruning import pruned
from tiling_tui.interpreter.syntax import Assign, Binary, Block, Constant, Entry, Exit, If, Invoke, Listing, Name, Node

MAX_OPERATORS_IN_A_STATEMENT = 10_000
"""Python 3.10's `ast` overflows the C stack on a much longer chain."""
MAX_TOKENS = 250_000
"""`ast` takes nearly a kilobyte for each."""

_OPERATORS: dict[type, str] = {
    ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/", ast.FloorDiv: "//", ast.Mod: "%", ast.Pow: "**",
    ast.LShift: "<<", ast.RShift: ">>", ast.BitAnd: "&", ast.BitOr: "|", ast.BitXor: "^", ast.MatMult: "@",
    ast.Eq: "==", ast.NotEq: "!=", ast.Is: "==", ast.IsNot: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">",
    ast.GtE: ">=", ast.In: "in", ast.NotIn: "not in", ast.And: "&&", ast.Or: "||",
    ast.Not: "!", ast.USub: "-", ast.UAdd: "+", ast.Invert: "~",
}  # fmt: skip
_FENCE_OR_ODD_SPACE = re.compile(r"^```.*|[\u00a0\u3000\f]", re.MULTILINE)
_ROUGH_TOKEN = re.compile(
    r"#.*|'''(?s:.*?)(?:'''|\Z)|\"\"\"(?s:.*?)(?:\"\"\"|\Z)|'[^'\n]*'?|\"[^\"\n]*\"?|\\\n|\n\s*|[0-9][\w.]*|\w+|[^ \t]"
)
_FIRST_CODE_LINE = re.compile(r"^([ \t]*)[^\s#]", re.MULTILINE)
_RESULT = "(result)"


def read_pyasc(source: Source) -> syntax.Program:
    code = _FENCE_OR_ODD_SPACE.sub(lambda found: " " * len(found[0]), pruned(source.text, "pyasc"))
    _refuse_if_huge(code)
    # A fragment cut from inside a function is indented. Under a heading it parses with its columns unchanged.
    first = _FIRST_CODE_LINE.search(code)
    heading = "if True:\n" if first and first[1] else ""
    added_lines = heading.count("\n")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            module = ast.parse(heading + code)
    except SyntaxError as error:
        raise BadSyntax(max((error.lineno or 1) - added_lines, 1), error.msg) from None
    except ValueError as error:
        raise BadSyntax(1, str(error)) from None
    except (RecursionError, MemoryError):
        raise TooComplex from None
    lowering = _Lowering(CodeFile(source), code.split("\n"), added_lines)
    return syntax.Program("pyasc", tuple(map(lowering.lower, module.body)))


def _refuse_if_huge(code: str) -> None:
    nesting = operators = 0
    for count, match in enumerate(_ROUGH_TOKEN.finditer(code)):
        token = match[0]
        nesting = max(nesting + (token in "([{") - (token in ")]}"), 0)
        operators = 0 if token[0] == "\n" and not nesting else operators + (token in "+-*/%|&^@<>.([")
        if operators > MAX_OPERATORS_IN_A_STATEMENT or count > MAX_TOKENS:
            raise TooComplex


class _Lowering:
    def __init__(self, file: CodeFile, lines: list[str], added_lines: int) -> None:
        self._file, self._lines, self._added_lines = file, lines, added_lines
        self._byte_ends: dict[int, list[int]] = {}
        self._depth = 0

    def lower(self, node: ast.AST) -> Node:
        """Each kind of node has a method `_lower_<Kind>`. Any other kind is not understood."""
        method: Callable[[Any, Place], Node] | None = getattr(self, f"_lower_{type(node).__name__}", None)
        if method is None or self._depth > syntax.MAX_DEPTH:
            return self._unreadable(node)
        self._depth += 1
        try:
            return method(node, self._place(node))
        finally:
            self._depth -= 1

    def _place(self, node: Any) -> Place:
        start = self._offset(node.lineno, node.col_offset)
        return Place(self._file, start, self._offset(node.end_lineno, node.end_col_offset))

    def _offset(self, line: int, column: int) -> int:
        """`ast` counts columns in bytes of UTF-8."""
        index = min(max(line - 1 - self._added_lines, 0), len(self._lines) - 1)
        if not self._lines[index].isascii():
            if index not in self._byte_ends:
                self._byte_ends[index] = list(accumulate(len(letter.encode()) for letter in self._lines[index]))
            column = bisect_right(self._byte_ends[index], column)
        return self._file.line_starts[index] + column

    def _unreadable(self, node: ast.AST) -> Node:
        names = [inner for inner in ast.walk(node) if isinstance(inner, ast.Name)]
        assigned = frozenset(name.id for name in names if not isinstance(name.ctx, ast.Load))
        return syntax.Unreadable(self._place(node), _mentioned(node), assigned)

    def _block(self, statements: Iterable[ast.AST], place: Place) -> Node:
        return Block(place, tuple(map(self.lower, statements)))

    def _lower_Constant(self, node: ast.Constant, place: Place) -> Node:
        return Constant(place, node.value if isinstance(node.value, int | float | str) else None)

    def _lower_JoinedStr(self, node: ast.JoinedStr, place: Place) -> Node:
        fields = (value.value for value in node.values if isinstance(value, ast.FormattedValue))
        return Invoke(place, Name(place, "format"), self._entries(fields))

    def _lower_Name(self, node: ast.Name, place: Place) -> Node:
        return Name(place, node.id)

    def _lower_Attribute(self, node: ast.Attribute, place: Place) -> Node:
        return syntax.Member(place, self.lower(node.value), node.attr)

    def _lower_Subscript(self, node: ast.Subscript, place: Place) -> Node:
        if not isinstance(node.slice, ast.Slice):
            return syntax.Index(place, self.lower(node.value), self.lower(node.slice))
        bounds = (node.slice.lower, node.slice.upper, node.slice.step)
        entries = tuple(Entry(place, self.lower(bound) if bound else Constant(place, None)) for bound in bounds)
        return Invoke(place, syntax.Member(place, self.lower(node.value), "__getslice__"), entries)

    def _lower_UnaryOp(self, node: ast.UnaryOp, place: Place) -> Node:
        return syntax.Unary(place, _OPERATORS[type(node.op)], self.lower(node.operand))

    def _lower_BinOp(self, node: ast.BinOp, place: Place) -> Node:
        return Binary(place, _OPERATORS[type(node.op)], self.lower(node.left), self.lower(node.right))

    def _lower_BoolOp(self, node: ast.BoolOp, place: Place) -> Node:
        return _chain(place, _OPERATORS[type(node.op)], list(map(self.lower, node.values)))

    def _lower_Compare(self, node: ast.Compare, place: Place) -> Node:
        operands = list(map(self.lower, [node.left, *node.comparators]))
        pairs = zip(node.ops, operands, operands[1:], strict=False)
        return _chain(place, "&&", [Binary(place, _OPERATORS[type(op)], left, right) for op, left, right in pairs])

    def _lower_IfExp(self, node: ast.IfExp, place: Place) -> Node:
        return syntax.Choice(place, self.lower(node.test), self.lower(node.body), self.lower(node.orelse))

    def _lower_NamedExpr(self, node: ast.NamedExpr, place: Place) -> Node:
        return Assign(place, self.lower(node.target), self.lower(node.value))

    def _lower_Call(self, node: ast.Call, place: Place) -> Node:
        keywords = (
            Entry(self._place(k.value), self.lower(k.value), Constant(place, k.arg) if k.arg else None, not k.arg)
            for k in node.keywords
        )
        return Invoke(place, self.lower(node.func), (*self._entries(node.args), *keywords))

    def _entries(self, nodes: Iterable[ast.expr]) -> tuple[Entry, ...]:
        return tuple(
            Entry(self._place(node), self.lower(node.value), is_spread=True)
            if isinstance(node, ast.Starred)
            else Entry(self._place(node), self.lower(node))
            for node in nodes
        )

    def _lower_Tuple(self, node: ast.Tuple | ast.List | ast.Set, place: Place) -> Node:
        return Listing(place, self._entries(node.elts))

    _lower_List = _lower_Set = _lower_Tuple

    def _lower_Dict(self, node: ast.Dict, place: Place) -> Node:
        pairs = zip(node.keys, node.values, strict=True)
        entries = (Entry(place, self.lower(value), self.lower(key) if key else None, not key) for key, value in pairs)
        return Listing(place, tuple(entries), is_mapping=True)

    def _lower_ListComp(self, node: ast.ListComp | ast.GeneratorExp, place: Place) -> Node:
        """A function that is called at once, and whose loops append to a list."""
        result = Name(place, _RESULT)
        step: Node = Invoke(place, syntax.Member(place, result, "append"), self._entries([node.elt]))
        for generator in reversed(node.generators):
            for condition in generator.ifs:
                step = If(place, self.lower(condition), step)
            step = syntax.ForEach(place, self.lower(generator.target), self.lower(generator.iter), step)
        body = Block(place, (Assign(place, result, Listing(place, ())), step, Exit(place, "return", result)))
        return Invoke(place, syntax.Function(place, "", (), lambda: body, frozenset(), frozenset()), ())

    _lower_GeneratorExp = _lower_ListComp

    def _lower_Lambda(self, node: ast.Lambda, place: Place) -> Node:
        return self._function(node, "", place, lambda: Exit(place, "return", self.lower(node.body)))

    def _lower_FunctionDef(self, node: ast.FunctionDef | ast.AsyncFunctionDef, place: Place) -> Node:
        decorators = frozenset().union(*map(_mentioned, node.decorator_list))
        if "jit" in decorators:
            return Block(place, ())  # A kernel. Its Matmul object is not a tiling object.
        function = self._function(node, node.name, place, lambda: self._block(node.body, place))
        function.decorators = decorators
        return function

    _lower_AsyncFunctionDef = _lower_FunctionDef

    def _function(self, node: Any, name: str, place: Place, lower_body: Callable[[], Node]) -> syntax.Function:
        listed: ast.arguments = node.args
        positional = [*listed.posonlyargs, *listed.args]
        defaults = [*[None] * (len(positional) - len(listed.defaults)), *listed.defaults, *listed.kw_defaults]
        parameters = tuple(
            syntax.Declare(self._place(parameter), parameter.arg, value=self.lower(default) if default else None)
            for parameter, default in zip([*positional, *listed.kwonlyargs], defaults, strict=True)
        )
        called = frozenset(_name_of(inner.func) for inner in ast.walk(node) if isinstance(inner, ast.Call))
        gathers = (listed.vararg.arg if listed.vararg else None, listed.kwarg.arg if listed.kwarg else None)
        return syntax.Function(place, name, parameters, lower_body, _mentioned(node), called, gathers=gathers)

    def _lower_ClassDef(self, node: ast.ClassDef, place: Place) -> Node:
        """An annotated name is a field, as in a dataclass or a NamedTuple."""
        body = (
            syntax.Declare(self._place(line), line.target.id, value=self.lower(line.value) if line.value else None)
            if isinstance(line, ast.AnnAssign) and isinstance(line.target, ast.Name)
            else self.lower(line)
            for line in node.body
        )
        return syntax.Class(place, node.name, tuple(map(self.lower, node.bases)), tuple(body))

    def _lower_Expr(self, node: ast.Expr | ast.Await, place: Place) -> Node:
        if isinstance(node.value, ast.Call) and _name_of(node.value.func) in ("exit", "skip"):
            return Block(place, (self.lower(node.value), Exit(place, "throw")))
        return self.lower(node.value)

    _lower_Await = _lower_Expr

    def _lower_Assign(self, node: ast.Assign, place: Place) -> Node:
        value = self.lower(node.value)
        for target in node.targets:
            value = Assign(place, self.lower(target), value)
        return value

    def _lower_AnnAssign(self, node: ast.AnnAssign, place: Place) -> Node:
        return Assign(place, self.lower(node.target), self.lower(node.value)) if node.value else Block(place, ())

    def _lower_AugAssign(self, node: ast.AugAssign, place: Place) -> Node:
        return Assign(place, self.lower(node.target), self.lower(node.value), _OPERATORS[type(node.op)])

    def _lower_If(self, node: ast.If, place: Place) -> Node:
        return If(place, self.lower(node.test), self._block(node.body, place), self._block(node.orelse, place))

    def _lower_Match(self, node: ast.Match, place: Place) -> Node:
        subject = self.lower(node.subject)
        chain: Node = Block(place, ())
        for case in reversed(node.cases):
            choices = case.pattern.patterns if isinstance(case.pattern, ast.MatchOr) else [case.pattern]
            values = [self.lower(choice.value) for choice in choices if isinstance(choice, ast.MatchValue)]
            if isinstance(case.pattern, ast.MatchAs) and case.pattern.name is None and not case.guard:
                chain = self._block(case.body, place)
            elif len(values) == len(choices) and not case.guard:
                matches = _chain(place, "||", [Binary(subject.place, "==", subject, value) for value in values])
                chain = If(place, matches, self._block(case.body, place), chain)
            else:
                return self._unreadable(node)
        return chain

    def _lower_While(self, node: ast.While, place: Place) -> Node:
        body, otherwise = self._block(node.body, place), self._block(node.orelse, place)
        return syntax.Loop(place, self.lower(node.test), body, otherwise=otherwise)

    def _lower_For(self, node: ast.For, place: Place) -> Node:
        body, otherwise = self._block(node.body, place), self._block(node.orelse, place)
        return syntax.ForEach(place, self.lower(node.target), self.lower(node.iter), body, otherwise)

    def _lower_With(self, node: ast.With, place: Place) -> Node:
        starts = (
            Assign(place, self.lower(item.optional_vars), self.lower(item.context_expr))
            for item in node.items
            if item.optional_vars
        )
        return Block(place, (*starts, self._block(node.body, place)))

    def _lower_Try(self, node: ast.Try, place: Place) -> Node:
        return self._block([*node.body, *node.orelse, *node.finalbody], place)

    def _lower_Assert(self, node: ast.Assert, place: Place) -> Node:
        return syntax.Unary(place, "!", self.lower(node.test))

    def _lower_Return(self, node: ast.Return, place: Place) -> Node:
        return Exit(place, "return", self.lower(node.value) if node.value else None)

    def _lower_Raise(self, node: ast.Raise, place: Place) -> Node:
        return Exit(place, "throw")

    def _lower_Break(self, node: ast.Break, place: Place) -> Node:
        return Exit(place, "break")

    def _lower_Continue(self, node: ast.Continue, place: Place) -> Node:
        return Exit(place, "continue")

    def _lower_Global(self, node: ast.Global | ast.Nonlocal, place: Place) -> Node:
        return syntax.Outer(place, tuple(node.names))

    _lower_Nonlocal = _lower_Global

    def _lower_ImportFrom(self, node: ast.ImportFrom, place: Place) -> Node:
        """An imported name is simply not declared. Only a new name for it needs recording."""
        renamed = (
            Assign(place, Name(place, name.asname), Name(place, name.name)) for name in node.names if name.asname
        )
        return Block(place, tuple(renamed))

    def _lower_Pass(self, node: ast.stmt, place: Place) -> Node:
        return Block(place, ())

    _lower_Import = _lower_Delete = _lower_Pass


def _chain(place: Place, operator: str, operands: Sequence[Node]) -> Node:
    return reduce(lambda left, right: Binary(place, operator, left, right), operands)


def _name_of(node: ast.AST) -> str:
    return node.id if isinstance(node, ast.Name) else node.attr if isinstance(node, ast.Attribute) else ""


def _mentioned(node: ast.AST) -> frozenset[str]:
    return frozenset(map(_name_of, ast.walk(node)))
