"""Every cause, error code, field and chip, in full."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from tiling_tui.chips.table import HARDWARE_FIELDS, Chip, all_chips, default_chip, named_chip
from tiling_tui.core.rulebook import rule_book
from tiling_tui.core.rulebook_files import FixRule, Languages, Rule
from tiling_tui.core.spelling import close_names, plain_name, tidy
from tiling_tui.core.text import Template, Text, Wordable, text
from tiling_tui.inputs.values import shown
from tiling_tui.logs.codes import Code, RecordCode, all_codes, all_record_codes, describe, describe_record
from tiling_tui.operators.fields import REPORT_FIELDS, Field
from tiling_tui.operators.registry import TYPES, all_fields, all_result_fields, problem_class, types_with

KINDS = ("cause", "code", "field", "chip")


class TopicStep(NamedTuple):
    title: Wordable
    commands: tuple[str, ...] = ()


_DIAGNOSE = (TopicStep(text("explain.diagnose_the_log"), ("tiling-tui diagnose LOG",)),)


class Topic(NamedTuple):
    kind: str
    name: str
    title: Wordable | str
    paragraphs: Sequence[Wordable] = ()
    facts: Sequence[tuple[Text | str, object]] = ()
    """Labels and their values."""
    steps: Sequence[TopicStep] = ()
    related: Sequence[str] = ()
    """The names of other topics."""


def all_topics() -> list[Topic]:
    return [
        *(cause_topic(rule) for rule in sorted(rule_book().all(), key=lambda rule: rule.cause)),
        *map(_code_topic, all_codes()),
        *map(_record_topic, all_record_codes()),
        *map(_field_topic, _field_names()),
        *map(_chip_topic, all_chips()),
    ]


def find_topic(written: str) -> Topic | None:
    """In any letter case, with - or _. A field may come with its path, as findings give it: `fixed.base_m`."""
    name = tidy(written)
    if re.fullmatch(r"[0-9]{1,12}|0[xX][0-9a-fA-F]{1,8}", name):
        code = describe(int(name, 16 if "x" in name.lower() else 10))
        if code.known or len(name) >= 6:
            return _code_topic(code)
    if record := describe_record(name.strip("():")):
        return _record_topic(record)
    if cause := _same_name(name, rule_book().causes()):
        return cause_topic(rule_book()[cause])
    for part in reversed(re.findall(r"[A-Za-z]\w*", name) if re.fullmatch(r"[\w.\[\]]+", name) else [name]):
        if field := _same_name(part, _field_names()):
            return _field_topic(field)
    return _chip_topic(chip) if (chip := named_chip(name)) else None


def search(topics: Sequence[Topic], query: str, words_of: Callable[[Topic], str]) -> list[Topic]:
    """Those that hold every word of the query, matches in the name first. `words_of` gives a topic's text."""
    wanted, words = plain_name(query), tidy(query).lower().split()
    by_name = sorted((t for t in topics if wanted in plain_name(t.name)), key=partial(_name_rank, wanted))
    named = {topic.name for topic in by_name}
    by_text = [t for t in topics if t.name not in named and all(word in words_of(t) for word in words)]
    if found := by_name + by_text:
        return found
    by_topic_name = {topic.name: topic for topic in topics}
    return [by_topic_name[name] for name in close_names(query, by_topic_name)]


def cause_topic(rule: Rule) -> Topic:
    related = {True: "yes", False: "no", None: "maybe"}[rule.tiling_related]
    facts: list[tuple[Text | str, object]] = [
        (text("explain.label.message"), _with_blanks(rule.message)),
        (text("explain.label.severity"), text(f"common.severity.{rule.severity}")),
        (text("explain.label.tiling_related"), text(f"explain.related.{related}")),
    ]
    if rule.source:
        facts.append((text("explain.label.source"), rule.source))
    fixes = [fix for each in (rule, *rule_book().signatures(rule.cause)) for fix in each.fixes]
    steps = list({repr(step): step for step in map(_step, fixes)}.values())
    paragraphs = [Template(rule.explanation, {})] if rule.explanation["en"] else []
    codes = [str(code) for code in rule.trigger.code]
    return Topic("cause", rule.cause, Template(rule.title, {}), paragraphs, facts, steps, codes)


