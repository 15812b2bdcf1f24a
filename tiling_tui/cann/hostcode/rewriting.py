"""Writes a repair back into the user's code, changing as little of each line as it can."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from tiling_tui.cann.gettiling.calls import (
    GET_TILING,
    SETTERS,
    Call,
    Parameter,
    Value,
    field_name,
    setter_name,
    value_text,
)
from tiling_tui.cann.gettiling.moves import CallEdit
from tiling_tui.cann.hostcode.judging import Judged
from tiling_tui.cann.hostcode.steps import bindings
from tiling_tui.cann.hostcode.trace import FieldWrite, TilerStep
from tiling_tui.core.source import Source
from tiling_tui.interpreter.places import Place
from tiling_tui.interpreter.syntax import Language

MAX_LINES_IN_A_STATEMENT = 12

_COMMENT = {"cpp": "//", "pyasc": "#"}
_ENDS_A_STATEMENT = {"cpp": re.compile(r"(?:[;{}:]|\*/|^\s*#.*|^)\s*$"), "pyasc": re.compile(r"(?:^|[^(\[,\\=\s])\s*$")}
_LAST_FIELD = re.compile(r"(?<=[.>])(set_)?\w+(\s*[(=]\s*)$")
_MADE_FROM = re.compile(r"[\w: ]*[({] *(\*?)(\w+) *[)}];")
_QUALIFIER = re.compile(r"[\w:.]+(?:::|\.)(?=[A-Z][A-Z0-9_]*$)")


class Rewrite(NamedTuple):
    place: Place
    text: str


class CannotRewrite(Exception):
    """The change is more than one of text, or more than one of values within a macro."""


def changed_calls(judged: Judged, edits: Iterable[CallEdit], language: Language) -> Iterator[Rewrite]:
    for edit in edits:
        step = (*judged.steps, judged.attempt.call)[edit.index]
        if not edit.inserts and judged.calls[edit.index].name == GET_TILING.name:
            raise CannotRewrite
        if edit.call is None:
            yield _removal(step.place, language)
        elif query := core_query(judged, edit):
            call = _call_on(step, edit.call, {SETTERS["set_dim"].parameters[0]: query}, language)
            yield _insertion(step.place, call, language) if edit.inserts else Rewrite(step.place, call)
        elif edit.inserts:
            yield _insertion(step.place, _call_on(step, edit.call, {}, language), language)
        else:
            yield from _replacement(step, judged.calls[edit.index], edit.call, language)


def core_query(judged: Judged, edit: CallEdit) -> str | None:
    """How to ask the platform for the cores that the edit sets, if the object was made from one in this function."""
    made, place = judged.attempt.made_at, (*judged.steps, judged.attempt.call)[edit.index].place
    if not (
        edit.call and edit.call.name == "set_dim" and made and made.file is place.file and made.start < place.start
    ):
        return None
    between, hardware = made.file.text[made.start : place.start], judged.chip.hardware
    kind = {hardware.aiv_core_num: "Aiv", hardware.aic_core_num: "Aic"}.get(int(edit.call.args[0]))
    given = _MADE_FROM.match(between)
    if not (kind and given) or between.count("}") > between.count("{"):
        return None
    return f"{given[2]}{'->' if given[1] else '.'}GetCoreNum{kind}()"


def changed_writes(
    writes: Mapping[str, FieldWrite], values: Mapping[str, Any], language: Language
) -> Iterator[Rewrite]:
    """A field that the code does not write yet gets a line of its own, modelled on the last write."""
    for field, value in values.items():
        write = writes.get(field) or max(writes.values(), key=lambda other: other.place.start)
        if (operand := _written_at(write.operand.place, write.place)) is None or not isinstance(value, int):
            raise CannotRewrite
        if field in writes:
            yield Rewrite(operand, str(value))
        else:
            yield _insertion(write.place, _write_like(write, operand, field, value, language), language)


def _written_at(operand: Place | None, statement: Place) -> Place | None:
    """In a statement that a macro makes, a value stands among the macro's arguments or else in its definition."""
    if operand is None or not statement.from_macro or statement.start < operand.start < operand.end < statement.end:
        return operand
    return operand.in_macro


def _outside_macros(place: Place) -> Place:
    if place.from_macro:
        raise CannotRewrite
    return place


def _write_like(model: FieldWrite, operand: Place, field: str, value: int, language: Language) -> str:
    file, start, end, *_ = _outside_macros(model.place)
    name = field_name(field, language)
    head, found = _LAST_FIELD.subn(lambda old: (old[1] or "") + name + old[2], file.text[start : operand.start])
    if not found:
        raise CannotRewrite
    return f"{head}{value}{file.text[operand.end : end]}"


