"""JSON as people type and paste it: comments, any quotes, Chinese punctuation, bare words and trailing commas.

No library reads all of these and also keeps each member's line and the members that are given twice.
"""

import json
import re
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from tiling_tui.core.findings import Evidence, Finding
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import Source
from tiling_tui.inputs.files import PROBLEM_LIMIT, too_large
from tiling_tui.inputs.values import ValueFault, whole_number

MAX_DEPTH = 32

FieldPath = tuple[str | int, ...]

_COMMENT = r"(?://|／／|[#＃]|--(?=\s)|(?<![^\n,])[ \t]*[;%])[^\n]*|/\*.*?\*/|<!--.*?-->"
_GAP = re.compile(rf"{_COMMENT}|\n|[^\S\n]+|[\u200b-\u200f\u2060\ufeff\x00\x1a]+", re.DOTALL)
_PLAIN_STRING = re.compile(r'"([^"\\\n]*(?:\\.[^"\\\n]*)*)"')
_NAME_END = re.compile(r"\s*[:：=]")
_VALUE_END = re.compile(r"\s*(?:[,，、;；}｝\]］】)#＃/／]|<!--|--|$)")
_BARE_KEY = re.compile(r"[\w.$-]+(?: [\w.]+)*")
_BARE_VALUE = re.compile(r"(?:(?!//|/\*|<!--|--\s|:\s)[^,，、;；{}｛｝\[\]［］【】()\"“”\n#＃／])+")
# What a shape is divided by: a number, or a name such as tp or num_heads. Any other word is a comment.
_DIVISOR = re.compile(
    r"[ \t]*//[ \t]*(\(?\d[\d \t*+/()-]*|(?i:[tdep]p|(?:num|n)_\w+|\w+_(?:size|num)|heads|cores|block_?dim)[ \t]*)"
    r"(?=[,}\]#\n]|$)"
)
_GROUPED_NUMBER = re.compile(r"\d{1,3}(?:[,，]\d{3}(?!\d))+")
# 1.000 is left as text: it may be one or a thousand, and only the field's reader can ask.
_JSON_NUMBER = re.compile(r"(?![1-9][0-9]{0,2}\.[0-9]{3}$)-?(?:0|[1-9][0-9]{0,30})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?")
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+|\\[\"\\/bfnrt']")

_WORDS = {"true": True, "false": False, "null": None, "none": None}
_DOUBLE_QUOTES, _SINGLE_QUOTES = '"“”„＂「」«»', "'‘’＇`"
_OBJECT_OPENERS, _OBJECT_CLOSERS = "{｛", "}｝"
_LIST_OPENERS, _LIST_CLOSERS = "[［【(", "]］】)"
_COMMAS, _COLONS = ",，、;；", ":：="


class SyntaxFault(Exception):
    """`reason` is a variant of the `input-syntax` message, or `depth`."""

    def __init__(self, reason: str, line: int, found: str = "") -> None:
        super().__init__(reason, line, found)
        self.reason, self.line, self.found = reason, line, found


class Repeat(NamedTuple):
    """A member that a later one of exactly the same name replaced."""

    path: FieldPath
    value: Any
    line: int