def _name_rank(wanted: str, topic: Topic) -> int:
    """The whole name, then its start, then the start of one of its words: `ub` is in `double` too."""
    name, words = plain_name(topic.name), re.split("[-_]", topic.name.lower())
    return [name == wanted, name.startswith(wanted), any(word.startswith(wanted) for word in words), True].index(True)


def _same_name(written: str, names: Sequence[str]) -> str | None:
    plain = plain_name(written)
    return next((name for name in names if plain_name(name) == plain), None)


def _step(fix: FixRule) -> TopicStep:
    if fix.title is None:
        return TopicStep(text("explain.computed_fix"))
    commands = (re.sub(r"(?<!\$)\{(\w+)\}", lambda name: name[1].upper(), command) for command in fix.commands)
    return TopicStep(_with_blanks(fix.title), tuple(commands))


def _with_blanks(languages: Languages) -> Template:
    """With no finding at hand, each figure shows as its name."""
    return Template(languages, {name: f"<{name}>" for name in re.findall(r"\{(\w+)", " ".join(languages.values()))})


def _code_topic(code: Code) -> Topic:
    labels = {"symbol": code.symbol, "ret_code": code.ret_code and hex(code.ret_code)}
    facts = [(text(f"explain.label.{label}"), value) for label, value in labels.items() if value]
    causes = [rule_book()[cause] for cause in code.causes]
    paragraphs: list[Wordable] = [Template(rule.explanation, {}) for rule in causes[:1]]
    related = [*([str(code.same_as)] if code.same_as else []), *(rule.cause for rule in causes)]
    return Topic("code", str(code.code), code.meaning, paragraphs, facts, _DIAGNOSE, related)


def _record_topic(record: RecordCode) -> Topic:
    return Topic("code", record.name, record.meaning, steps=_DIAGNOSE, related=record.causes)


def _field_names() -> tuple[str, ...]:
    return (*all_fields(), *all_result_fields(), *REPORT_FIELDS)


def _field_topic(name: str) -> Topic:
    paragraphs = [text(f"fields.{name}.detail")]
    if name in all_fields():
        return Topic("field", name, text(f"fields.{name}.help"), paragraphs, list(_input_facts(all_fields()[name])))
    if name in REPORT_FIELDS:
        return Topic("field", name, text(f"fields.{name}.help"), paragraphs)
    types = [kind for kind in TYPES if name in problem_class(kind).result_fields]
    facts = [(text("explain.label.speed"), text(f"fields.{name}.speed")), (text("explain.label.result_of"), types)]
    return Topic("field", name, paragraphs[0], (), facts, related=("fixed", "require"))


def _input_facts(field: Field) -> Iterator[tuple[Text, object]]:
    yield text("explain.label.types"), types_with(field.name)
    yield text("explain.label.default"), _default_of(field)
    if field.kind in ("count", "bytes", "milliseconds"):
        yield text("explain.label.range"), text("explain.range", low=field.minimum, high=field.maximum)
    if choices := field.choices or ([chip.soc for chip in all_chips()] if field.kind == "soc" else ()):
        yield text("explain.label.choices"), choices
    yield text("explain.label.original"), text(f"explain.related.{'yes' if field.original else 'no'}")


def _default_of(field: Field) -> Text | str:
    if field.group == "hardware":
        chip = default_chip()
        return text("explain.chip_default", value=getattr(chip.hardware, field.name), chip=chip.soc)
    if field.required:
        return text("explain.required")
    return text("explain.no_default") if field.default is None else shown(field.default)


def _chip_topic(chip: Chip) -> Topic:
    figures: Mapping[str, int] = chip.hardware._asdict()
    facts = [(name, figures[name]) for name in HARDWARE_FIELDS if name in chip.published_fields]
    title = text("explain.chip", line=chip.product_line or chip.family, clock=chip.clock_mhz)
    paragraphs = [] if chip.traits.rules_verified else [text("explain.chip_unverified")]
    return Topic("chip", chip.soc, title, paragraphs, facts, related=("soc",))
