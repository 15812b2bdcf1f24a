"""Follows Python on the same Machine as C++. The text is parsed by `ast`, and never compiled or run.

A name that the file does not define is an object of unknown type, unless `meaning` knows it.
"""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

from tiling_tui.interpreter.ctype import ModelType
from tiling_tui.interpreter.engine import branches, calls, objects
from tiling_tui.interpreter.engine.branches import BREAK, CONTINUE, RETURN, Signal
from tiling_tui.interpreter.open_ends import ALWAYS, OpenEnds, Site, Usage, name_for
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.python_source import Module
from tiling_tui.interpreter.python_values import (
    BUILT_INS,
    MAX_ITEMS,
    Changeable,
    NoValue,
    PythonObject,
    computed,
    container_method,
    first_unknown,
    items_of,
    operated,
)
from tiling_tui.interpreter.values import Aborted, Cell, Unknown

PythonBranch = Callable[[Any], Signal | None]

MAX_CALL_DEPTH = 24
_MAX_WIDENINGS = 8
_UNSET = "unset"
_READS_ONLY = ("print", "str", "repr", "format", "type", "id", "isinstance", "info", "debug", "warning", "error")


@dataclass(eq=False)
class PythonScope:
    parent: PythonScope | None
    cells: dict[str, Cell] = field(default_factory=dict)


@dataclass(eq=False)
class PythonFunction:
    node: ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda
    scope: PythonScope
    defaults: dict[str, Any]
    decorators: frozenset[str] = frozenset()
    owner: PythonClass | None = None


@dataclass(eq=False)
class PythonClass:
    cells: dict[str, Cell]
    fields: list[str]
    """Its annotated names, as a dataclass or a NamedTuple takes them."""


class Bound(NamedTuple):
    function: PythonFunction
    receiver: Any


class Argument(NamedTuple):
    value: Any
    place: Place | None = None
    keyword: str | None = None


