"""Rule files: what a rule is, and how its TOML table is checked and read.

A file is cut at its `[[rule]]` and `[[signature]]` lines and each entry is parsed only when it is needed. That
keeps the start quick, and lets the other rules of a file work when one is broken.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from tiling_tui.core import toml
from tiling_tui.core.findings import SEVERITIES, Severity
from tiling_tui.core.source import source_from

Languages = Mapping[str, str]

compiled = cache(re.compile)
"""A pattern is compiled when a line first calls for it."""


class Observation(NamedTuple):
    """What a job saw. Any one part can trigger a rule."""

    status: str | None = None
    constraint: str | None = None
    code: int | None = None
    words: tuple[int, ...] = ()
    """Error words A, B and C of a core dump."""
    indexes: tuple[int, ...] = ()
    """Ascend 950's decimal fault numbers."""
    line: str | None = None
    """A line of a log."""
    output: str | None = None
    """What an outside program printed."""


class RecordLines(NamedTuple):
    """The lines of a log that belong with a matched one."""

    above: int = 0
    below: int = 0
    until: tuple[str, ...] = ()
    """A line that matches is no longer part of it."""
    facts: tuple[str, ...] = ()
    frames: bool = False
    """Its lines hold a stack."""


class Trigger(NamedTuple):
    status: tuple[str, ...] = ()
    constraint: tuple[str, ...] = ()
    code: tuple[int, ...] = ()
    bits: tuple[tuple[int, int], ...] = ()
    """Pairs of a word's position and a mask."""
    indexes: tuple[int, ...] = ()
    pattern: tuple[str, ...] = ()
    output: tuple[str, ...] = ()
    unless: tuple[str, ...] = ()
    record: RecordLines | None = None
    requires: tuple[str, ...] = ()
    """One of these must match some line of the record."""

    def match(self, seen: Observation) -> dict[str, Any] | None:
        """The facts that a pattern's named groups captured, or None when nothing triggers."""
        for content, patterns in ((seen.line, self.pattern), (seen.output, self.output)):
            if content is not None and (found := self.search(patterns, content)):
                return facts_of(found)
        triggered = (
            seen.status in self.status
            or seen.constraint in self.constraint
            or seen.code in self.code
            or any(index in self.indexes for index in seen.indexes)
            or any(word < len(seen.words) and seen.words[word] & mask for word, mask in self.bits)
        )
        return {} if triggered else None

    def search(self, patterns: Iterable[str], content: str) -> re.Match[str] | None:
        found = first_match(patterns, content)
        return None if found is None or first_match(self.unless, content) else found


class TilingLink(NamedTuple):
    """Ties a fault in a log to the mistakes in a tiling that can give it."""

    mistakes: tuple[str, ...]
    checks: str = "general"
    """The variant of `tiling-not-at-fault` that ranks what else to check."""
    certain: bool = True


class FixRule(NamedTuple):
    """A manual step, or the name of a function that computes fixes."""

    title: Languages | None = None
    commands: tuple[str, ...] = ()
    function: str | None = None
    variants: tuple[str, ...] = ()
    """Offer it only with these variants of the message; with all when empty."""
    needs: str | None = None
    """A call or a tool. The fix is not offered for a chip that lacks it."""
    without: str | None = None
    """The fix is offered only for a chip that is known to lack this."""


class Example(NamedTuple):
    kind: str
    content: Any
    must_trigger: bool


class Rule(NamedTuple):
    name: str
    """Its cause, or `cause/name` for a signature: one more way in which a rule's cause shows, in its own words."""
    cause: str
    severity: Severity
    tiling_related: bool | None
    priority: int
    title: Languages
    message: Languages
    variants: Mapping[str, Languages]
    explanation: Languages
    trigger: Trigger
    tiling: TilingLink | None
    after_effect_of: tuple[str, ...]
    """It is not reported beside any of these causes."""
    fixes: tuple[FixRule, ...]
    source: str
    examples: tuple[Example, ...]
    file: str
    line: int


