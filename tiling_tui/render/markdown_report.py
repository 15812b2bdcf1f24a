"""Any report as Markdown for a bug tracker."""

import re
from collections.abc import Callable, Iterable, Iterator

from tiling_tui.core.catalogue import t, word
from tiling_tui.core.findings import Finding, Fix, Report
from tiling_tui.jobs.diagnosis import diagnosis_of
from tiling_tui.render.documents import json_text, plain
from tiling_tui.render.masking import Circumstances, Mask, host_facts, users_text
from tiling_tui.render.memory_map import memory_map
from tiling_tui.render.plain_text import evidence_place, fix_standing, printable

MAP_WIDTH = 78

_MARKUP = re.compile(
    r"[\\*\[\]<>|~&@#`$]|(?<![^\W_])_|_(?![^\W_])"
    r"|:(?=//)|(?<=www)\."  # A bare address would become a link.
    r"|^[-+]|(?<=^\d)[.)](?= )"  # A list.
)
_CODE_SPAN = re.compile(r"(`[^`]+`)")


def markdown_report(report: Report, circumstances: Circumstances, *, masked: bool = True) -> str:
    if not masked:
        return _Writer(str).write(report, circumstances)
    mask = Mask(users_text(report, circumstances))
    return _Writer(mask).write(report, circumstances) + f"\n{t('logs.report.masked')}\n"


class _Writer:
    def __init__(self, mask: Callable[[str], str]) -> None:
        self._mask = mask

    def write(self, report: Report, circumstances: Circumstances) -> str:
        return "\n\n".join(self._paragraphs(report, circumstances)) + "\n"

    def _paragraphs(self, report: Report, circumstances: Circumstances) -> Iterator[str]:
        yield f"# {t('logs.report.title')}"
        codes = report.fields.get("codes")
        status = t("logs.report.status", status=report.status)
        yield t("logs.join.sentences", first=status, second=t("logs.verdict.codes", codes=codes)) if codes else status
        yield from self._host_and_chip(circumstances)
        yield f"## {t('logs.report.input')}"
        document = circumstances.document
        yield self._block([json_text(plain(document))], "json") if document else t("logs.report.none")
        yield f"## {t('logs.report.findings')}"
        for finding in report.findings:
            yield from self._finding(finding)
        for use in diagnosis_of(report).memories:
            yield self._block(memory_map(use, MAP_WIDTH))
        if report.repair:
            yield f"## {t('logs.report.repair')}"
            yield self._block([json_text(plain(report.repair.patch))], "json")
        yield f"## {t('logs.report.tried')}"
        yield self._fixes(circumstances.fixes_tried) or t("logs.report.none")

    def _host_and_chip(self, circumstances: Circumstances) -> Iterator[str]:
        probe = circumstances.probe
        yield f"## {t('logs.report.host')}"
        # Versions have four parts too, and must not be taken for addresses.
        facts = {name: printable(word(value)) for name, value in host_facts(probe).items() if value}
        yield "\n".join(f"- {name}: {_escaped(value)}" for name, value in facts.items())
        yield f"## {t('logs.report.chip')}"
        probed = probe.detail.chip if probe and probe.detail else None
        chips = {"logs.report.chip_of_input": circumstances.chip, "logs.report.chip_of_host": probed}
        lines = [
            f"- {t(key, chip=t('logs.report.figures', soc=c.soc, **c.hardware._asdict()))}"
            for key, c in chips.items()
            if c
        ]
        yield "\n".join(lines) or t("logs.report.no_chip")

    def _finding(self, finding: Finding) -> Iterator[str]:
        yield f"### {t(f'common.severity.{finding.severity}')}: `{finding.cause}`"
        yield self._prose(word(finding.message))
        if finding.evidence:
            yield self._block(f"{evidence_place(evidence)}: {evidence.text}" for evidence in finding.evidence)
        if finding.fixes:
            yield self._fixes(finding.fixes)

    def _fixes(self, fixes: Iterable[Fix]) -> str:
        lines = []
        for number, fix in enumerate(fixes, 1):
            lines.append(f"{number}. {self._prose(word(fix.title))} ({fix_standing(fix)})")
            if fix.kernel_change:
                lines.append(f"    {self._prose(word(fix.kernel_change))}")
            patch = [] if fix.patch is None else [json_text(plain(fix.patch), one_line=True)]
            if quoted := [*patch, *fix.commands]:
                lines += [f"    {line}" for line in self._block(quoted).split("\n")]
        return "\n".join(lines)

    def _prose(self, content: str) -> str:
        """Messages hold users' text, which must not become links, mentions or HTML. Their code spans are kept."""
        parts = _CODE_SPAN.split(self._mask(" ".join(printable(content).split())))
        return "".join(part if index % 2 else _escaped(part) for index, part in enumerate(parts))

    def _block(self, lines: Iterable[str], language: str = "text") -> str:
        content = self._mask(printable("\n".join(lines)))
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall(r"`+", content))])
        return f"{fence}{language}\n{content}\n{fence}"


def _escaped(content: str) -> str:
    return _MARKUP.sub(lambda mark: f"\\{mark[0]}", content)