class PythonFollower:
    """`meaning` gives the value of a library's name, or None, and is told whether the name is qualified."""

    def __init__(self, ends: OpenEnds, meaning: Callable[[str, bool], Any]) -> None:
        self.m, self._ends, self._meaning = ends.m, ends, meaning
        self.globals = self._scope = PythonScope(None)
        self.functions: list[PythonFunction] = []
        """Those of the module and of its classes."""
        self.entered: set[PythonFunction] = set()
        self.assumed_defaults: list[tuple[str, Place]] = []
        self._module: Module
        self._use: Usage = "value"

    def run(self, module: Module) -> None:
        self._module, frame = module, dict[str, Any]()
        for statement in module.body:  # A pasted fragment may return, and definitions may still follow.
            self._attempt(lambda f, statement=statement: self._statement(statement, f), frame)  # type: ignore[misc]

    def enter(self, function: PythonFunction) -> None:
        """For a function that nothing in the code calls. What it changes is undone."""

        def call(frame: Any) -> None:
            self.m.place = self._place(function.node)
            receiver = self._construct(function.owner, None) if function.owner else None
            if function not in self.entered:
                self._call(function, self._own_argument(function, receiver), is_uncalled=True)

        start = branches.mark(self.m)
        self._attempt(call, {})
        branches.restore(self.m, start)

    def _attempt(self, follow: Callable[[Any], Any], frame: Any) -> None:
        branches.attempt(self.m, follow, frame)
        self._scope = self.globals

    def _place(self, node: Any) -> Place:
        return self._module.place_of(node)

    # Statements

    def _block(self, body: Sequence[ast.stmt], f: Any) -> Signal | None:
        return next(filter(None, (self._statement(statement, f) for statement in body)), None)

    def _statement(self, node: ast.stmt, f: Any) -> Signal | None:
        self.m.spend(1)
        self.m.place = self._place(node)
        match node:
            case ast.Expr(value=value):
                self._value(value, "ignored")
            case ast.Assign(targets=targets, value=value):
                result = self._value(value)
                for target in targets:
                    self._assign(target, result, self._place(value), node)
            case ast.AnnAssign(target=target, value=ast.expr() as value):
                self._assign(target, self._value(value), self._place(value), node)
            case ast.AugAssign(target=target, op=op, value=value):
                self._assign(target, self._operate(op, self._value(target), self._value(value), node), None, node)
            case ast.If(test=test, body=body, orelse=orelse):
                gives_up = any(isinstance(part, ast.Raise) for part in body)
                holds = self._truth(self._value(test, "checked" if gives_up else "tested"))
                return self._branch(holds, lambda f: self._block(body, f), lambda f: self._block(orelse, f), f)
            case ast.Assert(test=test):
                self._value(test, "checked")
            case ast.Match():
                return self._match(self._value(node.subject), node.cases, node, f)
            case ast.While(test=test):
                return self._repeat((self._truth(self._value(test)) for _ in count()), node, f)
            case ast.For(target=target, iter=items):
                return self._repeat(self._turns(target, items), node, f)
            case ast.With(items=items, body=body):
                for item in items:
                    value = self._value(item.context_expr)
                    self._assign(item.optional_vars, value, None, node) if item.optional_vars else None
                return self._block(body, f)
            case ast.Try(body=body, orelse=orelse, finalbody=finalbody):
                return self._block([*body, *orelse, *finalbody], f)
            case ast.Return(value=value):
                f["result"] = self._value(value, "returned") if value else None
                return RETURN
            case ast.Raise():
                raise Aborted(self.m.place)
            case ast.Break() | ast.Continue():
                return BREAK if isinstance(node, ast.Break) else CONTINUE
            case _:
                self._define(node)
        return None

    def _define(self, node: ast.stmt) -> None:
        match node:
            case ast.FunctionDef() | ast.AsyncFunctionDef():
                function = self._function(node, frozenset(n for part in node.decorator_list for n in mentioned(part)))
                is_kernel = "jit" in function.decorators  # Its Matmul object is not a tiling object.
                self.functions += [function] * (not is_kernel and not self.m.stack)
                self.m.store(self._local(node.name), self._unknown(node) if is_kernel else function)
            case ast.ClassDef():
                self.m.store(self._local(node.name), self._class(node))
            case ast.Global(names=names) | ast.Nonlocal(names=names):
                self._scope.cells |= {name: self._variable(name, node) for name in names}
            case ast.ImportFrom(names=aliases):
                for alias in (alias for alias in aliases if alias.asname):
                    self.m.store(self._local(alias.asname or ""), self._variable(alias.name, node).value)
            case ast.Pass() | ast.Import() | ast.Delete() | ast.AnnAssign():
                pass
            case _:
                self._not_understood(node)

    def _branch(self, holds: Any, if_true: PythonBranch, if_false: PythonBranch, f: Any) -> Signal | None:
        if type(holds) is not Unknown:
            return (if_true if holds else if_false)(f)
        scope = self._scope

        def here(side: PythonBranch) -> PythonBranch:
            def follow(f: Any) -> Any:
                self._scope = scope
                return side(f)

            return follow

        signal: Signal | None = branches.fork(self.m, holds, here(if_true), here(if_false), f)
        self._scope = scope
        return signal

    def _match(self, subject: Any, cases: Sequence[ast.match_case], node: ast.Match, f: Any) -> Signal | None:
        if not cases:
            return None
        pattern, body = cases[0].pattern, cases[0].body
        choices = pattern.patterns if isinstance(pattern, ast.MatchOr) else [pattern]
        values = tuple(self._value(choice.value) for choice in choices if isinstance(choice, ast.MatchValue))
        is_default = isinstance(pattern, ast.MatchAs) and pattern.name is None
        if cases[0].guard or not (is_default or len(values) == len(choices)):
            self._not_understood(node)
            return None
        holds = is_default or self._operate(ast.In(), subject, values, node)
        rest = cases[1:]
        return self._branch(holds, lambda f: self._block(body, f), lambda f: self._match(subject, rest, node, f), f)

    def _turns(self, target: ast.expr, source: ast.expr) -> Iterator[Any]:
        """Prepares each turn, and says whether it is taken."""
        whole = self._value(source)
        for item in (items := items_of(whole)) or ():
            self._assign(target, item, None, target)
            yield True
        while items is None:
            self._assign(target, self._unknown(target), None, target)
            yield whole if type(whole) is Unknown else self._unknown(source)
        yield False

    def _repeat(self, turns: Iterator[Any], node: ast.While | ast.For, f: Any) -> Signal | None:
        m, waiting, signal = self.m, len(self.m.pending), None

        def turn(f: Any) -> Signal | None:
            before = len(m.pending)
            ended = branches.join(m, before, CONTINUE, self._block(node.body, f), f)
            return None if ended is CONTINUE else ended

        for number, holds in enumerate(turns):
            if type(holds) is Unknown or (holds and number > MAX_ITEMS):
                self._widen(holds if type(holds) is Unknown else self._unknown(node), turn, turns, f)
                break
            if not holds or (signal := turn(f)):
                break
        signal = branches.join(m, waiting, BREAK, signal or self._block(node.orelse, f), f)
        return None if signal is BREAK else signal

    def _widen(self, cause: Unknown, turn: Callable[[Any], Any], turns: Iterator[Any], f: Any) -> None:
        """Takes turns that may or may not happen, until they change nothing that is still known."""
        m, scope = self.m, self._scope
        branch = branches.enter(m, cause, True, branches.mark(m).clock)
        for _ in range(_MAX_WIDENINGS):
            before = branches.mark(m)
            signal, self._scope = branches.attempt(m, turn, f), scope
            if signal:
                branches.suspend(m, signal, before, cause, f)
                break
            next(turns, None)
            if not branches.merge(m, before, cause):
                break
        branches.leave(m, branch)

    def _not_understood(self, node: ast.AST) -> Any:
        """What it assigns is unknown afterwards, and so is the state of any model's object that it mentions."""
        names = [part for part in ast.walk(node) if isinstance(part, ast.Name)]
        values = [self._variable(name.id, name).value for name in names]
        self.m.place = self._place(node)
        calls.unfollowed(self.m, "", values, (), self._unknown(node, supplies=False))
        for name in (name for name in names if not isinstance(name.ctx, ast.Load)):
            self._assign(name, self._unknown(node, supplies=False), None, name)
        return self._unknown(node)

    # Variables

    def _unknown(self, node: ast.AST, supplies: bool = True) -> Any:
        return self._ends.by_text(self._place(node)) if supplies else Unknown(self._place(node), "syntax")

    def _local(self, name: str) -> Cell:
        if name not in self._scope.cells:
            self._scope.cells[name] = Cell(None, Unknown(self.m.place, _UNSET, name), ALWAYS)  # type: ignore[arg-type]
        return self._scope.cells[name]

    def _variable(self, name: str, node: ast.AST) -> Cell:
        scope: PythonScope | None = self._scope
        while scope and name not in scope.cells:
            scope = scope.parent
        if scope:
            return scope.cells[name]
        if (value := BUILT_INS.get(name, self._meaning(name, False))) is None:
            value = self._ends.named(Unknown(self._place(node), "name", name), name, self._place(node), 0)
        return self.globals.cells.setdefault(name, Cell(None, value, ALWAYS))

    def _assign(self, target: ast.expr, value: Any, value_place: Place | None, statement: ast.AST) -> None:
        m, place = self.m, self._place(target)
        if isinstance(target, ast.Tuple | ast.List):
            parts = items_of(value)
            if parts is None or len(parts) != len(target.elts) or any(isinstance(e, ast.Starred) for e in target.elts):
                parts = tuple(self._unknown(element, supplies=False) for element in target.elts)
            for element, part in zip(target.elts, parts, strict=True):
                self._assign(
                    getattr(element, "value", element) if isinstance(element, ast.Starred) else element,
                    part,
                    None,
                    statement,
                )
            return
        if type(value) is Unknown:
            value = self._ends.named(value, name_for(place), place, len(m.stack) if isinstance(target, ast.Name) else 0)
        owner = self._value(target.value) if isinstance(target, ast.Attribute | ast.Subscript) else None
        if isinstance(target, ast.Name):
            m.store(self._local(target.id), value)
        elif isinstance(target, ast.Attribute) and type(owner) is Unknown:
            m.store(cell := self._ends.member(owner, target.attr, place), value)
            self._ends.wrote(cell, value_place, self._place(statement))
        elif isinstance(target, ast.Attribute) and isinstance(owner, PythonObject | PythonClass):
            cells = owner.fields if isinstance(owner, PythonObject) else owner.cells
            m.store(cells.setdefault(target.attr, Cell(None, self._unknown(target, supplies=False), ALWAYS)), value)
        elif isinstance(target, ast.Subscript) and isinstance(owner, Changeable):
            self._on_container(owner, "__setitem__", [self._value(target.slice), value], target)

    # Expressions

    def _value(self, node: ast.expr, use: Usage | None = None) -> Any:
        self.m.steps_left -= 1
        if use:
            outer, self._use = self._use, use
            value = self._value(node)
            self._use = outer
            return value
        match node:
            case ast.Constant(value=value):
                return value if isinstance(value, int | float | str) else None
            case ast.Name(id=name):
                cell = self._variable(name, node)
                if type(cell.value) is Unknown:
                    depth = 0 if self.globals.cells.get(name) is cell else len(self.m.stack)
                    cell.value = self._ends.named(cell.value, name, self._place(node), depth)
                return cell.value
            case ast.Attribute():
                return self._attribute(self._value(node.value), node)
            case ast.Subscript(value=owner, slice=index):
                return self._item(self._value(owner), self._value(index), node)
            case ast.Slice(lower=lower, upper=upper, step=step):
                bounds = [self._value(bound) if bound else None for bound in (lower, upper, step)]
                return unknown if (unknown := first_unknown(bounds)) is not None else slice(*bounds)
            case ast.UnaryOp(op=ast.Not(), operand=operand):
                return holds if type(holds := self._truth(self._value(operand))) is Unknown else not holds
            case ast.UnaryOp(op=op, operand=operand):
                return self._operate(op, self._value(operand), 0, node)
            case ast.BinOp(left=left, op=op, right=right):
                return self._operate(op, self._value(left), self._value(right), node)
            case ast.BoolOp(op=op, values=values):
                return self._logical(isinstance(op, ast.Or), values)
            case ast.Compare(left=left, ops=ops, comparators=others):
                operands = [self._value(operand) for operand in (left, *others)]
                results = [self._operate(op, a, b, node) for op, a, b in zip(ops, operands, operands[1:], strict=False)]
                return unknown if (unknown := first_unknown(results)) is not None else all(results)
            case ast.IfExp(test=test, body=body, orelse=orelse):
                return self._either(
                    self._truth(self._value(test)), lambda: self._value(body), lambda: self._value(orelse)
                )
            case ast.NamedExpr(target=target, value=value):
                self._assign(target, self._value(value), None, node)
                return self._value(target)
            case ast.Call():
                return self._invoke(node)
            case ast.Await(value=value):
                return self._value(value)
            case ast.Lambda():
                return self._function(node)
        return self._display(node)

    def _display(self, node: ast.expr) -> Any:
        match node:
            case ast.Tuple(elts=parts) | ast.List(elts=parts) | ast.Set(elts=parts):
                if (arguments := self._arguments(parts)) is None:
                    return self._unknown(node)
                values = tuple(argument.value for argument in arguments)
                return values if isinstance(node, ast.Tuple) else Changeable.of(self.m, values)
            case ast.Dict(keys=keys, values=parts) if all(keys):
                pairs = [
                    (self._value(key), self._value(part)) for key, part in zip(filter(None, keys), parts, strict=True)
                ]
                return self._guarded(lambda: Changeable.of(self.m, dict(pairs)), [key for key, _ in pairs], node)
            case (
                ast.ListComp(elt=element, generators=generators) | ast.GeneratorExp(elt=element, generators=generators)
            ):
                outer, self._scope = self._scope, PythonScope(self._scope)
                made = self._comprehension(element, generators)
                self._scope = outer
                return made if type(made) is Unknown else Changeable.of(self.m, tuple(made))
            case ast.JoinedStr(values=parts):
                for part in (part for part in parts if isinstance(part, ast.FormattedValue)):
                    self._value(part.value)
                return self._unknown(node)
        return self._not_understood(node)

    def _comprehension(self, element: ast.expr, generators: Sequence[ast.comprehension]) -> Any:
        if not generators:
            return [self._value(element)]
        first, made = generators[0], list[Any]()
        for holds in self._turns(first.target, first.iter):
            self.m.spend(1)
            tests = [holds, *(self._truth(self._value(test)) for test in first.ifs if holds is True)]
            if (unknown := first_unknown(tests)) is not None:
                self._comprehension(element, generators[1:])
                return unknown
            inner = self._comprehension(element, generators[1:]) if all(tests) else []
            if type(inner) is Unknown or len(made) > MAX_ITEMS:
                return inner if type(inner) is Unknown else self._unknown(element)
            made += inner
        return made

    def _truth(self, value: Any) -> Any:
        content = value.content if isinstance(value, Changeable) else value
        return content if type(content) is Unknown else bool(content)

    def _either(self, holds: Any, if_true: Callable[[], Any], if_false: Callable[[], Any]) -> Any:
        results: list[Any] = []
        self._branch(holds, lambda _: results.append(if_true()), lambda _: results.append(if_false()), {})
        return branches.merged(self.m, results[0], results[-1], holds) if type(holds) is Unknown else results[0]

    def _logical(self, decisive: bool, operands: Sequence[ast.expr]) -> Any:
        first = self._value(operands[0])
        if len(operands) == 1:
            return first
        sides = (lambda: first), (lambda: self._logical(decisive, operands[1:]))
        return self._either(self._truth(first), *(sides if decisive else sides[::-1]))

    def _operate(self, op: ast.AST, left: Any, right: Any, node: ast.AST) -> Any:
        return self._guarded(lambda: operated(op, left, right), (left, right), node)

    def _guarded(self, compute: Callable[[], Any], operands: Iterable[Any], node: ast.AST) -> Any:
        if (unknown := first_unknown(operands)) is not None:
            return unknown
        try:
            return computed(compute)
        except NoValue as missing:
            return self._unknown(node) if missing.unknown is None else missing.unknown

    def _item(self, owner: Any, index: Any, node: ast.Subscript) -> Any:
        if type(owner) is Unknown:
            return (
                self._ends.member(owner, index, self._place(node)).value
                if isinstance(index, int | str)
                else self._unknown(node)
            )
        content = owner.content if isinstance(owner, Changeable) else items_of(owner)
        return self._guarded(lambda: content[index], (content, index), node)  # type: ignore[index]

    def _attribute(self, owner: Any, node: ast.Attribute) -> Any:
        name = node.attr
        if isinstance(owner, PythonObject | PythonClass):
            kind = owner.kind if isinstance(owner, PythonObject) else owner
            cell = (owner.fields.get(name) if isinstance(owner, PythonObject) else None) or (
                kind.cells.get(name) if kind else None
            )
            value = cell.value if cell else self._unknown(node)
            if (
                isinstance(value, PythonFunction)
                and value.decorators & {"property", "cached_property"}
                and owner is not kind
            ):
                return self._call(value, [Argument(owner)])
            return Bound(value, owner) if isinstance(value, PythonFunction) and value.owner else value
        if type(owner) is Unknown:
            known = None if name in self._ends.members_of(owner) else self._meaning(name, True)
            return self._ends.member(owner, name, self._place(node)).value if known is None else known
        if name == "value" and isinstance(owner, int | float | str):
            return owner
        self.m.place = self._place(node)
        calls.unfollowed(
            self.m, "", [owner], (), self._unknown(node, supplies=False)
        )  # A method, taken to be called later.
        return self._unknown(node)

    # Calls

    def _function(self, node: Any, decorators: frozenset[str] = frozenset()) -> PythonFunction:
        listed: ast.arguments = node.args
        positional = [*listed.posonlyargs, *listed.args]
        pairs = (
            *zip(positional[::-1], listed.defaults[::-1], strict=False),
            *zip(listed.kwonlyargs, listed.kw_defaults, strict=True),
        )
        return PythonFunction(
            node, self._scope, {p.arg: self._value(default) for p, default in pairs if default}, decorators
        )

    def _class(self, node: ast.ClassDef) -> PythonClass:
        bases = [base for base in map(self._value, node.bases) if isinstance(base, PythonClass)]
        outer, self._scope = self._scope, PythonScope(self._scope)
        self._block(node.body, {})
        own, self._scope = self._scope.cells, outer
        annotated = [s.target.id for s in node.body if isinstance(s, ast.AnnAssign) and isinstance(s.target, ast.Name)]
        inherited = {name: cell for base in reversed(bases) for name, cell in base.cells.items()}
        kind = PythonClass(inherited | own, [*(name for base in bases for name in base.fields), *annotated])
        for method in (cell.value for cell in own.values() if isinstance(cell.value, PythonFunction)):
            method.owner, method.scope = kind, outer
        return kind

    def _arguments(self, nodes: Sequence[ast.expr], keywords: Sequence[ast.keyword] = ()) -> list[Argument] | None:
        """None where a `*` or `**` stands for a number of them that is not known."""
        arguments: list[Argument] = []
        for node, keyword in (*((node, None) for node in nodes), *((k.value, k.arg or "**") for k in keywords)):
            value = self._value(node.value if isinstance(node, ast.Starred) else node, "value")
            if keyword == "**":
                if not (isinstance(value, Changeable) and isinstance(value.content, dict)):
                    return None
                arguments += (Argument(item, None, str(key)) for key, item in value.content.items())
            elif not isinstance(node, ast.Starred):
                arguments.append(Argument(value, self._place(node), keyword))
            elif (items := items_of(value)) is None:
                return None
            else:
                arguments += map(Argument, items)
        return arguments

    def _invoke(self, node: ast.Call) -> Any:
        m, place, use, receiver, callee = self.m, self._place(node), self._use, None, None
        name = node.func.attr if isinstance(node.func, ast.Attribute) else getattr(node.func, "id", "")
        if isinstance(node.func, ast.Attribute):
            receiver = self._value(node.func.value, "value")
            if isinstance(receiver, PythonObject | PythonClass):
                callee = self._attribute(receiver, node.func)
            elif type(receiver) is Unknown:
                callee = (
                    BUILT_INS.get(name)
                    if name_for(self._place(node.func.value)) in ("math", "types")
                    else self._meaning(name, True)
                )
        else:
            callee = self._value(node.func, "value")
        arguments = self._arguments(node.args, node.keywords)
        m.place = place
        if name in ("exit", "skip") and use == "ignored":
            raise Aborted(place)
        if arguments is None:
            return self._with_unknown_arguments(callee, receiver, node)
        values = [argument.value for argument in arguments]
        with self._ends.at(Site(place, tuple(argument[1:] for argument in arguments), use)):
            if isinstance(receiver, Changeable):
                result = self._on_container(receiver, name, values, node)
            elif callee is None and receiver is not None and calls.native_method(m, receiver, name):
                result = objects.value_of(calls.call_method(m, receiver, name, values))
            else:
                result = self._apply(callee, name, arguments, node)
        return self._ends.seen_by_caller(result, place)

    def _with_unknown_arguments(self, callee: Any, receiver: Any, node: ast.Call) -> Any:
        if isinstance(callee, PythonFunction | Bound):
            function, owner = callee if isinstance(callee, Bound) else (callee, None)
            return self._call(function, self._own_argument(function, owner), is_vague=True)
        calls.unfollowed(self.m, "*", [receiver], ())
        return self._unknown(node)

    def _apply(self, callee: Any, name: str, arguments: list[Argument], node: ast.Call) -> Any:
        m, values = self.m, [argument.value for argument in arguments]
        if isinstance(callee, PythonFunction | Bound) and len(m.stack) < MAX_CALL_DEPTH:
            function, owner = callee if isinstance(callee, Bound) else (callee, None)
            return self._call(function, [*self._own_argument(function, owner), *arguments])
        if isinstance(callee, PythonClass):
            return self._construct(callee, arguments)
        if isinstance(callee, ModelType):
            return objects.constructed(m, callee, values)
        keywords = {argument.keyword: argument.value for argument in arguments}
        if name in ("dict", "SimpleNamespace") and None not in keywords:
            cells = {str(key): m.cell(value) for key, value in keywords.items()}
            return Changeable.of(m, keywords) if name == "dict" else PythonObject(None, cells)
        if callable(callee) and set(keywords) <= {None}:
            m.spend(sum(len(items_of(value) or ()) for value in values) >> 3)
            return self._guarded(lambda: callee(m, *values), values, node)
        if name not in _READS_ONLY:
            calls.unfollowed(m, name or "call", values, ())
            for value in values:
                if isinstance(value, PythonObject | Changeable):
                    value.spoil(m, self._unknown(node, supplies=False))
        return self._unknown(node)

    def _on_container(self, container: Changeable, name: str, values: Sequence[Any], node: ast.AST) -> Any:
        try:
            return computed(lambda: container_method(self.m, container, name, values))
        except NoValue as missing:
            if name not in ("get", "index", "count", "copy", "keys", "values", "items"):
                container.spoil(self.m, self._unknown(node, supplies=False))
            return self._unknown(node) if missing.unknown is None else missing.unknown

    def _own_argument(self, function: PythonFunction, receiver: Any) -> list[Argument]:
        """`self` or `cls`."""
        if function.owner is None or "staticmethod" in function.decorators:
            return []
        if "classmethod" in function.decorators:
            return [Argument(function.owner)]
        return [Argument(receiver)] if isinstance(receiver, PythonObject) else []

    def _construct(self, kind: PythonClass, arguments: list[Argument] | None) -> PythonObject:
        """With no `arguments`, nothing in the code makes the object."""
        m, made = self.m, PythonObject(kind, {})
        if (cell := kind.cells.get("__init__")) and isinstance(cell.value, PythonFunction):
            self._call(cell.value, [Argument(made), *(arguments or ())], is_uncalled=arguments is None)
            return made
        given = {a.keyword or name: a.value for name, a in zip(kind.fields, arguments or (), strict=False)}
        for name in kind.fields:
            default = kind.cells[name].value if name in kind.cells else self._ends.by_text(m.place, name=name)
            made.fields[name] = m.cell(given.get(name, default))
        return made

    def _call(
        self, function: PythonFunction, arguments: list[Argument], is_uncalled: bool = False, is_vague: bool = False
    ) -> Any:
        m, node, outer, frame = self.m, function.node, self._scope, dict[str, Any]()
        self.entered.add(function)
        m.spend(2)
        m.stack.append(m.place)
        waiting, use, self._use = len(m.pending), self._use, "value"
        self._scope = PythonScope(function.scope, self._parameters(function, arguments, is_uncalled, is_vague))
        try:
            if isinstance(node, ast.Lambda):
                frame["result"] = self._value(node.body)
            else:
                self._block(node.body, frame)
                frame.setdefault("result", None)
                branches.join(m, waiting, RETURN, RETURN, frame)
        finally:
            self._scope, self._use = outer, use
        m.place = m.stack.pop()
        return frame["result"]

    def _parameters(
        self, function: PythonFunction, arguments: list[Argument], is_uncalled: bool, is_vague: bool
    ) -> dict[str, Cell]:
        m, listed = self.m, function.node.args
        positional = [argument.value for argument in arguments if argument.keyword is None]
        keywords = {argument.keyword: argument.value for argument in arguments if argument.keyword is not None}
        ordered = [*listed.posonlyargs, *listed.args]
        values = dict(zip((parameter.arg for parameter in ordered), positional, strict=False))
        for parameter in (*ordered, *listed.kwonlyargs):
            name, place = parameter.arg, self._place(parameter)
            value = values[name] if name in values else keywords.pop(name, unset := Unknown(place, "name", name))
            if name not in values and value is unset and name in function.defaults and not is_vague:
                value = self._ends.supplied(name, unset) if is_uncalled else unset
                self.assumed_defaults += [(name, place)] * (is_uncalled and value is unset)
                value = function.defaults[name] if value is unset else value
            values[name] = self._ends.named(value, name, place, len(m.stack)) if type(value) is Unknown else value
        if rest := listed.vararg:
            values[rest.arg] = self._unknown(rest) if is_uncalled or is_vague else tuple(positional[len(ordered) :])
        if named_rest := listed.kwarg:
            values[named_rest.arg] = (
                self._unknown(named_rest) if is_uncalled or is_vague else Changeable.of(m, keywords)
            )
        return {name: m.cell(value) for name, value in values.items()}


def mentioned(node: ast.AST) -> frozenset[str]:
    return frozenset(getattr(part, "id", None) or getattr(part, "attr", "") for part in ast.walk(node))


def described(function: PythonFunction) -> tuple[str, frozenset[str]]:
    """Its name and those that it calls, for a CallGraph."""
    callees = (part.func for part in ast.walk(function.node) if isinstance(part, ast.Call))
    called = frozenset(getattr(callee, "id", None) or getattr(callee, "attr", "") for callee in callees)
    return getattr(function.node, "name", ""), called