def first_match(patterns: Iterable[str], content: str) -> re.Match[str] | None:
    return next(filter(None, (compiled(pattern).search(content) for pattern in patterns)), None)


def facts_of(found: re.Match[str]) -> dict[str, Any]:
    return {name: _fact(value) for name, value in found.groupdict().items() if value is not None}


def _fact(captured: str) -> int | str:
    return int(captured) if re.fullmatch(r"-?(0|[1-9][0-9]{0,18})", captured) else captured


DEFAULT_PRIORITY = 50
ERROR_WORDS = "ABC"

_RULE_KEYS = (
    "cause", "severity", "tiling_related", "priority", "title", "message", "variant", "explanation", "when", "fix",
    "source", "must", "must_not", "tiling", "after_effect_of",
)  # fmt: skip

T = TypeVar("T")


class RuleError(ValueError):
    """`reason` is a variant of the `rule-file-broken` message; `key` is the key at fault."""

    def __init__(self, reason: str, key: str, detail: str = "") -> None:
        super().__init__(reason, key, detail)
        self.reason, self.key, self.detail = reason, key, detail


def build_rule(table: Mapping[str, Any], entry: "RuleEntry") -> Rule:
    _only(table, _RULE_KEYS)
    cause = _required(table, "cause", str)
    if not re.fullmatch(r"[a-z0-9]+(-[a-z0-9]+)*", cause):
        raise RuleError("value", "cause", "kebab-case")
    severity = table.get("severity", "error")
    if severity not in SEVERITIES:
        raise RuleError("value", "severity", " | ".join(SEVERITIES))
    message = _languages(table, "message")
    variants = _optional(table, "variant", dict, {})
    return Rule(
        name=entry.name,
        cause=cause,
        severity=severity,
        tiling_related=None
        if table.get("tiling_related", "unknown") == "unknown"
        else _required(table, "tiling_related", bool),
        priority=_optional(table, "priority", int, DEFAULT_PRIORITY),
        title=_languages(table, "title"),
        message=message,
        variants={name: _languages(variants, name) for name in variants},
        explanation=_languages(table, "explanation") if "explanation" in table else {"en": ""},
        trigger=_trigger(_optional(table, "when", dict, {}), _shared(entry.preamble, entry.file)),
        tiling=_link(_required(table, "tiling", dict)) if "tiling" in table else None,
        after_effect_of=_list(table, "after_effect_of", str),
        fixes=tuple(_fix(fix) for fix in _list(table, "fix", dict)),
        source=_optional(table, "source", str, ""),
        examples=_examples(table, "must") + _examples(table, "must_not"),
        file=entry.file,
        line=entry.line,
    )


class _Shared(NamedTuple):
    """What a file says before its first entry, for all of them."""

    unless: tuple[str, ...]
    records: Mapping[str, RecordLines]


def _trigger(when: Mapping[str, Any], shared: _Shared) -> Trigger:
    _only(when, Trigger._fields)
    if "record" in when and _required(when, "record", str) not in shared.records:
        raise RuleError("value", "record", " | ".join(shared.records) or "[record.NAME]")
    return Trigger(
        status=_list(when, "status", str),
        constraint=_list(when, "constraint", str),
        code=_list(when, "code", int),
        bits=tuple(_bits(spelling) for spelling in _list(when, "bits", str)),
        indexes=_list(when, "indexes", int),
        pattern=_list(when, "pattern", str),
        output=_list(when, "output", str),
        unless=_list(when, "unless", str) + shared.unless,
        record=shared.records.get(when.get("record", "")),
        requires=_list(when, "requires", str),
    )


def _bits(spelling: str) -> tuple[int, int]:
    if not (parts := re.fullmatch(rf"([{ERROR_WORDS}]):(0x[0-9a-fA-F]+)", spelling)):
        raise RuleError("value", "bits", '"B:0x800"')
    return ERROR_WORDS.index(parts[1]), int(parts[2], 16)


