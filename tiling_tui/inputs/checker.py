"""Turns a document as the user wrote it into its canonical form, noting every fault on the way."""

import re
from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from typing import Any

from tiling_tui.core.source import Source
from tiling_tui.core.spelling import closest, plain_name, tidy
from tiling_tui.inputs.faults import InputFault, WrittenField, as_guess, offer_removal, offer_value
from tiling_tui.inputs.lenient_json import FieldPath, Repeat, parse_document
from tiling_tui.inputs.names import Matcher, NameScope
from tiling_tui.inputs.scalars import Refused, read_choice, read_scalar
from tiling_tui.inputs.sizes import read_sizes
from tiling_tui.inputs.values import BYTE_UNITS, ValueFault, is_absent, reads_two_ways, shown, whole_number
from tiling_tui.operators.fields import (
    MAX_BUFFER_BYTES,
    MAX_BUFFER_COUNT,
    MAX_TOTAL_LENGTH,
    REPORT_FIELDS,
    Field,
)
from tiling_tui.operators.problems import SCHEDULES
from tiling_tui.operators.registry import TYPES, all_fields, all_result_fields, fields_of, problem_class, types_with
from tiling_tui.terms.expressions import Expression, ExpressionError, parse_amount, parse_condition

PROBLEM_MEMBERS = ("M", "N", "Ka", "Kb", "is_bias", "mx_type_para", "total_length", "rows", "cols")

_CUBE_MEMBERS = """
    k translength sharemode sharel1size sharel0csize shareubsize usedl1size usedl0csize usedubsize batchm batchn
    singlebatchm singlebatchn batchnum depthal1cacheub depthbl1cacheub reserved
    l1ratio l0cratio l0aratio l0bratio
"""
_LAYOUT_MEMBERS = [f"{matrix}layoutinfo{axis}" for matrix in "abc" for axis in ("b", "s", "s1", "s2", "n", "g", "d")]
_RESULT_MEMBERS = map(plain_name, (*REPORT_FIELDS, "id", "soc", "tail_free"))

OTHER_MEMBERS = frozenset([*_CUBE_MEMBERS.split(), *_LAYOUT_MEMBERS, *_RESULT_MEMBERS])
"""As plain names."""


def disagreements(
    stated: Mapping[str, int], canonical: Mapping[str, Any], places: Mapping[FieldPath, FieldPath]
) -> Iterator[InputFault]:
    """Where a tiling says that it was made for another problem."""
    for member, value in stated.items():
        field = {"Ka": "K", "Kb": "K", "is_bias": "has_bias"}.get(member, member)
        if field in canonical and canonical[field] != value:
            facts = {"field": f"tiling.{member}", "value": value, "other": field, "other_value": canonical[field]}
            yield InputFault("tiling-disagrees", facts, places=[places["tiling", member], places[field,]])


ParseExpression = Callable[[str, Collection[str]], Expression]

_MAX_CORRECTIONS = 8


def read_expression(
    document: Mapping[str, Any], member: WrittenField, parse: ParseExpression, names: Collection[str]
) -> Expression:
    """Raises Refused."""
    written = member.raw if isinstance(member.raw, str) else shown(member.raw)
    try:
        return parse(written.strip(), names)
    except ExpressionError as error:
        facts: dict[str, Any] = {"field": member.label, "value": shown(member.raw), "part": error.part[:60]}
        if error.reason == "unknown-name":
            facts["known"] = list(names)
        corrected = _corrected(written, parse, names)
        fixes = [offer_value(document, member, corrected)] if corrected else []
        if isinstance(member.place[-1], int):
            fixes.append(offer_removal(document, member))
        fault = InputFault("expression-invalid", facts, error.reason, [member.place], fixes, is_clear=bool(corrected))
        raise Refused(fault) from None


def _corrected(written: str, parse: ParseExpression, names: Collection[str]) -> str | None:
    for _ in range(_MAX_CORRECTIONS):
        try:
            return parse(written, names).text
        except ExpressionError as error:
            if (corrected := _one_correction(written, error, names)) == written:
                break
            written = corrected
    return None


