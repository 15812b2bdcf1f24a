"""Checks one operator: sweeps its cases, and turns the faults into findings with their blame and edits."""

import contextlib
from collections.abc import Callable, Container, Iterator, Mapping
from dataclasses import replace
from functools import reduce
from typing import Any, NamedTuple

from tiling_tui.cann.kernel.outcome import KernelFault, NotFollowed
from tiling_tui.cann.project.blame import Blamed, blamed_lines
from tiling_tui.cann.project.cases import Case, Request
from tiling_tui.cann.project.detail import CaseOutcome, OperatorDetail, Tried
from tiling_tui.cann.project.discovery import FoundOperator
from tiling_tui.cann.project.files import ProjectFiles
from tiling_tui.cann.project.follower import Follower, SweepStopped
from tiling_tui.cann.project.guessing import EXTENT_CAUSES, Relation
from tiling_tui.cann.project.mending import Mend, Mender
from tiling_tui.cann.project.relations import related
from tiling_tui.cann.project.space import SweepPoint
from tiling_tui.cann.project.sweep import CASES, failing_sizes, shrunk, sweep_points, try_round_sizes
from tiling_tui.chips.table import Chip
from tiling_tui.core.control import Control, Progress
from tiling_tui.core.findings import SEVERITIES, Edit, Evidence, Finding, Fix, Severity
from tiling_tui.core.rulebook import finding
from tiling_tui.core.text import Text, text

MAX_QUOTED = 10
MAX_SHRUNK = 4
MAX_NOT_FOLLOWED = 8
MAX_CUT_SHORT = 4
"""After so many cases that reach the limit on work, none with as many elements as the smallest of them is tried."""
TYPICAL_SIZE = 2**20
UNREACHED = "kernel.overflow.unreached"
_AT_ANY_SHAPE = ("call-unsupported", "queue-misuse", "sync-flag-unpaired")
_ENDS_A_RUN = ("division-by-zero", "queue-misuse", "tiling-key-not-found", "block-dim-out-of-range")
_ADVISED = ("ub-overflow", "dropped-tail", "access-past-tensor", "tiling-key-not-found", "block-dim-out-of-range")


class CheckedOperator(NamedTuple):
    findings: tuple[Finding, ...]
    unknown: tuple[Text, ...]
    edits: tuple[Edit, ...]
    """Those that were verified together."""
    detail: OperatorDetail


class _Kind(NamedTuple):
    """The faults that make one finding. A 32-bit overflow is a mistake of its own, whatever it leads to."""

    cause: str
    severity: Severity
    wrapped: bool

    def fault_in(self, outcome: CaseOutcome) -> KernelFault | None:
        alike = (fault for fault in outcome.faults if (fault.cause, fault.severity) == self[:2])
        return next(alike, None) if outcome.wrapped == self.wrapped else None


def check_operator(
    files: ProjectFiles, operator: FoundOperator, request: Request, chip: Chip | None, control: Control
) -> CheckedOperator:
    control.start(request.timeout_ms)
    control.report(Progress("reading"))
    try:
        relation = related(Follower(files, operator, control), request, chip)
    except SweepStopped:
        late = finding("sweep-incomplete", {"cases": 0}, variant="first")
        detail = OperatorDetail(operator.name, "unknown", (), None, None, (), 0, (), None, {}, {}, False)
        return CheckedOperator((late,), (text("project.incomplete"),), (), detail)
    return _Check(relation, request, control).run()


def case_text(case: Case) -> Text:
    """Tensors that are alike are named together."""
    alike: dict[str, list[str]] = {}
    for name, (shape, dtype) in case.tensors.items():
        alike.setdefault(f"{dtype} [{', '.join(map(str, shape))}]", []).append(name)
    parts = [f"{', '.join(names)} {tensor}" for tensor, names in alike.items()]
    parts += [f"{name} = {value}" for name, value in case.values.items()]
    return text("project.case" if parts else "project.case_as_written", given="; ".join(parts), soc=case.soc)


def _one_after_another(first: Text, second: Text) -> Text:
    return text("project.and_on", first=first, second=second)


def _is_repeat(kind: _Kind, kinds: Container[_Kind], mends: Mapping[_Kind, Mend]) -> bool:
    """A milder form of an error, or an overflow that only happens beside a mistake which smaller cases show."""
    if kind.severity != "error" and any(
        _Kind(kind.cause, "error", wrapped) in kinds for wrapped in (False, kind.wrapped)
    ):
        return True
    plain = kind._replace(wrapped=False)
    return kind.wrapped and plain in kinds and (kind not in mends or mends[kind] is mends.get(plain))