def _check_patterns(trigger: Trigger) -> None:
    keys = ("pattern", "output", "unless", "requires", "until", "facts")
    lists = trigger._asdict() | (trigger.record or RecordLines())._asdict()
    for key in keys:
        try:
            for pattern in lists[key]:
                compiled(pattern)
        except (re.error, OverflowError, RecursionError) as error:
            raise RuleError("pattern", key, str(error)) from None


def _record(table: Mapping[str, Any]) -> RecordLines:
    _only(table, RecordLines._fields)
    above, below = (max(_optional(table, key, int, 0), 0) for key in ("above", "below"))
    until, facts = _list(table, "until", str), _list(table, "facts", str)
    return RecordLines(above, below, until, facts, _optional(table, "frames", bool, False))


def _link(table: Mapping[str, Any]) -> TilingLink:
    _only(table, TilingLink._fields)
    checks, certain = _optional(table, "checks", str, "general"), _optional(table, "certain", bool, True)
    return TilingLink(_list(table, "mistakes", str), checks, certain)


def _fix(table: Mapping[str, Any]) -> FixRule:
    _only(table, FixRule._fields)
    variants = _list(table, "variants", str)
    needs, without = (_optional(table, key, str, "") or None for key in ("needs", "without"))
    if "function" in table:
        return FixRule(None, (), _required(table, "function", str), variants, needs, without)
    return FixRule(_languages(table, "title"), _list(table, "commands", str), None, variants, needs, without)


def _examples(table: Mapping[str, Any], key: str) -> tuple[Example, ...]:
    examples = _list(table, key, dict)
    if any(len(example) != 1 for example in examples):
        raise RuleError("value", key, '[{ log = "..." }]')
    return tuple(Example(kind, content, key == "must") for example in examples for kind, content in example.items())


def _languages(table: Mapping[str, Any], key: str) -> Languages:
    """English is needed and stands in for a missing translation. Plain text counts as English."""
    if key not in table:
        raise RuleError("missing", key)
    texts = {"en": table[key]} if isinstance(table[key], str) else table[key]
    if not (isinstance(texts, dict) and "en" in texts and all(isinstance(text, str) for text in texts.values())):
        raise RuleError("value", key, '{ en = "...", zh = "..." }')
    return {language: text.strip() for language, text in texts.items()}


def _only(table: Mapping[str, Any], keys: Collection[str]) -> None:
    for key in table:
        if key not in keys:
            raise RuleError("unknown", key, ", ".join(keys))


def _required(table: Mapping[str, Any], key: str, kind: type[T]) -> T:
    if key not in table:
        raise RuleError("missing", key)
    value = table[key]
    if type(value) is not kind:
        raise RuleError("value", key, kind.__name__)
    return value


def _optional(table: Mapping[str, Any], key: str, kind: type[T], default: T) -> T:
    return _required(table, key, kind) if key in table else default


def _list(table: Mapping[str, Any], key: str, kind: type[T]) -> tuple[T, ...]:
    """A single value counts as a list of one."""
    values = table.get(key, [])
    return tuple(_required({key: value}, key, kind) for value in (values if isinstance(values, list) else [values]))


FORMAT = 1

_HEADER = re.compile(r"\n[ \t]*\[\[[ \t]*(rule|signature)[ \t]*\]\]")
_CAUSE, _NAME = (re.compile(rf"""\n[ \t]*{key}[ \t]*=[ \t]*["']([^"'\n]*)""") for key in ("cause", "name"))
_WHEN = re.compile(r"\nwhen\.\w+ = (?:\[\n(?:.*\n)*?\]|.*)")
_INHERITED = ("title", "explanation", "tiling_related", "tiling", "source")


class BrokenRule(Exception):
    def __init__(self, file: str, line: int, reason: str, key: str = "", detail: str = "") -> None:
        super().__init__(file, line, reason, key, detail)
        self.file, self.line, self.reason, self.key, self.detail = file, line, reason, key, detail