def _one_correction(written: str, error: ExpressionError, names: Collection[str]) -> str:
    if error.reason == "true-division":
        return re.sub(r"(?<!/)/(?!/)", "//", written)
    if error.reason == "unknown-name" and (meant := closest(error.part, names)):
        return re.sub(rf"\b{re.escape(error.part)}\b", meant, written)
    if error.reason == "unsupported" and (plain := _plain_literals(written)) != written:
        return plain
    if error.reason == "syntax":
        written = _plain_literals(written).replace("且", " and ").replace("或", " or ")
        comparisons = re.sub(r"(?<![<>=!])=(?![=<>])", "==", written).replace("=>", ">=").replace("=<", "<=")
        return re.sub(r"\b(AND|OR|NOT)\b", lambda word: word[0].lower(), re.sub(r"!(?!=)", "not ", comparisons))
    return written


def _plain_literals(written: str) -> str:
    """`16,384`, `64KB` and `'static'` as the integers that they stand for."""
    for number, schedule in enumerate(SCHEDULES):
        written = re.sub(f"['\"]{schedule}['\"]", str(number), written)
    written = re.sub(r"\b\d{1,3}(?:,\d{3})+\b", lambda grouped: grouped[0].replace(",", ""), written)
    return re.sub(r"(?i)\b(\d{1,9}) ?Ki?B?\b", lambda size: str(int(size[1]) * 1024), written)


MAX_LIST_LENGTH = 256

# Whether such a value is legal is for the tiling rules to say, with their arithmetic.
_RESULT_VALUE = Field("", "count", "kernel", minimum=-MAX_TOTAL_LENGTH, maximum=MAX_TOTAL_LENGTH)
_BUFFER_BYTES = Field("bytes", "bytes", "kernel", required=True, minimum=0, maximum=MAX_BUFFER_BYTES)
_BUFFER_COUNT = Field("count", "count", "kernel", minimum=0, maximum=MAX_BUFFER_COUNT)