class _Check:
    def __init__(self, relation: Relation, request: Request, control: Control) -> None:
        self._relation, self._space = relation, relation.space
        self._files, self._name = relation.space.follower.files, relation.space.follower.operator.name
        self._request, self._control = request, control
        self._outcomes: dict[SweepPoint, CaseOutcome] = {}
        self._tried: dict[SweepPoint, Tried] = {}
        self._incomplete: list[Finding] = []
        self._shrunk: set[_Kind] = set()
        self._remarks = list(relation.notes)
        self._has_doubts = relation.is_doubtful
        self._doubted: set[str] = set()

    def run(self) -> CheckedOperator:
        try:
            self._sweep()
        except SweepStopped as late:
            variant = None if self._tried else "first"
            facts = {"cases": len(self._tried)}
            self._incomplete.append(
                finding("sweep-incomplete", facts, variant=variant, evidence=self._quoted(late.place))
            )
        kinds = self._smallest_cases()
        with self._space.follower.overtime():
            blames = {kind: self._blame(kind, point) for kind, point in kinds.items()}
        mends, edits = self._mends(kinds, blames) if self._request.fixes and not self._incomplete else ({}, ())
        kinds = {kind: point for kind, point in kinds.items() if not _is_repeat(kind, kinds, mends)}
        found = [self._finding(kind, point, blames[kind], mends.get(kind), kinds) for kind, point in kinds.items()]
        gaps = self._not_followed()
        if self._outcomes and not self._incomplete and all(outcome.refused for outcome in self._outcomes.values()):
            found.append(self._refusal())
        unknown = [self._gap_text(gap) for gap, _ in gaps] + [text("project.incomplete")] * bool(self._incomplete)
        outcomes = self._outcomes.values()
        was_tiled = any(outcome.launch or outcome.refused for outcome in outcomes)
        if (self._has_doubts and (was_tiled or not unknown)) or (
            len(outcomes) > 1 and all(o.refused for o in outcomes)
        ):
            unknown.append(text("project.shapes_unknown"))
        found += [self._gap_finding(gap, point) for gap, point in gaps]
        found += [*self._incomplete, *self._remarks, *self._keys_not_reached()]
        if not self._relation.is_doubtful and (names := sorted(self._doubted.intersection(self._relation.unconfirmed))):
            found.append(finding("shapes-assumed", {"names": names}, variant="unconfirmed"))
        status = "illegal" if any(kind.severity == "error" for kind in kinds) else "unknown" if unknown else "ok"
        shown = next(iter(kinds.values()), None) or next((point for _, point in gaps), None) or self._typical()
        return CheckedOperator(tuple(found), tuple(unknown), edits, self._detail(status, shown))

    def _sweep(self) -> None:
        cut: dict[SweepPoint, int] = {}
        announced = set()
        for point in sweep_points(self._space, self._request.logged_blocks):
            case = self._space.case(point)
            if case is None or (len(cut) >= MAX_CUT_SHORT and case.size >= min(cut.values())):
                continue
            if point.sizes and any(all(map(int.__ge__, point.sizes, other.sizes)) for other in cut):
                continue
            if (outcome := self._outcome(point)).cut_short and point.sizes:
                cut[point] = case.size
            settled = min(0.99, len(self._tried) / CASES)
            self._control.report(Progress("sweeping", settled, item=self._tried[point]))
            for fault in outcome.errors:
                if fault.cause not in announced:
                    announced.add(fault.cause)
                    self._control.report(Progress("sweeping", settled, item=self._bare_finding(fault, case)))
        if not self._outcomes:
            self._incomplete.append(finding("sweep-incomplete", variant="memory"))

    def _outcome(self, point: SweepPoint) -> CaseOutcome:
        if point not in self._outcomes:
            outcome = self._judged(self._space.run(point))
            self._outcomes[point] = outcome
            if case := self._space.case(point):
                causes = tuple(dict.fromkeys(fault.cause for fault in outcome.faults if fault.severity != "note"))
                self._tried[point] = Tried(
                    self._name, case, self._space.lanes[point.lane].label, outcome.verdict, causes
                )
        return self._outcomes[point]

    def _judged(self, outcome: CaseOutcome) -> CaseOutcome:
        """What may come from our own wrong guess about the shapes is no error."""
        if self._relation.is_assumed and outcome.read_past_rank and outcome.errors:
            return CaseOutcome(not_followed=(NotFollowed(None, text("project.unfollowed.rank")),))

        def is_doubted(fault: KernelFault) -> bool:
            is_guessed = self._relation.is_doubtful or fault.facts.get("tensor") in self._relation.unconfirmed
            may_follow = fault.cause in EXTENT_CAUSES or (
                self._relation.has_open_attrs and fault.cause not in _AT_ANY_SHAPE
            )
            return is_guessed and may_follow and fault.severity == "error"

        self._has_doubts |= any(map(is_doubted, outcome.faults))
        self._doubted |= {str(fault.facts.get("tensor")) for fault in outcome.faults if is_doubted(fault)}
        return outcome._replace(
            faults=tuple(f._replace(severity="warning") if is_doubted(f) else f for f in outcome.faults)
        )

    def _size(self, point: SweepPoint) -> tuple[bool, int, int]:
        return not self._is_as_logged(point), self._tried[point].case.size, point.lane

    def _is_as_logged(self, point: SweepPoint) -> bool:
        launch, key, blocks = self._outcomes[point].launch, self._request.logged_key, self._request.logged_blocks
        return launch is None or (key in (None, launch.tiling_key) and blocks in (None, launch.block_dim))

    def _showing(self, kind: _Kind) -> list[SweepPoint]:
        return [point for point, outcome in self._outcomes.items() if kind.fault_in(outcome)]

    def _smallest_cases(self) -> dict[_Kind, SweepPoint]:
        """Each kind of fault with its smallest case: errors first, and a cause before its consequence."""

        def current() -> dict[_Kind, SweepPoint]:
            kinds = dict.fromkeys(
                _Kind(f.cause, f.severity, o.wrapped) for o in self._outcomes.values() for f in o.faults
            )
            smallest = {kind: min(self._showing(kind), key=self._size) for kind in kinds}

            def order(kind: _Kind) -> tuple[Any, ...]:
                outcome = self._outcomes[smallest[kind]]
                position = [fault.cause for fault in outcome.faults].index(kind.cause)
                return SEVERITIES.index(kind.severity), self._size(smallest[kind]), position

            return {kind: smallest[kind] for kind in sorted(kinds, key=order)}

        with contextlib.suppress(SweepStopped):
            for kind in [kind for kind in current() if kind.severity != "note"][:MAX_SHRUNK]:
                self._shrink(kind)
        return current()

    def _shrink(self, kind: _Kind) -> None:
        self._control.report(Progress("shrinking"))
        start = min(self._showing(kind), key=self._size)

        def fails(point: SweepPoint) -> bool:
            shows = kind.fault_in(self._outcome(point)) is not None
            return shows and (self._is_as_logged(point) or not self._is_as_logged(start))

        shrunk(self._space, start, fails, [point for point, o in self._outcomes.items() if not kind.fault_in(o)])
        self._shrunk.add(kind)
        lane = min(self._showing(kind), key=self._size).lane
        try_round_sizes(self._space, [point for point in self._showing(kind) if point.lane == lane], fails)

    def _blame(self, kind: _Kind, point: SweepPoint) -> list[Blamed]:
        fault = kind.fault_in(self._outcomes[point])
        assert fault
        traced = CaseOutcome()
        if kind.severity != "note":
            with contextlib.suppress(SweepStopped):
                traced = self._judged(self._space.run(point, traced=True))
        lines = blamed_lines(self._files, kind.fault_in(traced) or fault, traced)
        placed = [p for p in self._showing(kind) if (other := kind.fault_in(self._outcomes[p])) and other.place]
        if fault.place or not placed:
            return lines
        # Where nothing at all is written, a case that writes a part shows which lines should have done it.
        borrowed = [Blamed(line.file, line.line) for line in self._blame(kind, min(placed, key=self._size))]
        own = {line[:2]: line for line in lines}
        return list(dict.fromkeys((*(own.get(line[:2], line) for line in borrowed), *lines)))

    def _mends(
        self, kinds: dict[_Kind, SweepPoint], blames: dict[_Kind, list[Blamed]]
    ) -> tuple[dict[_Kind, Mend], tuple[Edit, ...]]:
        mender, mends = Mender(self._space, self._outcomes), dict[_Kind, Mend]()
        together: tuple[Edit, ...] = ()
        is_sure = not (self._relation.is_doubtful or self._relation.unconfirmed)
        wanted = [k for k in kinds if k.severity == "error" or (k.cause == "access-past-tensor" and is_sure)]
        searched: set[SweepPoint] = set()

        def shows(*among: _Kind) -> Callable[[SweepPoint, CaseOutcome], bool]:
            """An edit may change whether a number wraps, so each case keeps the kind that it had."""
            return lambda point, outcome: any(
                kind.fault_in(outcome._replace(wrapped=self._outcomes[point].wrapped)) for kind in among
            )

        try:
            for kind in wanted[:MAX_SHRUNK]:
                point = kinds[kind]
                fault = kind.fault_in(self._outcomes[point])
                if kind in mends or point in searched or not fault:
                    continue
                self._control.report(Progress("repairing"))
                searched.add(point)
                # An edit must mend the whole case: one that trades a cause for its consequence has missed the mistake.
                same_case = [other for other in wanted if other.fault_in(self._outcomes[point])]
                if mend := mender.mend(shows(*same_case), point, fault, blames[kind]):
                    gone = [k for k in wanted if not any(shows(k)(p, o) for p, o in mend.outcomes.items())]
                    mends = dict.fromkeys(gone, mend) | mends
                    both = (*together, *mend.edits)
                    is_apart = len({edit[:2] for edit in both}) == len(both)
                    if not together or (is_apart and mender.verified(both, shows(*mends))):
                        together = both
        except SweepStopped:
            self._remarks.append(finding("sweep-incomplete", variant="edits", severity="note"))
        return mends, together

    def _bare_finding(self, fault: KernelFault, case: Case) -> Finding:
        made = finding(fault.cause, fault.facts, severity=fault.severity)
        message = text("project.fault", case=case_text(case), fault=fault.message)
        return replace(made, message=message, evidence=self._quoted(fault.place), fixes=(), tiling_related=True)

    def _finding(
        self, kind: _Kind, point: SweepPoint, lines: list[Blamed], mend: Mend | None, reported: Container[_Kind]
    ) -> Finding:
        fault, case = kind.fault_in(self._outcomes[point]), self._tried[point].case
        assert fault
        by_place = {line[:2]: line for line in lines}
        edited = [by_place.get(edit[:2]) or Blamed(*edit[:2]) for edit in mend.edits] if mend else []
        quoted = list(dict.fromkeys((*lines[:1], *edited[:3], *lines)))[:MAX_QUOTED]
        twin = kind._replace(wrapped=True)
        failing = self._showing(kind) + (self._showing(twin) if twin not in reported else [])
        facts = {
            **fault.facts,
            "op": self._name,
            "core": fault.core,
            "case": case.document(),
            "cases_failed": len(failing),
            "fails": self._pattern(kind, point, failing)
            if len(self._outcomes) > 1 and kind.severity != "note"
            else None,
            "values": [line._asdict() for line in quoted if line.value is not None],
        }
        if (self._request.logged_key, self._request.logged_blocks) != (None, None):
            facts["matches_log"] = self._is_as_logged(point)
        evidence = tuple(self._files.evidence(line.file, line.line) for line in quoted)
        return replace(
            self._bare_finding(fault, case), facts=facts, evidence=evidence, fixes=tuple(self._fixes(kind, fault, mend))
        )

    def _fixes(self, kind: _Kind, fault: KernelFault, mend: Mend | None) -> Iterator[Fix]:
        if mend:
            refused = sum(outcome.refused and not self._outcomes[p].refused for p, outcome in mend.outcomes.items())
            scope = "one" if len(mend.outcomes) == 1 else "refusing" if refused else "all"
            title = text(f"project.fix.checked.{scope}", edit=mend.title, cases=len(mend.outcomes), refused=refused)
            yield Fix(title, None, "confirm", True, kernel_change=text("project.fix.review"), edits=mend.edits)
        elif kind.severity == "error":
            advice = "wrapped" if kind.wrapped else kind.cause.replace("-", "_") if kind.cause in _ADVISED else "other"
            advice = "workspace" if fault.facts.get("tensor") == "workspace" else advice
            yield Fix(
                text(f"project.advice.{advice}"), commands=(f"tiling-tui explain {kind.cause}",) * (advice == "other")
            )

    def _pattern(self, kind: _Kind, point: SweepPoint, failing: list[SweepPoint]) -> Text:
        lanes = self._space.lanes
        failed = [lanes[lane] for lane in sorted({other.lane for other in failing})]
        where = [
            text(
                "project.lanes" if lane.label else "project.chip",
                dtypes=[o.label for o in failed if o.chip is lane.chip],
                soc=lane.chip.soc,
            )
            for lane in {lane.chip.soc: lane for lane in failed}.values()
        ]
        key = "project.fails" if kind.severity == "error" else "project.shows"
        count = text(key, failed=len(failing), tried=len(self._tried), where=reduce(_one_after_another, where))
        if not self._space.axes:
            return count
        # A case that stops at another error says nothing about this one.
        passing = [
            p
            for p, o in self._outcomes.items()
            if p.lane == point.lane
            and o.launch
            and not any(fault.cause in _ENDS_A_RUN for fault in o.errors)
            and not o.cut_short
            and not kind._replace(wrapped=o.wrapped).fault_in(o)
        ]
        alike = [other for other in self._showing(kind) if other.lane == point.lane]
        if len(alike) + len(passing) == 1:
            return count
        sizes = failing_sizes(list(self._space.axes), alike, passing)
        if len(failed) > 1:
            lane = lanes[point.lane]
            sizes = text("project.sizes.in_lane", dtypes=lane.label, soc=lane.chip.soc, sizes=sizes)
        if passing and kind not in self._shrunk:
            sizes = text("project.sizes.not_shrunk", sizes=sizes)
        return self._with_reach(text("project.fails_and_sizes", count=count, sizes=sizes), kind, point)

    def _with_reach(self, pattern: Text, kind: _Kind, shown: SweepPoint) -> Text:
        """The smallest case of an overflow may leave the bytes past the end alone, while a larger one does not."""
        reaching = [
            p for p in self._showing(kind) if (f := kind.fault_in(self._outcomes[p])) and f.message.key != UNREACHED
        ]
        if shown in reaching:
            return pattern
        if not reaching:
            return text("project.never_reached", pattern=pattern)
        return text("project.reached", pattern=pattern, case=case_text(self._tried[min(reaching, key=self._size)].case))

    def _not_followed(self) -> list[tuple[NotFollowed, SweepPoint]]:
        first: dict[object, tuple[NotFollowed, SweepPoint]] = {}
        for point in sorted(self._tried, key=self._size):
            for gap in self._outcomes[point].not_followed:
                where = gap.place and (gap.place.file.name, gap.place.line)
                is_one_thing = self._outcomes[point].cut_short or gap.what.key == "project.unfollowed.attr"
                first.setdefault((gap.what.key, gap.what.figures.get("name") if is_one_thing else where), (gap, point))
        return list(first.values())[:MAX_NOT_FOLLOWED]

    def _gap_text(self, gap: NotFollowed) -> Text:
        return (
            text("project.gap", file=gap.place.file.name, line=gap.place.line, what=gap.what) if gap.place else gap.what
        )

    def _gap_finding(self, gap: NotFollowed, point: SweepPoint) -> Finding:
        facts = {"op": self._name, "what": gap.what, "case": self._tried[point].case.document()}
        return finding("not-followed", facts, evidence=self._quoted(gap.place))

    def _keys_not_reached(self) -> Iterator[Finding]:
        reached = {outcome.launch.tiling_key for outcome in self._outcomes.values() if outcome.launch}
        if reached and self._space.axes and (keys := sorted(self._space.follower.tiling_keys - reached)):
            yield finding("keys-not-reached", {"op": self._name, "keys": keys[:MAX_QUOTED], "count": len(keys)})

    def _refusal(self) -> Finding:
        point = self._typical() or next(iter(self._outcomes))
        case = self._space.case(point)
        facts = {"op": self._name, "cases": len(self._outcomes), "case": case and case_text(case)}
        variant = "one" if len(self._outcomes) == 1 and case else None
        return finding("case-refused", facts, variant=variant, evidence=self._quoted(self._outcomes[point].refused_at))

    def _quoted(self, place: Any) -> tuple[Evidence, ...]:
        return (self._files.evidence(place.file.name, place.line),) if place and place.file.name in self._files else ()

    def _typical(self) -> SweepPoint | None:
        def distance(point: SweepPoint) -> tuple[bool, int, int]:
            return not self._outcomes[point].launch, point.lane, abs(self._tried[point].case.size - TYPICAL_SIZE)

        return min(self._tried, key=distance, default=None)

    def _detail(self, status: str, shown: SweepPoint | None) -> OperatorDetail:
        space, outcome = self._space, self._outcomes[shown] if shown else CaseOutcome()
        if shown and outcome.launch and not outcome.cut_short:
            with space.follower.overtime(), contextlib.suppress(SweepStopped):
                outcome = space.run(shown, with_shares=True)
        return OperatorDetail(
            self._name,
            status,
            tuple(self._tried.values()),
            self._tried[shown].case if shown else None,
            outcome.launch,
            outcome.layout,
            space.lanes[shown.lane if shown else 0].chip.ub_end,
            outcome.shares,
            outcome.busiest,
            space.shapes,
            space.axes,
            self._relation.is_assumed,
            space.follower.definition.attrs,
        )
