"""The result of `diagnose`, for a person."""

from collections.abc import Iterator, Mapping

from tiling_tui.core.catalogue import t, word
from tiling_tui.core.findings import Report, errors
from tiling_tui.core.rulebook_files import Rule
from tiling_tui.core.text import Template, Text, text
from tiling_tui.jobs.diagnosis import diagnosis_of
from tiling_tui.render.plain_text import findings_text


def diagnosis_paragraphs(report: Report, width: int) -> Iterator[str]:
    """The maps stand between the errors and the rest, next to the overflow that they draw."""
    faults = errors(report.findings)
    if summary := verdict(report):
        yield word(summary)
    yield findings_text(faults)
    for use in diagnosis_of(report).memories:
        from tiling_tui.render.memory_map import memory_map  # It loads the operators, which a log alone does not need.

        yield "\n".join(memory_map(use, width))
    yield findings_text(report.findings[len(faults) :])


def verdict(report: Report) -> Text | None:
    """One line on the question that the user came with: is it the tiling?"""
    if report.status != "fault":
        return None
    from_log = {True: "tiling", False: "not_tiling", None: "unknown"}[report.findings[0].tiling_related]
    answer = text(f"logs.verdict.{diagnosis_of(report).verdict or from_log}")
    if codes := report.fields.get("codes"):
        return text("logs.join.sentences", first=text("logs.verdict.codes", codes=codes[:6]), second=answer)
    return answer


def symptom_listing(symptoms: Mapping[str, Rule]) -> str:
    width = max(map(len, symptoms), default=0)
    lines = (f"  {name:<{width}}  {word(Template(rule.title, {}))}" for name, rule in symptoms.items())
    return "\n".join([t("logs.symptoms.listing"), *lines])
