"""pyasc's tiling classes. They record their calls and hand them to the model of GetTiling."""

import inspect
import linecache
import operator
import sys
import warnings
from collections.abc import Callable
from dataclasses import astuple
from enum import Enum
from typing import Any

from tiling_tui.cann.gettiling.as_problem import unmodelled
from tiling_tui.cann.gettiling.calls import (
    BATCH_API,
    GET_TILING,
    MULTI_CORE_API,
    SETTERS,
    SINGLE_CORE_API,
    Call,
    CallError,
    make_call,
)
from tiling_tui.cann.gettiling.prediction import replay
from tiling_tui.cann.gettiling.repair import review
from tiling_tui.cann.gettiling.verdict import Verdict
from tiling_tui.core.catalogue import word
from tiling_tui.core.findings import Evidence, Finding, by_severity
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import EVIDENCE_WIDTH
from tiling_tui.host.filling import solved_fields
from tiling_tui.host.records import MatmulConfigParams, PlatformAscendC, get_ascendc_platform
from tiling_tui.render.check_text import verdict_text
from tiling_tui.render.documents import finding_document
from tiling_tui.render.plain_text import findings_text
from tiling_tui.terms.arithmetic import ceil_div

_RULES_OUT_A_TILING = ("dtype-combination", "org-shape-mismatch")


class GetTilingCrash(RuntimeError):
    """CANN would crash the process here instead of returning."""


class TilingNotFilled(UserWarning):
    """`get_tiling` returned 0 and left the tiling as it was."""


def _setter(name: str) -> Callable[..., Any]:
    def method(self: "MatmulApiTilingBase", *args: object, **keywords: object) -> int | None:
        return self._call(name, args, keywords)

    setter, kind = SETTERS[name], inspect.Parameter.POSITIONAL_OR_KEYWORD
    parameters = [
        inspect.Parameter(p.keyword, kind, default=inspect.Parameter.empty if p.default is None else p.default)
        for p in setter.parameters
    ]
    method.__name__, method.__doc__ = name, f"{setter.cpp_name} in C++."
    vars(method)["__signature__"] = inspect.Signature([inspect.Parameter("self", kind), *parameters])
    return method