class Parser:
    def __init__(self, text: str, first_line: int = 1) -> None:
        self.lines: dict[FieldPath, int] = {}
        self.repeats: list[Repeat] = []
        self.position = 0
        self._text = text
        self._first_line = first_line
        self._line_ends = [end.start() for end in re.finditer("\n", text)]

    def line_at(self, position: int) -> int:
        return self._first_line + bisect_left(self._line_ends, position)

    def peek(self) -> str:
        """Skips spaces and comments, and returns the next character, or nothing at the end."""
        while gap := _GAP.match(self._text, self.position):
            self.position = gap.end()
        return self._text[self.position : self.position + 1]

    def value(self, path: FieldPath = (), *, in_list: bool = False) -> Any:
        opener = self._next()
        if opener in _OBJECT_OPENERS + _LIST_OPENERS:
            if len(path) >= MAX_DEPTH:
                raise self._fault("depth")
            self.position += 1
            return self._object(path) if opener in _OBJECT_OPENERS else self._list(path)
        if opener in _DOUBLE_QUOTES + _SINGLE_QUOTES:
            return self._string(_VALUE_END)
        return self._bare_value(in_list)

    def item_spans(self) -> list[tuple[int, int]]:
        """Where each item of the list at the position starts and ends."""
        spans = []
        self._take(_LIST_OPENERS)
        while not self._take(_LIST_CLOSERS):
            start = self.position
            self.value(in_list=True)
            spans.append((start, self.position))
            self._end_member(_LIST_CLOSERS)
        return spans

    def _object(self, path: FieldPath) -> dict[str, Any]:
        members: dict[str, Any] = {}
        while not self._take(_OBJECT_CLOSERS):
            line, key = self.line_at(self.position), self._key()
            if not self._take(_COLONS):
                raise SyntaxFault("colon", line, key[:40])
            place = (*path, key)
            if key in members:
                self.repeats.append(Repeat(place, members[key], self.lines[place]))
            self.lines[place] = line
            members[key] = self.value(place)
            self._end_member(_OBJECT_CLOSERS)
        return members

    def _list(self, path: FieldPath) -> list[Any]:
        items: list[Any] = []
        while not self._take(_LIST_CLOSERS):
            place = (*path, len(items))
            self.lines[place] = self.line_at(self.position)
            items.append(self.value(place, in_list=True))
            self._end_member(_LIST_CLOSERS)
        return items

    def _end_member(self, closers: str) -> None:
        end = self.position
        if self._take(_COMMAS) or self._next() in closers:
            return
        if self._next() in _OBJECT_CLOSERS + _LIST_CLOSERS:
            raise self._fault("bracket")
        raise SyntaxFault("comma", self.line_at(end), self._fault("comma").found)

    def _key(self) -> str:
        if self._next() in _DOUBLE_QUOTES + _SINGLE_QUOTES:
            return self._string(_NAME_END)
        if not (bare := _BARE_KEY.match(self._text, self.position)):
            raise self._fault("name")
        self.position = bare.end()
        return bare[0]

    def _string(self, ending: re.Pattern[str]) -> str:
        plain = _PLAIN_STRING.match(self._text, self.position)
        quoted = plain if plain and ending.match(self._text, plain.end()) else self._odd_string() or plain
        if not quoted:
            on_last_line = not self._text[self.position :].strip().count("\n")
            raise self._fault("cut-off" if on_last_line and "}" not in self._text[self.position :] else "quote")
        self.position = quoted.end()
        return _ESCAPE.sub(_unescape, quoted[1])

    def _odd_string(self) -> re.Match[str] | None:
        """Input methods and word processors pair their quotes at random, so any quote of the kind closes it."""
        quotes = _DOUBLE_QUOTES if self._text[self.position] in _DOUBLE_QUOTES else _SINGLE_QUOTES
        pattern = re.compile(rf"[{quotes}]((?:[^{quotes}\\\n]|\\.)*)[{quotes}]")
        return pattern.match(self._text, self.position)

    def _bare_value(self, in_list: bool) -> Any:
        start = self.position
        grouped = None if in_list else _GROUPED_NUMBER.match(self._text, start)
        if not (bare := _BARE_VALUE.match(self._text, grouped.end() - 1 if grouped else start)):
            raise self._fault("value")
        word = self._text[start : bare.end()].rstrip()
        self.position = start + len(word)
        if (divisor := _DIVISOR.match(self._text, self.position)) and not _restates(word, divisor[1]):
            raise SyntaxFault(
                "division", self.line_at(start), f"{self._field_before(start)} {word}{divisor[0]}".strip()
            )
        if number := _JSON_NUMBER.fullmatch(word):
            return float(word) if number[1] or number[2] else int(word)
        return _WORDS.get(word.lower(), word)

    def _field_before(self, position: int) -> str:
        name = re.search(r"[^\s,{]+\s*[:：=]\s*$", self._text[max(position - 60, 0) : position])
        return name[0].strip() if name else ""

    def _next(self) -> str:
        if not (character := self.peek()):
            raise SyntaxFault("cut-off", self.line_at(len(self._text.rstrip())))
        return character

    def _take(self, characters: str) -> bool:
        if found := self._next() in characters:
            self.position += 1
        return found

    def _fault(self, reason: str) -> SyntaxFault:
        found = self._text[self.position : self.position + 30].partition("\n")[0].strip()
        return SyntaxFault(reason, self.line_at(self.position), found)


def _restates(written: str, remark: str) -> bool:
    """As in `4096 // 64 * 64`."""
    try:
        return whole_number(written) == whole_number(remark)
    except ValueFault:
        return False


def _unescape(escape: re.Match[str]) -> str:
    """Any other backslash stands for itself, as in a Windows path."""
    return "'" if escape[0] == "\\'" else str(json.loads(f'"{escape[0]}"'))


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
    remarks: tuple[Finding, ...] = ()

    def evidence(self, line: int) -> Evidence:
        return Source(self.name, self.written).evidence(line - self.number + 1)._replace(line=line)


def batch_line(name: str, number: int, written: str, *, as_json: str = "", refusal: Finding | None = None) -> BatchLine:
    line = BatchLine(name, as_json or written)
    line.number, line.written, line.refusal = number, written, refusal
    return line


class Parsed(NamedTuple):
    document: dict[str, Any] | None
    findings: tuple[Finding, ...] = ()
    lines: Mapping[FieldPath, int] = {}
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
        remarks = source.remarks if isinstance(source, BatchLine) else ()
        return Parsed(_only_object(parser, source.text), remarks, parser.lines, parser.repeats)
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