def _replacement(step: TilerStep, old: Call, new: Call, language: Language) -> list[Rewrite]:
    parameters = SETTERS[old.name].parameters_for(len(old.args))
    places = {parameter: _written_at(operand.place, step.place) for operand, parameter in bindings(step)}
    # One macro may supply several arguments, which then have no text of their own.
    starts = [place.start for place in places.values() if place]
    own = {p: place for p, place in places.items() if p and place and starts.count(place.start) == 1}
    if old.name != new.name or len(old.args) != len(new.args):
        return [Rewrite(step.place, _call_on(step, new, {}, language))]
    changed = {p: after for p, before, after in zip(parameters, old.args, new.args, strict=True) if before != after}
    if changed.keys() <= own.keys():
        return [Rewrite(own[p], _spelt(p, value, language, own[p].text)) for p, value in changed.items()]
    kept = {parameter: place.text for parameter, place in own.items() if parameter not in changed}
    return [Rewrite(step.place, _call_on(step, new, kept, language))]


def _call_on(step: TilerStep, call: Call, kept: Mapping[Parameter, str], language: Language) -> str:
    """The call, made on the same object as the step is."""
    parameters = SETTERS[call.name].parameters_for(len(call.args))
    arguments = (kept.get(p) or _spelt(p, value, language) for p, value in zip(parameters, call.args, strict=True))
    receiver = re.split(rf"\b{step.name}\s*\(", _outside_macros(step.place).text, maxsplit=1)[0]
    return f"{receiver}{setter_name(call.name, language)}({', '.join(arguments)})"


def _spelt(parameter: Parameter, value: Value, language: Language, old: str = "") -> str:
    """An enum's member keeps the qualifier that the user wrote, or gets one that is right in any file."""
    spelling = value_text(parameter, value, language)
    if not isinstance(value, str):
        return spelling
    if qualifier := _QUALIFIER.match(old):
        return qualifier[0] + _QUALIFIER.sub("", spelling)
    return f"matmul_tiling::{spelling}" if language == "cpp" else spelling


def _removal(call: Place, language: Language) -> Rewrite:
    file = _outside_macros(call).file
    start, end = file.start_of_line(call.start), file.end_of_line(call.end)
    before, after = file.text[start : call.start], file.text[call.end : end].partition(_COMMENT[language])[0]
    if before.strip() or after.strip() not in ("", ";"):
        return Rewrite(call, "0")
    return Rewrite(Place(file, start, min(end + 1, len(file.text))), "")


def _insertion(anchor: Place, call: str, language: Language) -> Rewrite:
    """Before the statement that holds the anchor."""
    file, statement = _outside_macros(anchor).file, f"{call};" if language == "cpp" else call
    start = file.start_of_line(anchor.start)
    if (semicolon := file.text.rfind(";", start, anchor.start)) >= 0:
        return Rewrite(Place(file, semicolon + 1, semicolon + 1), f" {call};")
    for _ in range(MAX_LINES_IN_A_STATEMENT):
        above = file.start_of_line(max(start - 1, 0))
        if _ENDS_A_STATEMENT[language].search(file.text[above:start].partition(_COMMENT[language])[0][-200:]):
            break
        start = above
    line = file.text[start : file.end_of_line(start)]
    return Rewrite(Place(file, start, start), f"{line[: len(line) - len(line.lstrip())]}{statement}\n")


def changed_lines(changes: Iterable[Rewrite]) -> list[dict[str, Any]]:
    """Whole lines with their newlines, as `old` and `new`. Either is empty when lines only come or only go."""
    groups: list[list[Rewrite]] = []
    for change in sorted(changes, key=lambda c: (c.place.file.name, c.place.start, c.place.end)):
        last = groups[-1][-1].place if groups else None
        if last and last.file is change.place.file and _lines_of(change).start <= _lines_of(groups[-1][-1]).end:
            if change.place.start < last.end:
                raise CannotRewrite  # A helper that is called twice would have to read two ways.
            groups[-1].append(change)
        else:
            groups.append([change])
    return list(map(_line_change, groups))


def _lines_of(change: Rewrite) -> Place:
    file, start, end, *_ = change.place
    is_whole = start == file.start_of_line(start) and (change.text.endswith("\n") or not change.text)
    return change.place if is_whole else Place(file, file.start_of_line(start), file.end_of_line(end) + 1)


def _line_change(group: Sequence[Rewrite]) -> dict[str, Any]:
    lines = _lines_of(group[0])._replace(end=max(_lines_of(change).end for change in group))
    new = lines.text
    for change in reversed(group):
        new = new[: change.place.start - lines.start] + change.text + new[change.place.end - lines.start :]
    return {"file": lines.file.name, "line": lines.line, "old": lines.text, "new": new}


def rewritten(source: Source, lines: Sequence[Mapping[str, Any]]) -> Source:
    """The source with those of the changed lines that are its own."""
    parts = source.text.split("\n")
    text = source.text
    for change in reversed([change for change in lines if change["file"] == source.name]):
        start = sum(len(part) + 1 for part in parts[: change["line"] - 1])
        text = text[:start] + change["new"] + text[start + len(change["old"]) :]
    return Source(source.name, text)