class MatmulApiTilingBase:
    _api = SINGLE_CORE_API

    def __init__(self, platform: PlatformAscendC | str | None = None) -> None:
        """`platform` may also be the name of a chip."""
        self._platform = platform if isinstance(platform, PlatformAscendC) else get_ascendc_platform(platform)
        self._calls: list[Call] = []
        self._tiler, _ = replay(self._platform.chip, self._api, ())
        self._verdict: Verdict | None = None
        self._findings: tuple[Finding, ...] = ()
        self._filled: dict[str, int] = {}

    set_a_type = _setter("set_a_type")
    set_b_type = _setter("set_b_type")
    set_c_type = _setter("set_c_type")
    set_bias_type = _setter("set_bias_type")
    enable_bias = set_bias = _setter("enable_bias")
    set_shape = _setter("set_shape")
    set_org_shape = _setter("set_org_shape")
    set_fix_split = _setter("set_fix_split")
    set_buffer_space = _setter("set_buffer_space")
    set_traverse = _setter("set_traverse")
    set_matmul_config_params = _setter("set_matmul_config_params")
    set_dequant_type = _setter("set_dequant_type")
    set_sparse = _setter("set_sparse")
    set_a_layout = _setter("set_a_layout")
    set_b_layout = _setter("set_b_layout")
    set_c_layout = _setter("set_c_layout")
    set_batch_info_for_normal = _setter("set_batch_info_for_normal")
    set_batch_num = _setter("set_batch_num")
    set_mad_type = _setter("set_mad_type")
    set_split_range = _setter("set_split_range")
    set_double_buffer = _setter("set_double_buffer")

    def get_tiling(self, tiling: object) -> int:
        """What CANN is predicted to return. With 0, our own tiling is written into the attributes of `tiling`."""
        verdict = review(self._platform.chip, self._api, self._calls, language="pyasc").verdict
        self._verdict, self._filled = verdict, {}
        unfilled = self._fill(verdict, tiling) if verdict.code == 0 else None
        self._findings = by_severity((*([unfilled] if unfilled else []), *verdict.findings, *self._assumptions()))
        self._calls.append(GET_TILING._replace(evidence=_calling_line(1)))
        self._tiler, _ = replay(self._platform.chip, self._api, self._calls)
        if verdict.code is None:
            raise GetTilingCrash(self.explain())
        if unfilled:
            warnings.warn(word(unfilled.message), TilingNotFilled, stacklevel=2)
        return verdict.code

    def get_base_m(self) -> int:
        return self._filled.get("base_m", self._tiler.fixed.m)

    def get_base_n(self) -> int:
        return self._filled.get("base_n", self._tiler.fixed.n)

    def get_base_k(self) -> int:
        return self._filled.get("base_k", self._tiler.fixed.k)

    @property
    def findings(self) -> list[dict[str, Any]]:
        """Those of the last `get_tiling`, as in the JSON of `tiling-tui check`."""
        return [finding_document(made) for made in self._findings]

    @property
    def certain(self) -> bool:
        return self._verdict is not None and self._verdict.certain

    @property
    def filled(self) -> bool:
        return bool(self._filled)

    def explain(self) -> str:
        """The last verdict and its findings, for a person."""
        if self._verdict is None:
            return ""
        headline = word(verdict_text(self._verdict.code, self.certain, self._platform.chip.soc))
        return "\n\n".join(filter(None, (headline, findings_text(self._findings))))

    def _call(self, name: str, args: tuple[object, ...], keywords: dict[str, object]) -> int | None:
        given = [*args, *keywords.values()]
        if name == "set_matmul_config_params" and len(given) == 1 and isinstance(given[0], MatmulConfigParams):
            args, keywords = astuple(given[0]), {}
        try:
            plain_keywords = {keyword: _plain(value) for keyword, value in keywords.items()}
            call = make_call(name, [_plain(value) for value in args], plain_keywords, _calling_line(2))
        except CallError as error:
            raise TypeError(word(error.finding().message)) from None
        self._calls.append(call)
        return self._tiler.apply(call)

    def _fill(self, verdict: Verdict, tiling: object) -> Finding | None:
        """The finding that says why nothing was filled in, if so."""
        if features := unmodelled(verdict.settings):
            return finding("tiling-not-filled", {"features": features})
        is_ruled_out = any(f.cause in _RULES_OUT_A_TILING and f.severity == "error" for f in verdict.findings)
        if is_ruled_out or (fields := solved_fields(verdict.settings)) is None:
            return finding("tiling-not-filled", variant="illegal")
        for name, value in fields.items():
            setattr(tiling, name, value)
        self._filled = fields
        return None

    def _assumptions(self) -> list[Finding]:
        facts = {"field": "soc", "chip": self._platform.chip.soc, "defaulted": "get_ascendc_platform()"}
        return [finding("chip-assumed", facts)] if self._platform.is_assumed else []


class MatmulApiTiling(MatmulApiTilingBase):
    """For one core."""


class BatchMatmulTiling(MatmulApiTilingBase):
    _api = BATCH_API


class MultiCoreMatmulTiling(MatmulApiTilingBase):
    _api = MULTI_CORE_API

    set_dim = _setter("set_dim")
    set_single_shape = _setter("set_single_shape")
    enable_multi_core_split_k = set_split_k = _setter("enable_multi_core_split_k")
    set_single_range = _setter("set_single_range")
    set_align_split = _setter("set_align_split")

    def get_single_shape(self) -> tuple[int, int, int] | None:
        """None until a tiling has been filled in."""
        filled = self._filled
        return (filled["single_core_m"], filled["single_core_n"], filled["single_core_k"]) if filled else None

    def get_core_num(self) -> tuple[int, int, int] | None:
        """The cores used, and into how many parts M and N are cut. None until a tiling has been filled in."""
        if not (self._verdict and (share := self.get_single_shape())):
            return None
        m, n, _ = self._verdict.settings.whole
        return self._filled["used_core_num"], ceil_div(m, share[0]), ceil_div(n, share[1])


def _plain(value: object) -> object:
    """The members of our enums and of pyasc's own go by name. NumPy's integers count as integers."""
    if isinstance(value, Enum) or hasattr(type(value), "__members__"):
        return getattr(value, "name", value)
    return operator.index(value) if hasattr(value, "__index__") and not isinstance(value, int) else value


def _calling_line(frames_between: int) -> Evidence:
    frame = sys._getframe(frames_between + 1)
    file, line = frame.f_code.co_filename, frame.f_lineno
    return Evidence(file, line, linecache.getline(file, line).strip()[:EVIDENCE_WIDTH])
