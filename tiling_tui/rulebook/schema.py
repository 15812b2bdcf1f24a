"""Checks one `[[rule]]` table and builds the Rule."""

import re
from collections.abc import Collection, Mapping
from typing import Any, TypeVar

from tiling_tui.base.findings import SEVERITIES
from tiling_tui.rulebook.rule import Example, FixRule, Languages, Rule, Trigger

DEFAULT_PRIORITY = 50
ERROR_WORDS = "ABC"

_RULE_KEYS = (
    "cause", "severity", "tiling_related", "priority", "title", "message", "variant", "explanation", "when", "fix",
    "source", "must", "must_not",
)  # fmt: skip

T = TypeVar("T")


class RuleError(ValueError):
    """`reason` is a variant of the `rule-file-broken` message; `key` is the key at fault."""

    def __init__(self, reason: str, key: str, detail: str = "") -> None:
        super().__init__(reason, key, detail)
        self.reason, self.key, self.detail = reason, key, detail


def build_rule(table: Mapping[str, Any], file: str, line: int) -> Rule:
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
        cause=cause,
        severity=severity,
        tiling_related=_required(table, "tiling_related", bool) if "tiling_related" in table else None,
        priority=_optional(table, "priority", int, DEFAULT_PRIORITY),
        title=_languages(table, "title"),
        message=message,
        variants={name: _languages(variants, name) for name in variants},
        explanation=_languages(table, "explanation") if "explanation" in table else {"en": ""},
        trigger=_trigger(_optional(table, "when", dict, {})),
        fixes=tuple(_fix(fix) for fix in _list(table, "fix", dict)),
        source=_optional(table, "source", str, ""),
        examples=_examples(table, "must") + _examples(table, "must_not"),
        file=file,
        line=line,
    )


def _trigger(when: Mapping[str, Any]) -> Trigger:
    _only(when, Trigger._fields)
    return Trigger(
        status=_list(when, "status", str),
        constraint=_list(when, "constraint", str),
        code=_list(when, "code", int),
        bits=tuple(_bits(spelling) for spelling in _list(when, "bits", str)),
        indexes=_list(when, "indexes", int),
        pattern=_patterns(when, "pattern"),
        output=_patterns(when, "output"),
        unless=_patterns(when, "unless"),
    )


def _bits(spelling: str) -> tuple[int, int]:
    if not (parts := re.fullmatch(rf"([{ERROR_WORDS}]):(0x[0-9a-fA-F]+)", spelling)):
        raise RuleError("value", "bits", '"B:0x800"')
    return ERROR_WORDS.index(parts[1]), int(parts[2], 16)


def _patterns(when: Mapping[str, Any], key: str) -> tuple[re.Pattern[str], ...]:
    try:
        return tuple(re.compile(pattern) for pattern in _list(when, key, str))
    except (re.error, OverflowError, RecursionError) as error:
        raise RuleError("pattern", key, str(error)) from None


def _fix(table: Mapping[str, Any]) -> FixRule:
    _only(table, FixRule._fields)
    variants = _list(table, "variants", str)
    if "function" in table:
        return FixRule(function=_required(table, "function", str), variants=variants)
    return FixRule(title=_languages(table, "title"), commands=_list(table, "commands", str), variants=variants)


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
