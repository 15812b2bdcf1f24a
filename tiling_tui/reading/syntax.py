"""Finds the one JSON object in a file or a paste, and parses it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tiling_tui.base.findings import Evidence, Finding
from tiling_tui.base.source import Source
from tiling_tui.reading.files import PROBLEM_LIMIT, too_large
from tiling_tui.reading.lenient_json import MAX_DEPTH, Parser, Path, Repeat, SyntaxFault
from tiling_tui.rulebook.engine import finding

# Comments are matched so that a brace inside one is passed over. A brace in a title, such as {v2}, opens nothing.
_LANDMARK = re.compile(
    r"""(?:(?<!:)//|\#)[^\n]*|(?<!\S)/\*.*?(?:\*/|\Z)|<!--.*?(?:-->|\Z)
    |(?P<object>[{｛](?![\w .,-]{1,80}[}｝]))
    |(?P<list>\[(?=\s*[\[{]))
    |(?P<member>^[ \t,]*["“][\w ]+["”][ \t]*[:：](?![ \t]*$))""",
    re.DOTALL | re.MULTILINE | re.VERBOSE,
)


class BatchLine(Source):
    """One problem of a batch, which starts on line `number`.

    `text` is JSON even for a CSV row, while evidence quotes what the user wrote.
    """

    number: int = 1
    written: str = ""
    refusal: Finding | None = None
    """Why the line cannot be read at all."""

    def evidence(self, line: int) -> Evidence:
        return Source(self.name, self.written).evidence(line - self.number + 1)._replace(line=line)


def batch_line(name: str, number: int, written: str, *, as_json: str = "", refusal: Finding | None = None) -> BatchLine:
    line = BatchLine(name, as_json or written)
    line.number, line.written, line.refusal = number, written, refusal
    return line


class Parsed(NamedTuple):
    document: dict[str, Any] | None
    findings: tuple[Finding, ...] = ()
    lines: Mapping[Path, int] = {}
    """The line of each member, by its path in the user's own spelling."""
    repeats: Sequence[Repeat] = ()


def parse_document(source: Source) -> Parsed:
    if isinstance(source, BatchLine) and source.refusal:
        return Parsed(None, (source.refusal,))
    if len(source.text) > PROBLEM_LIMIT:
        return Parsed(None, (too_large(source.name, PROBLEM_LIMIT),))
    if not source.text.strip():
        return Parsed(None, (finding("input-syntax", {"file": source.name}, variant="empty"),))
    parser = Parser(source.text, source.number if isinstance(source, BatchLine) else 1)
    try:
        return Parsed(_only_object(parser, source.text), (), parser.lines, parser.repeats)
    except SyntaxFault as fault:
        return Parsed(None, (_syntax_finding(fault, source),))


def _only_object(parser: Parser, content: str) -> dict[str, Any]:
    """Titles, code fences and shell prompts may stand around it, but nothing that looks like more of a problem."""
    start = _landmark(content)
    if start is None or start.lastgroup == "member":
        first_word = len(content) - len(content.lstrip())
        raise SyntaxFault("no-object", parser.line_at(start.start() if start else first_word))
    parser.position = start.start()
    document = parser.value()
    if not isinstance(document, dict):
        raise SyntaxFault("several", parser.line_at(start.start()))
    if more := _landmark(content[parser.position :]):
        reason = "closed-early" if more.lastgroup == "member" else "several"
        raise SyntaxFault(reason, parser.line_at(parser.position + more.start()))
    return document


def _landmark(content: str) -> re.Match[str] | None:
    return next((mark for mark in _LANDMARK.finditer(content) if mark.lastgroup), None)


def _syntax_finding(fault: SyntaxFault, source: Source) -> Finding:
    facts = {"file": source.name, "line": fault.line}
    evidence = [source.evidence(fault.line)]
    if fault.reason == "depth":
        return finding("input-too-large", facts | {"limit": MAX_DEPTH}, variant="depth", evidence=evidence)
    return finding("input-syntax", facts | {"found": fault.found}, variant=fault.reason, evidence=evidence)
