"""pyasc's tiling classes. They record their calls and hand them to the model of GetTiling."""

import inspect
import linecache
import operator
import sys
import warnings
from collections.abc import Callable, Mapping
from dataclasses import astuple, replace
from enum import Enum
from typing import Any

from tiling_tui.cann.gettiling.as_problem import is_solvable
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
from tiling_tui.cann.gettiling.pyasc_limits import pyasc_faults, without_platform
from tiling_tui.cann.gettiling.repair import review
from tiling_tui.cann.gettiling.tiling_object import TilingObject
from tiling_tui.cann.gettiling.tiling_struct import pyasc_name, struct_members
from tiling_tui.cann.gettiling.verdict import Verdict
from tiling_tui.core.catalogue import word
from tiling_tui.core.findings import Evidence, Finding, by_severity, errors
from tiling_tui.core.rulebook import finding
from tiling_tui.core.source import EVIDENCE_WIDTH
from tiling_tui.host.filling import solved_tiling
from tiling_tui.host.records import (
    MatmulConfigParams,
    PlatformAscendC,
    TCubeTiling,
    get_ascendc_platform,
    warn_of,
)
from tiling_tui.render.check_text import verdict_text
from tiling_tui.render.documents import finding_document
from tiling_tui.render.plain_text import findings_text
from tiling_tui.terms.arithmetic import ceil_div

_RULES_OUT_A_TILING = frozenset({"dtype-combination", "mx-mismatch", "org-shape-mismatch"})


class GetTilingCrash(RuntimeError):
    """CANN would crash the process here instead of returning."""


class TilingNotFilled(UserWarning):
    """`get_tiling` returned 0 and left the tiling as it was."""


def _setter(name: str, means: str = "") -> Callable[..., Any]:
    def method(self: "MatmulApiTilingBase", *args: object, **keywords: object) -> int | None:
        return self._call(name, args, keywords)

    setter, kind = SETTERS[means or name], inspect.Parameter.POSITIONAL_OR_KEYWORD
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
        self._faults = [] if isinstance(platform, PlatformAscendC) else [without_platform(self._api)]
        warn_of(self._faults, 2)
        self._calls: list[Call] = []
        self._tiler, _ = replay(self._platform.chip, self._api, ())
        self._verdict: Verdict | None = None
        self._findings: tuple[Finding, ...] = ()
        self._filled: dict[str, int] = {}

    set_a_type = _setter("set_a_type")
    set_b_type = _setter("set_b_type")
    set_c_type = _setter("set_c_type")
    set_bias_type = _setter("set_bias_type")
    set_scale_a_type = _setter("set_scale_a_type")
    set_scale_b_type = _setter("set_scale_b_type")
    enable_bias = _setter("enable_bias")
    set_bias = _setter("set_bias", "enable_bias")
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
        """What CANN is predicted to return. With 0, a legal tiling is written into the attributes of `tiling`."""
        verdict = review(self._platform.chip, self._api, self._calls, language="pyasc").verdict
        self._verdict, self._filled = verdict, {}
        unfilled = self._fill(verdict, tiling) if verdict.code == 0 else None
        self._findings = by_severity(
            (*([unfilled] if unfilled else []), *verdict.findings, *self._faults, *self._assumptions())
        )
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
    def predicted_tiling(self) -> Any:
        """The TCubeTiling that CANN would have filled in at the last `get_tiling`, legal or not; None if it failed."""
        verdict = self._verdict
        return TCubeTiling(**_struct(verdict.settings, verdict.tiling)) if verdict and verdict.tiling else None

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
        written = [*((None, _is_enum(value)) for value in args), *((key, _is_enum(v)) for key, v in keywords.items())]
        line = _calling_line(2)
        faults = [replace(fault, evidence=(line,)) for fault in pyasc_faults(name, written, call)]
        warn_of(faults, 3)
        self._faults += faults
        self._calls.append(call)
        return self._tiler.apply(call)

    def _fill(self, verdict: Verdict, tiling: object) -> Finding | None:
        """The finding that says why nothing was filled in, if so."""
        tiler, causes = verdict.settings, {found.cause for found in errors(verdict.findings)}
        if is_solvable(tiler):
            fields = None if causes & _RULES_OUT_A_TILING else solved_tiling(tiler)
        else:
            fields = None if causes else verdict.tiling
        if fields is None:
            return finding("tiling-not-filled")
        self._filled = _struct(tiler, fields)
        for name, value in self._filled.items():
            setattr(tiling, name, value)
        return None

    def _cut_into(self, m: int, n: int) -> tuple[int, int, int]:
        share_m, share_n = (self._filled.get(name, 0) for name in ("single_core_m", "single_core_n"))
        return self._filled.get("used_core_num", 0), share_m and ceil_div(m, share_m), share_n and ceil_div(n, share_n)

    def _assumptions(self) -> list[Finding]:
        facts = {"field": "soc", "chip": self._platform.chip.soc, "defaulted": "get_ascendc_platform()"}
        return [finding("chip-assumed", facts)] if self._platform.is_assumed else []


class MatmulApiTiling(MatmulApiTilingBase):
    """For one core."""


class BatchMatmulTiling(MatmulApiTilingBase):
    _api = BATCH_API

    set_batch = _setter("set_batch")
    set_single_batch = _setter("set_single_batch")

    def get_core_num(self) -> tuple[int, int, int, int, int]:
        """The cores used, into how many parts M and N are cut, and likewise the two batch counts."""
        batches, each = (self._tiler.arguments_of(name) or (1, 1) for name in ("set_batch", "set_single_batch"))
        parts_m, parts_n = (ceil_div(count, size) if size else 0 for count, size in zip(batches, each, strict=True))
        return *self._cut_into(*self._tiler.org_shape[:2]), parts_m, parts_n


class MultiCoreMatmulTiling(MatmulApiTilingBase):
    _api = MULTI_CORE_API

    set_dim = _setter("set_dim")
    set_single_shape = _setter("set_single_shape")
    enable_multi_core_split_k = _setter("enable_multi_core_split_k")
    set_split_k = _setter("set_split_k", "enable_multi_core_split_k")
    set_single_range = _setter("set_single_range")
    set_align_split = _setter("set_align_split")

    def get_single_shape(self) -> tuple[int, int, int]:
        """Zeros until a tiling has been filled in."""
        m, n, k = (self._filled.get(f"single_core_{axis}", 0) for axis in "mnk")
        return m, n, k

    def get_core_num(self) -> tuple[int, int, int]:
        """The cores used, and into how many parts M and N are cut."""
        return self._cut_into(*self._tiler.whole[:2])


def _struct(tiler: TilingObject, fields: Mapping[str, int]) -> dict[str, int]:
    return {pyasc_name(member): value for member, value in struct_members(tiler, fields).items()}


def _is_enum(value: object) -> bool:
    """One of ours, or of pyasc's own."""
    return isinstance(value, Enum) or hasattr(type(value), "__members__")


def _plain(value: object) -> object:
    """The members of enums go by name. NumPy's integers count as integers."""
    if _is_enum(value):
        return getattr(value, "name", value)
    return operator.index(value) if hasattr(value, "__index__") and not isinstance(value, int) else value


def _calling_line(frames_between: int) -> Evidence:
    frame = sys._getframe(frames_between + 1)
    file, line = frame.f_code.co_filename, frame.f_lineno
    return Evidence(file, line, linecache.getline(file, line).strip()[:EVIDENCE_WIDTH])
