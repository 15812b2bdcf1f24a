"""Matches the names in one object of a document to the names that it may hold."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from typing import Any, NamedTuple

from tiling_tui.core.findings import Fix
from tiling_tui.core.patches import apply_patch, patch_between
from tiling_tui.core.spelling import close_names, plain_name, tidy
from tiling_tui.core.text import text
from tiling_tui.inputs.faults import InputFault, WrittenField, as_guess, offer, patch_at
from tiling_tui.inputs.lenient_json import FieldPath, Repeat
from tiling_tui.inputs.values import is_absent, shown
from tiling_tui.operators.registry import all_fields, all_result_fields, problem_class, types_with

MAX_UNKNOWN_NAMES = 50
_NAME_WIDTH = 60
_MAX_VALUES_OFFERED = 4

# Other words for a field. Ignoring one would silently solve another problem, so they count as misspellings.
_SYNONYMS = {
    "soc": "socversion socname chip", "has_bias": "bias isbias enablebias", "dequant": "dequanttype",
    "trans_a": "transposea istransa atrans", "trans_b": "transposeb istransb btrans",
    "a_dtype": "dtypea", "b_dtype": "dtypeb weightdtype", "c_dtype": "dtypec outdtype outputdtype outputdtypes",
    "batch": "batchsize batchnum batches", "b_format": "formatb weightformat", "dtype": "datatype",
    "input_dtypes": "indtype indtypes srcdtype xdtype", "output_dtypes": "outdtype outdtypes dstdtype ydtype",
    "timeout_ms": "timeout", "total_length": "length numel", "cols": "columns", "temp_buf_dtypes": "tempbufs",
    "require": "requirements", "fixed": "pins", "bytes": "size", "count": "copies num",
}  # fmt: skip
_CANN_NAMES = {"buffernum": "buf_num", "numblocks": "block_dim", "usecorenum": "block_dim"}

# Well-known names that change a problem whose type lacks them, with the values that change nothing.
_CHANGING = {
    "axis": ("axis axes dim dims reduceaxis reducedim", ("-1", "1", "[-1]", "[1]", "last")),
    "batch": ("b bs batch batchsize batchnum batches", ("1",)),
    "count": ("groups group numgroups groupnum heads numheads experts numexperts stride strides dilation", ("1",)),
    "layout": ("format layout aformat bformat cformat formata formatb formatc weightformat", ("nd", "row_major")),
    "other": (
        "outdtype outdtypes outputdtype outputdtypes indtype inputdtype inputdtypes dstdtype srcdtype weightdtype "
        "gammadtype accdtype computedtype ops activation epilogue residual broadcast mask causal sparse sparsity "
        "quant antiquant groupsize mx splitk transc lda ldb ldc shape inputshape",
        ("false", "0", "[]"),
    ),
}


class NameScope(NamedTuple):
    """One object of a document."""

    names: tuple[str, ...]
    place: FieldPath = ()
    label: str = ""
    ignored: Collection[str] = ()
    """Plain names that belong here but say nothing that we need."""

    def label_of(self, name: str) -> str:
        return f"{self.label}.{name}" if self.label else name


class Matcher:
    def __init__(
        self, document: Mapping[str, Any], problem_type: str | None, repeats: Sequence[Repeat], faults: list[InputFault]
    ) -> None:
        self._document, self._type, self._faults = document, problem_type, faults
        self._replaced: dict[FieldPath, list[Any]] = {}
        for repeat in repeats:
            self._replaced.setdefault(repeat.path, []).append(repeat.value)
        self.misspelt: set[str] = set()
        """The labels of the fields that a misspelt name probably stands for."""

    def members(self, content: Mapping[str, Any], scope: NameScope) -> dict[str, WrittenField]:
        """By canonical name, including those whose value is null."""
        known = _by_plain_name(scope.names)
        spellings: dict[str, list[WrittenField]] = {}
        unknown = []
        for key, raw in content.items():
            plain = plain_name(str(key))
            if tidy(str(key)).startswith(("_", "//", "#")) or plain in scope.ignored:
                continue
            if name := known.get(plain):
                spellings.setdefault(name, []).append(WrittenField(scope.label_of(name), (*scope.place, key), raw))
            else:
                unknown.append(WrittenField(scope.label_of(str(key)[:_NAME_WIDTH]), (*scope.place, key), raw))
        members = {name: self._only_one(found) for name, found in spellings.items()}
        self._faults.extend(self._unknown(member, scope, members) for member in unknown[:MAX_UNKNOWN_NAMES])
        if len(unknown) > MAX_UNKNOWN_NAMES:
            facts = {"count": len(unknown), "limit": MAX_UNKNOWN_NAMES}
            self._faults.append(InputFault("input-too-large", facts, "names"))
        return members

    def _only_one(self, spellings: list[WrittenField]) -> WrittenField:
        kept = next((member for member in spellings if not is_absent(member.raw)), spellings[0])
        given = [raw for member in spellings for raw in (*self._replaced.get(member.place, ()), member.raw)]
        if len(given) > 1:
            distinct = list({repr(raw): raw for raw in given}.values())[:_MAX_VALUES_OFFERED]
            is_clear = len(distinct) == 1
            fixes = [self._keep_only(kept, raw, spellings) for raw in distinct]
            self._faults.append(
                InputFault(
                    "field-repeated",
                    {"field": kept.label, "count": len(given), "values": list(map(shown, distinct))},
                    places=[member.place for member in spellings],
                    fixes=fixes if is_clear else [as_guess(fix) for fix in fixes],
                    is_clear=is_clear,
                )
            )
        return kept

    def _keep_only(self, kept: WrittenField, raw: Any, spellings: list[WrittenField]) -> Fix:
        # A merge patch would join two objects, where only one is to stay.
        both_objects = isinstance(kept.raw, Mapping) and isinstance(raw, Mapping)
        value = patch_between(kept.raw, raw) if both_objects else raw
        patch = patch_at(self._document, kept.place, value)
        for other in spellings:
            if other is not kept:
                patch = self._both(patch, other.place, None)
        title = text("reading.fix.keep", field=kept.label, value=shown(raw))
        return offer(title, patch, kept.label, is_typo=True)

    def _unknown(self, member: WrittenField, scope: NameScope, members: Mapping[str, WrittenField]) -> InputFault:
        key = str(member.place[-1])
        synonyms = [name for name in scope.names if plain_name(key) in _SYNONYMS.get(name, "").split()]
        is_stray = not scope.place and not synonyms
        if is_stray and (fault := self._unsupported(member, scope) or self._misplaced(member, scope, members)):
            return fault
        near = synonyms + close_names(key, scope.names)
        if near:
            meant = next((name for name in near if name not in members), near[0])
            return self._misspelt(member, scope, [meant], members)
        if scope.place:
            return self._ignored(member, "inner", known=scope.names, within=scope.label)
        inner_names = map(plain_name, map(str, member.raw)) if isinstance(member.raw, Mapping) else ()
        is_group = any(name in _by_plain_name(scope.names) for name in inner_names)
        return self._ignored(member, "group" if is_group else None)

    def _unsupported(self, member: WrittenField, scope: NameScope) -> InputFault | None:
        plain = plain_name(str(member.place[-1]))
        kind = next((kind for kind, (names, _) in _CHANGING.items() if plain in names.split()), None)
        if (
            not kind
            or not self._type
            or any(name.rstrip("s") == plain.rstrip("s") for name in _by_plain_name(scope.names))
        ):
            return None
        ignored, shape = self._ignored(member, None), problem_class(self._type).shape_fields
        if is_absent(member.raw) or tidy(shown(member.raw)).strip('"').lower() in _CHANGING[kind][1]:
            return ignored
        facts = {"field": member.label, "value": shown(member.raw), "type": self._type, "shape": shape[0]}
        variant = kind if kind == "batch" or (kind == "axis" and "cols" in shape) else None
        return ignored._replace(cause="field-unsupported", facts=facts, variant=variant)

    def _misplaced(
        self, member: WrittenField, scope: NameScope, members: Mapping[str, WrittenField]
    ) -> InputFault | None:
        """A name that we know, but not here."""
        plain = plain_name(str(member.place[-1]))
        if plain in ("dtype", "datatype") and "a_dtype" in scope.names:
            return self._misspelt(member, scope, ["a_dtype", "b_dtype"], members)
        if name := _by_plain_name(tuple(all_fields())).get(plain):
            near = [near for near in close_names(name, scope.names) if near not in members]
            if near and name in ("op", "ops"):
                return self._misspelt(member, scope, near[:1], members)
            return self._ignored(member, "other-type", types=types_with(name))
        if name := _by_plain_name(all_result_fields()).get(plain):
            pins = members["fixed"].place if "fixed" in members else ("fixed",)
            patch = self._both(patch_at(self._document, member.place, None), (*pins, name), member.raw)
            pin = offer(text("reading.fix.pin", field=name), patch, "fixed")
            return self._ignored(member, "result")._replace(fixes=[pin])
        return None

    def _misspelt(
        self, member: WrittenField, scope: NameScope, meant: list[str], members: Mapping[str, WrittenField]
    ) -> InputFault:
        labels = [scope.label_of(name) for name in meant]
        self.misspelt.update(labels)
        patch = patch_at(self._document, member.place, None)
        free = [name for name in meant if name not in members or is_absent(members[name].raw)]
        for name in free:
            patch = self._both(patch, members[name].place if name in members else (*scope.place, name), member.raw)
        if free:
            title = text("reading.fix.rename", field=member.label, name=[scope.label_of(name) for name in free])
            fix = offer(title, patch, labels[0], is_typo=True)
        else:
            fix = as_guess(offer(text("reading.fix.remove", field=member.label), patch, labels[0]))
        facts = {"field": member.label, "suggestion": labels[0] if len(labels) == 1 else labels}
        return InputFault("field-misspelt", facts, None if free else "both", [member.place], [fix])

    def _ignored(self, member: WrittenField, variant: str | None, **facts: Any) -> InputFault:
        """A pin that is ignored would give a tiling that the kernel cannot use, so there it is an error."""
        cause = "field-not-allowed" if member.label.startswith(("fixed.", "ub_buffers[")) else "field-unknown"
        fix = offer(text("reading.fix.remove", field=member.label), patch_at(self._document, member.place, None), "")
        return InputFault(
            cause, {"field": member.label, **facts}, variant, [member.place], [as_guess(fix)], is_clear=False
        )

    def _both(self, patch: dict[str, Any], place: FieldPath, value: Any) -> dict[str, Any]:
        """The patch with one more change."""
        return dict(_merged(patch, patch_at(apply_patch(self._document, patch), place, value)))


def _merged(first: Mapping[str, Any], second: Mapping[str, Any]) -> Iterator[tuple[str, Any]]:
    for key in {**first, **second}:
        both_objects = isinstance(first.get(key), Mapping) and isinstance(second.get(key), Mapping)
        yield key, dict(_merged(first[key], second[key])) if both_objects else second.get(key, first.get(key))


@cache
def _by_plain_name(names: tuple[str, ...]) -> dict[str, str]:
    return {plain_name(name): name for name in names} | {alias: n for alias, n in _CANN_NAMES.items() if n in names}
