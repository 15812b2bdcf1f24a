"""From C++ text to a Program."""

from collections.abc import Mapping, Sequence
from typing import Any

from tiling_tui.core.source import Source
from tiling_tui.interpreter import arithmetic
from tiling_tui.interpreter.cpp.preprocessor import HeaderFinder, Preprocessor
from tiling_tui.interpreter.cpp.statements import StatementLowering
from tiling_tui.interpreter.cpp.tidying import MAX_STATEMENT_TOKENS, tidied
from tiling_tui.interpreter.cpp.tokens import Token
from tiling_tui.interpreter.cpp.tree import Tree
from tiling_tui.interpreter.syntax import Binary, Choice, Constant, Name, Node, Program, Unary


def read_cpp(source: Source, settings: Mapping[str, object], find_header: HeaderFinder) -> Program:
    preprocessor = Preprocessor(settings, find_header, _holds)
    body = _lowered(tidied(preprocessor.tokens_of(source)))
    return Program("cpp", body, tuple(preprocessor.assumed_undefined.values()), frozenset(preprocessor.used_settings))


def _lowered(tokens: Sequence[Token]) -> tuple[Node, ...]:
    if not tokens:
        return ()
    tree = Tree(tokens)
    return StatementLowering(tree).statements(tree.root)


def _holds(condition: Sequence[Token]) -> bool:
    """Whether an `#if` is taken. One that makes no sense is not."""
    if not 0 < len(condition) <= MAX_STATEMENT_TOKENS:
        return False
    opening, *closing = map(condition[0].reading, "();")
    statements = _lowered([opening, *condition, *closing])
    try:
        return len(statements) == 1 and bool(_value(statements[0]))
    except arithmetic.Undefined:
        return False


def _value(node: Node) -> Any:
    match node:
        case Constant():
            return node.value
        case Name():
            return node.name == "true"
        case Unary(operator="!"):
            return not _value(node.operand)
        case Unary():
            return arithmetic.unary(node.operator, _value(node.operand))
        case Binary(operator="&&"):
            return bool(_value(node.left) and _value(node.right))
        case Binary(operator="||"):
            return bool(_value(node.left) or _value(node.right))
        case Binary():
            return arithmetic.binary(node.operator, _value(node.left), _value(node.right), "cpp")
        case Choice():
            return _value(node.if_true if _value(node.condition) else node.if_false)
    raise arithmetic.Undefined