class Checker:
    def __init__(self, document: Mapping[str, Any], repeats: Sequence[Repeat] = ()) -> None:
        self.document = document
        self.faults: list[InputFault] = []
        self.places: dict[FieldPath, FieldPath] = {}
        """Where each canonical path stands in the user's spelling."""
        self.tiling_problem: dict[str, int] = {}
        """What a whole TCubeTiling says about the problem that it was made for."""
        self.type = stated_type(document) or evident_type(document)
        self._matcher = Matcher(document, self.type, repeats, self.faults)
        self.fields = fields_of(self.type) if self.type else tuple(all_fields().values())
        self._results = problem_class(self.type).result_fields if self.type else all_result_fields()
        self._shape = tuple(field.name for field in self.fields if field.group == "shape")
        self.canonical = self._read_fields()

    def member(self, name: str) -> WrittenField:
        """A top-level field, given or not, or an item that was read: `ops[1]`."""
        if item := re.fullmatch(r"(\w+)\[(\d+)\]", name):
            return WrittenField(name, self.places[item[1], int(item[2])], self.canonical[item[1]][int(item[2])])
        place = self.places.get((name,), (name,))
        return WrittenField(name, place, self.document.get(str(place[0])))

    def is_settled(self, name: str) -> bool:
        """Whether the field's value is known: it was read, or it was left to its default."""
        if any(str(fault.facts.get("field")).startswith(f"{name}[") for fault in self.faults):
            return False
        return name not in self._matcher.misspelt and (name in self.canonical or is_absent(self.member(name).raw))

    def _read_fields(self) -> dict[str, Any]:
        members = self._members(self.document, NameScope(tuple(field.name for field in self.fields)), ())
        canonical, missing = {}, []
        for field in self.fields:
            member = members.get(field.name)
            if member and field.kind == "id" and member.raw is not None:
                canonical["id"] = member.raw
            elif member and not is_absent(member.raw):
                canonical[field.name] = self._attempt(self._value, member, field)
            elif field.required and field.name not in self._matcher.misspelt and (self.type or field.name == "type"):
                missing.append((len(self.faults), field))
        for place, field in reversed(missing):
            # The Add sample's tiling struct holds the length itself.
            if 1 <= (stated := self.tiling_problem.get(field.name, 0)) <= field.maximum and len(self._shape) == 1:
                canonical[field.name] = stated
            else:
                self.faults.insert(place, self._missing(field.name))
        return _without_none(canonical)

    def _missing(self, name: str) -> InputFault:
        member = self.member(name)
        if name != "type":
            facts = {
                "field": name,
                "type": self.type,
                "needed": tuple(f.name for f in self.fields if f.group == "shape" and f.required),
            }
            return InputFault("field-missing", facts, "shape", [member.place])
        fixes = [offer_value(self.document, member, self.type)] if self.type else []
        return InputFault("field-missing", {"field": name, "choices": tuple(TYPES)}, "type", [member.place], fixes)

    def _members(self, content: Mapping[str, Any], scope: NameScope, path: FieldPath) -> dict[str, WrittenField]:
        members = self._matcher.members(content, scope)
        self.places.update({(*path, name): member.place for name, member in members.items()})
        return members

    def _attempt(self, read: Callable[..., Any], *arguments: Any) -> Any:
        """None for a value that is refused, so that the others are still checked."""
        try:
            return read(*arguments)
        except Refused as refused:
            self.faults.append(refused.fault)
            return None

    def _value(self, member: WrittenField, field: Field) -> Any:
        match field.kind:
            case "pins" | "tiling":
                return self._result_values(member, field.name)
            case "dtypes":
                return self._list(member, lambda item: self._value(item, field._replace(kind="dtype")), r"[,;|\s]+")
            case "ops":
                return self._list(member, lambda item: self._operation(item, field), r"[,;|\s]+")
            case "conditions":
                return self._list(member, self._condition, r"[;\n]")
            case "buffers":
                return self._list(member, self._buffer, None)
        if field.name == "type" and self.type and not stated_type(self.document):
            return self._unknown_type(member, field)
        if field.group != "shape":
            return read_scalar(self.document, member, field)
        value = read_sizes(self.document, member, field)
        if reads_two_ways(member.raw) and isinstance(value, int):
            facts = {"field": member.label, "value": shown(member.raw), "number": value}
            self.faults.append(InputFault("unit-assumed", facts, places=[member.place]))
        return value

    def _unknown_type(self, member: WrittenField, field: Field) -> str:
        """The shape fields tell which one is meant."""
        try:
            return read_choice(self.document, member, field.choices)
        except Refused as refused:
            guess = as_guess(offer_value(self.document, member, self.type))
            raise Refused(refused.fault._replace(fixes=[guess])) from None

    def _list(self, member: WrittenField, read: Callable[[WrittenField], Any], separator: str | None) -> list[Any]:
        """One value counts as a list of one, and a spreadsheet's cell may hold several."""
        raw = member.raw
        if isinstance(raw, str) and separator:
            raw = [part for part in re.split(separator, tidy(raw)) if part.strip()]
            # A patch to one part must hold the others too, so from here on the document has the list.
            self.document = {**self.document, str(member.place[0]): raw}
        items = raw if isinstance(raw, list | tuple) else [raw]
        if len(items) > MAX_LIST_LENGTH:
            facts = {"field": member.label, "count": len(items), "limit": MAX_LIST_LENGTH}
            raise Refused(InputFault("input-too-large", facts, "list", [member.place]))
        found: list[Any] = []
        for index, item in enumerate(items):
            if not is_absent(item):
                place = self.places[member.label, len(found)] = (*member.place, index)
                found.append(self._attempt(read, WrittenField(f"{member.label}[{index}]", place, item)))
        return [value for value in found if value is not None]

    def _operation(self, member: WrittenField, field: Field) -> str:
        """PTO's names may come without their T."""
        name = plain_name(member.raw) if isinstance(member.raw, str) else ""
        known = {plain_name(op).removeprefix("t"): op for op in field.choices if op.isupper()}
        known |= {plain_name(op): field.aliases.get(op, op) for op in (*field.choices, *field.aliases)}
        return known.get(name) or read_choice(self.document, member, field.choices)

    def _condition(self, member: WrittenField) -> str:
        return read_expression(self.document, member, parse_condition, self._results + self._shape).text

    def _buffer(self, member: WrittenField) -> dict[str, Any] | None:
        scope = NameScope(("name", "bytes", "count"), member.place, member.label)
        parts = self._matcher.members(self._object(member, "buffer"), scope)
        parts = {name: part for name, part in parts.items() if not is_absent(part.raw)}
        size = self._attempt(self._buffer_bytes, parts["bytes"]) if "bytes" in parts else None
        count = self._attempt(self._value, parts["count"], _BUFFER_COUNT) if "count" in parts else 1
        if "bytes" not in parts and scope.label_of("bytes") not in self._matcher.misspelt:
            self.faults.append(InputFault("field-missing", {"field": scope.label_of("bytes")}, places=[member.place]))
        name = parts["name"].raw if "name" in parts else f"buffer{member.place[-1]}"
        if size is None or count is None:
            return None
        return {"name": name if isinstance(name, str) else shown(name), "bytes": size, "count": count}

    def _buffer_bytes(self, member: WrittenField) -> int | str:
        try:
            whole_number(member.raw, BYTE_UNITS)
        except ValueFault:
            if isinstance(member.raw, str):
                return read_expression(self.document, member, parse_amount, self._results + self._shape).text
        return int(self._value(member, _BUFFER_BYTES))

    def _result_values(self, member: WrittenField, name: str) -> dict[str, Any]:
        scope = NameScope(self._results, member.place, name)
        if name == "tiling":
            scope = scope._replace(names=self._results + PROBLEM_MEMBERS, ignored=OTHER_MEMBERS)
        parts = self._members(self._object(member, "object"), scope, (name,))
        given = {key: part for key, part in parts.items() if not is_absent(part.raw)}
        found = _without_none({key: self._attempt(self._result_value, part, key) for key, part in given.items()})
        self.tiling_problem |= {key: found.pop(key) for key in PROBLEM_MEMBERS if key in found}
        return found

    def _result_value(self, member: WrittenField, name: str) -> Any:
        if name == "schedule":
            is_index = type(member.raw) is int and 0 <= member.raw < len(SCHEDULES)
            return SCHEDULES[member.raw] if is_index else read_choice(self.document, member, SCHEDULES)
        is_flag = name in ("exact", "is_bias")
        return self._value(member, _RESULT_VALUE._replace(kind="flag") if is_flag else _RESULT_VALUE)

    def _object(self, member: WrittenField, variant: str) -> Mapping[str, Any]:
        if isinstance(member.raw, Mapping):
            return member.raw
        fixes = [offer_removal(self.document, member)]
        if isinstance(member.raw, str) and (
            meant := parse_document(Source("", f"{{{member.raw.strip('{} ')}}}")).document
        ):
            fixes.insert(0, offer_value(self.document, member, meant))
        facts = {"field": member.label, "value": shown(member.raw)}
        raise Refused(InputFault("value-invalid", facts, variant, [member.place], fixes, is_clear=len(fixes) > 1))


def stated_type(document: Mapping[str, Any]) -> str | None:
    for key, raw in document.items():
        if plain_name(str(key)) == "type" and not str(key).startswith("_"):
            try:
                return read_choice(document, WrittenField("type", (key,), raw), tuple(TYPES))
            except Refused as refused:
                return refused.fault.facts.get("suggestion")
    return None


def evident_type(document: Mapping[str, Any]) -> str | None:
    """The only type that has the shape fields given."""
    names = {plain_name(str(key)) for key, raw in document.items() if not is_absent(raw)}
    types = [name for name in TYPES if names & set(map(plain_name, problem_class(name).shape_fields))]
    if len(types) > 1:
        owners = [types_with(field) for field in all_fields() if plain_name(field) in names]
        types = [name for name in types if (name,) in owners]
    return types[0] if len(types) == 1 else None


def _without_none(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value is not None}