class RuleEntry(NamedTuple):
    """One rule, still unparsed."""

    name: str
    text: str
    file: str
    line: int
    preamble: str

    @property
    def cause(self) -> str:
        return self.name.partition("/")[0]

    def parse(self, base: "RuleEntry | None" = None, *, check_patterns: bool = False) -> Rule:
        """`base` is the rule of a signature's cause."""
        try:
            table = self._table()
            if self.name != self.cause:
                _required(table, "name", str)
                if base is None:
                    raise RuleError("value", "cause", "tiling-tui explain")
                inherited = {key: value for key, value in base._table().items() if key in _INHERITED}
                table = inherited | {key: value for key, value in table.items() if key != "name"}
            rule = build_rule(table, self)
            if check_patterns:
                _check_patterns(rule.trigger)
        except RuleError as error:
            raise self.broken(error.reason, error.key, error.detail) from None
        return rule

    def trigger(self) -> Trigger:
        """From the `when.` lines alone, as built-in rules write it. A scan needs little else of most rules."""
        return _trigger(
            toml.loads("".join(_WHEN.findall(self.text))).get("when", {}), _shared(self.preamble, self.file)
        )

    def _table(self) -> dict[str, Any]:
        kind = "rule" if self.name == self.cause else "signature"
        document = _parse_toml(self.text, self.file, self.line)
        _only(document, [kind])
        return dict(document[kind][0])

    def broken(self, reason: str, key: str, detail: str) -> BrokenRule:
        place = re.search(rf"(?m)^[^#\n\"']*?\b{re.escape(key)}\b[\w. \t]*[=\]]", self.text)
        line = self.line + (self.text.count("\n", 0, place.start()) if place else 0)
        return BrokenRule(self.file, line, reason, key, detail)


def built_in_folder() -> Path:
    """Inside the package when installed from a wheel, and the checkout's own otherwise."""
    package = Path(__file__).resolve().parent.parent
    return package / "_rules" if (package / "_rules").is_dir() else package.parent / "rules"


def rule_files(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*.[tT][oO][mM][lL]") if not path.name.startswith("."))


def entries_of(path: Path, *, is_built_in: bool = False) -> Iterator[RuleEntry]:
    try:
        content = "\n" + (path.read_text("utf-8") if is_built_in else source_from(str(path), path.read_bytes()).text)
    except OSError as error:
        raise BrokenRule(str(path), 1, "unreadable", detail=error.strerror or "") from None
    headers = list(_HEADER.finditer(content))
    starts = [header.start() for header in headers]
    preamble = content[1 : starts[0] if starts else None]
    if not is_built_in:
        _shared(preamble, str(path))
    line, counted_to = 1, 0
    for header, start, end in zip(headers, starts, [*starts[1:], len(content)], strict=False):
        line, counted_to = line + content.count("\n", counted_to, start), start
        keys = (_CAUSE,) if header[1] == "rule" else (_CAUSE, _NAME)
        name = "/".join(found[1] if (found := key.search(content, start, end)) else "" for key in keys)
        yield RuleEntry(name, content[start + 1 : end], str(path), line, preamble)


@cache
def _shared(preamble: str, file: str) -> _Shared:
    table = _parse_toml(preamble, file, 1)
    if table.get("format") != FORMAT:
        raise BrokenRule(file, 1, "format", "format", str(FORMAT))
    try:
        _only(table, ("format", "unless", "record"))
        records = _optional(table, "record", dict, {})
        return _Shared(_list(table, "unless", str), {name: _record(_required(records, name, dict)) for name in records})
    except RuleError as error:
        raise RuleEntry("", preamble, file, 1, "").broken(error.reason, error.key, error.detail) from None


def _parse_toml(text: str, file: str, first_line: int) -> dict[str, Any]:
    try:
        return toml.loads(text)
    except (ValueError, RecursionError) as error:
        detail, _, place = str(error).partition(" (at ")
        line = re.match(r"line (\d+)", place)
        offset = int(line[1]) - 1 if line else text.rstrip().count("\n")
        raise BrokenRule(file, first_line + offset, "syntax", detail=detail) from None
