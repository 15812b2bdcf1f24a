"""A kernel for a MatMul tiling, on the Matmul API, in Ascend C or in pyasc.

It reads every size from the TCubeTiling, so one kernel serves all the buckets of a range.
"""

from collections.abc import Iterator, Sequence

from tiling_tui.core.catalogue import t
from tiling_tui.operators.listing import indented
from tiling_tui.operators.matmul.batches import batch_mode, iterates_batches
from tiling_tui.operators.matmul.layout import C0_BYTES, MX_K_UNIT, ROUND_ROBIN, Layout
from tiling_tui.operators.problems import Tiling
from tiling_tui.operators.project import cpp_type

PYASC_DTYPES = ("float16", "float32", "int8", "int32", "uint64")

_MEMBERS = {"M": ("M", "m"), "N": ("N", "n"), "K": ("Ka", "k_a")}


def tensors(layout: Layout) -> dict[str, str]:
    """The kernel's tensors in the order of its arguments, with their dtypes. C comes last."""
    problem = layout.problem
    found = {"a": problem.a_dtype, "b": problem.b_dtype}
    if problem.mx:
        found |= {"scale_a": "float8_e8m0", "scale_b": "float8_e8m0"}
    if problem.has_bias:
        found["bias"] = problem.bias_dtype
    if layout.is_quantised or layout.dequantises_in_ub:
        found["scale"] = "uint64" if layout.is_quantised else "float32"
    elif layout.a_bits != layout.b_bits:
        found["scale"] = "float16"
    return found | {"c": problem.c_dtype}


def pyasc_can_express(layout: Layout) -> bool:
    """pyasc compiles for chips with split cores only, and has few element types."""
    return layout.problem.chip.has_split_cores and set(tensors(layout).values()) <= set(PYASC_DTYPES)


def kernel_lines(layout: Layout, tilings: Sequence[Tiling], language: str, for_any_shape: bool = False) -> list[str]:
    """`tilings` are those that the kernel is made for, each with its shape."""
    return list((_CppKernel if language == "cpp" else _PyascKernel)(layout, tilings, for_any_shape).lines())


class _Kernel:
    """The steps that both languages share. A subclass spells them."""

    over: str
    takes_tiles: bool
    """Whether a fused kernel receives C in UB. pyasc lacks the format that pads a short tile's rows."""

    def __init__(self, layout: Layout, tilings: Sequence[Tiling], for_any_shape: bool = False) -> None:
        self.layout, self.problem, self.tensors = layout, layout.problem, tensors(layout)
        self.is_batch = self.problem.batch > 1
        self.loops = for_any_shape or self.is_batch or any(tiling["schedule"] == ROUND_ROBIN for tiling in tilings)
        self.splits_k = any(tiling["single_core_k"] < tiling["K"] for tiling in tilings)
        # The batch mode is fixed when the kernel is compiled, and suits one shape only.
        self.batch_mode = (
            batch_mode(layout, tilings[0]) if iterates_batches(layout, tilings[0]) and not for_any_shape else None
        )
        self.receives_tiles = self.takes_tiles and layout.cores_per_block > 1
        self.is_cube_only = self.problem.chip.has_split_cores and not self.problem.is_fused

    def let(self, name: str, value: str) -> str:
        raise NotImplementedError

    def member(self, field: str) -> str:
        raise NotImplementedError

    def call(self, name: str, *arguments: object) -> str:
        raise NotImplementedError

    def tensor(self, name: str, offset: str) -> str:
        raise NotImplementedError

    def choose(self, condition: str, if_true: str, if_false: str) -> str:
        raise NotImplementedError

    def ceil(self, a: str, b: str) -> str:
        return f"({a} + {b} - 1) {self.over} {b}"

    def least(self, a: str, b: str) -> str:
        """pyasc has no `min`, and a 310B has no AscendC::Std::min."""
        return self.choose(f"{a} < {b}", a, b)

    def sizes(self) -> Iterator[str]:
        yield from (self.let(axis, self.member(axis)) for axis in "MNK")
        if self.batch_mode:
            return
        yield from (self.let(f"share_{x}", self.member(f"single_core_{x}")) for x in "mn" + "k" * self.splits_k)
        yield self.let("rows", self.ceil("M", "share_m"))
        yield self.let("columns", self.ceil("N", "share_n"))
        layers = f" * ({self.ceil('K', 'share_k')})" if self.splits_k else ""
        yield self.let("shares", f"rows * columns{layers}")

    @property
    def jobs(self) -> str:
        return "batch * shares" if self.is_batch else "shares"

    def whole_matrices(self, core: str) -> Iterator[str]:
        yield self.let("matrix", f"{core} * batch {self.over} cores")
        yield self.let("count", f"({core} + 1) * batch {self.over} cores - matrix")
        yield self.call("set_tensor_a", self.tensor("a", "matrix * M * K"), self.problem.trans_a)
        yield self.call("set_tensor_b", self.tensor("b", "matrix * K * N"), self.problem.trans_b)
        if self.problem.has_bias:
            yield self.call("set_bias", self.tensor("bias", "matrix * N"))
        yield self.call("set_batch_num", "count", "count")
        yield self.call("iterate_batch", self.tensor("c", "matrix * M * N"), False, 0, False)

    def one_share(self) -> Iterator[str]:
        problem, over = self.problem, self.over
        if self.is_batch:
            yield self.let("matrix", f"job {over} shares")
        yield self.let("m", "job % rows * share_m")
        yield self.let("n", f"job {over} rows % columns * share_n")
        yield self.let("height", self.least("M - m", "share_m"))
        yield self.let("width", self.least("N - n", "share_n"))
        if self.splits_k:
            yield self.let("k", f"job % shares {over} (rows * columns) * share_k")
        yield self.call("set_tail", "height", "width", self.least("K - k", "share_k") if self.splits_k else "K")
        a = ("m", "k * M") if problem.trans_a else ("m * K", "k")
        b = ("n * K", "k") if problem.trans_b else ("n", "k * N")
        if self.layout.is_nz:
            c0 = self.layout.b_c0
            b = (f"n * {c0}", "k * N") if problem.trans_b else ("n * K", f"k * {c0}")
        yield self.call("set_tensor_a", self.tensor("a", self.offset("M * K", *a)), problem.trans_a)
        yield self.call("set_tensor_b", self.tensor("b", self.offset("K * N", *b)), problem.trans_b)
        if problem.has_bias:
            yield self.call("set_bias", self.tensor("bias", self.offset("N", "n")))
        yield from self.scales()
        if not self.receives_tiles:
            yield self.call("iterate_all", self.tensor("c", self.offset("M * N", "m * N + n")), *[1] * self.splits_k)

    def scales(self) -> Iterator[str]:
        problem = self.problem
        if problem.mx:
            # A scale matrix lies as its own matrix does, but with its pairs innermost.
            yield self.let("pairs", self.ceil("K", str(MX_K_UNIT)))
            for name, start, length, along_k in (
                ("a", "m", "M", not problem.trans_a),
                ("b", "n", "N", problem.trans_b),
            ):
                depth = f"k {self.over} {MX_K_UNIT}"
                pair = (f"{start} * pairs", depth) if along_k else (start, f"{depth} * {length}")
                scale = self.tensor(f"scale_{name}", f"({self.offset(f'{length} * pairs', *pair)}) * 2")
                yield self.call(f"set_tensor_scale_{name}", scale, along_k == (name == "b"))
        if self.layout.is_quantised and problem.dequant == "tensor":
            yield self.call("set_quant_vector", self.tensor("scale", "n"))
        elif self.layout.is_quantised:
            yield self.call("set_quant_scalar", self.scale_value(0))
        elif self.layout.a_bits != self.layout.b_bits:
            yield self.call("set_anti_quant_scalar", self.scale_value(0), self.scale_value(1))

    def scale_value(self, index: int) -> str:
        raise NotImplementedError

    def offset(self, matrix_size: str, across: str, along_k: str = "") -> str:
        parts = (f"matrix * {matrix_size}" * self.is_batch, across, along_k * self.splits_k)
        return " + ".join(filter(None, parts))

    def tile_order(self) -> Iterator[str]:
        """Iterate takes the side that stays in L1 in groups of its step, and moves along the other within a group."""
        m_first = f"{self.member('iterate_order')} == 0"
        yield self.let("down", self.ceil("height", self.member("base_m")))
        yield self.let("across", self.ceil("width", self.member("base_n")))
        yield self.let("moves", self.choose(m_first, "down", "across"))
        yield self.let("stays", self.choose(m_first, "across", "down"))
        yield self.let("step", self.choose(m_first, self.member("step_n"), self.member("step_m")))

    def tile_place(self) -> Iterator[str]:
        m_first, over = f"{self.member('iterate_order')} == 0", self.over
        yield self.let("group", f"tile {over} (moves * step) * step")
        yield self.let("members", self.least("stays - group", "step"))
        yield self.let("moving", f"(tile - group * moves) {over} members")
        yield self.let("staying", "group + (tile - group * moves) % members")
        yield self.let("top", f"({self.choose(m_first, 'moving', 'staying')}) * {self.member('base_m')}")
        yield self.let("left", f"({self.choose(m_first, 'staying', 'moving')}) * {self.member('base_n')}")
        yield self.let("tall", self.least("height - top", self.member("base_m")))
        yield self.let("wide", self.least("width - left", self.member("base_n")))
        yield self.let("corner", self.offset("M * N", "(m + top) * N + n + left"))


def struct_member(field: str, language: str) -> str:
    """The member of TCubeTiling that holds a field."""
    if field in _MEMBERS:
        return _MEMBERS[field][language != "cpp"]
    if language != "cpp":
        return {"step_ka": "step_k_a", "step_kb": "step_k_b"}.get(field, field)
    first, *rest = field.split("_")
    return first + "".join(word.upper() if word.startswith("l0") else word.capitalize() for word in rest)


class _CppKernel(_Kernel):
    over = "/"
    takes_tiles = True

    def let(self, name: str, value: str) -> str:
        return f"const int64_t {name} = {value};"

    def member(self, field: str) -> str:
        return f"tiling.{struct_member(field, 'cpp')}"

    def call(self, name: str, *arguments: object) -> str:
        spelt = (str(item).lower() if isinstance(item, bool) else str(item) for item in arguments)
        return f"mm.{name.title().replace('_', '')}({', '.join(spelt)});"

    def tensor(self, name: str, offset: str) -> str:
        return f"{name}[{offset}]"

    def choose(self, condition: str, if_true: str, if_false: str) -> str:
        return f"{condition} ? {if_true} : {if_false}"

    def scale_value(self, index: int) -> str:
        return f"scale.GetValue({index})"

    def lines(self) -> Iterator[str]:
        if self.is_cube_only:
            yield "#define ASCENDC_CUBE_ONLY"
        yield from ('#include "kernel_operator.h"', '#include "lib/matmul_intf.h"', "", *self._types(), "")
        yield f"__aicore__ inline void Multiply({', '.join(f'GM_ADDR {name}_gm' for name in self.tensors)},"
        yield f"    const TCubeTiling& tiling{', int64_t cores' * self.loops}{', int64_t batch' * self.is_batch})"
        yield from ("{", *indented([*self._set_up(), "", *self.sizes(), *self._work(), "mm.End();"]), "}")

    def _types(self) -> Iterator[str]:
        problem, gm = self.problem, "AscendC::TPosition::GM"
        whole = ", LayoutMode::NORMAL" if self.batch_mode else ""
        for name, form, is_transposed in (("a", "ND", problem.trans_a), ("b", problem.b_format, problem.trans_b)):
            common = f"CubeFormat::{form}, {cpp_type(self.tensors[name])}, {str(is_transposed).lower()}"
            if problem.mx:
                yield f"using {name.upper()}Type = AscendC::MatmulTypeWithScale<{gm}, {gm},"
                yield f"    {common}, {gm}, CubeFormat::ND>;"
            else:
                yield f"using {name.upper()}Type = AscendC::MatmulType<{gm}, {common}{whole}>;"
        place = "AscendC::TPosition::VECIN, CubeFormat::ND_ALIGN" if self.receives_tiles else f"{gm}, CubeFormat::ND"
        c_type = cpp_type(self.layout.cube_c_dtype)
        yield f"using CType = AscendC::MatmulType<{place}, {c_type}{whole and ', false' + whole}>;"
        yield f"using BiasType = AscendC::MatmulType<{gm}, CubeFormat::ND, {cpp_type(problem.bias_dtype)}>;"
        long_rows = f"/* intrinsicsCheck */ {str(any(self.layout.overlong_rows())).lower()}"
        if self.batch_mode:
            config = f"GetNormalConfig({long_rows}, false, false, BatchMode::{self.batch_mode})"
        elif self.layout.writes_through_ub and self.layout.c_bits == 8:
            config = f"GetMDLConfig({long_rows}, false, 0, /* enVecND2NZ */ true)"
        else:
            config = f"GetMDLConfig({long_rows})" if any(self.layout.overlong_rows()) else "CFG_MDL"
        yield f"constexpr MatmulConfig CONFIG = {config};"

    def _set_up(self) -> Iterator[str]:
        for name, dtype in self.tensors.items():
            yield f"AscendC::GlobalTensor<{cpp_type(dtype)}> {name};"
            yield f"{name}.SetGlobalBuffer(reinterpret_cast<__gm__ {cpp_type(dtype)}*>({name}_gm));"
        yield "AscendC::TPipe pipe;"
        if self.problem.mx:
            yield "AscendC::Matmul<AType, BType, CType, BiasType, CONFIG,"
            yield "    AscendC::MatmulCallBackFunc<nullptr, nullptr, nullptr>,"
            yield "    AscendC::Impl::Detail::MatmulWithScalePolicy> mm;"
        else:
            yield "AscendC::Matmul<AType, BType, CType, BiasType, CONFIG> mm;"
        yield "REGIST_MATMUL_OBJ(&pipe, GetSysWorkSpacePtr(), mm, &tiling);"
        if self.layout.writes_through_ub:
            size = "2 * tiling.transLength" if self.layout.converts_in_ub else "tiling.shareUbSize"
            yield "AscendC::TBuf<AscendC::TPosition::VECCALC> scratch;"
            yield f"pipe.InitBuffer(scratch, {size});"
            yield "mm.SetLocalWorkspace(scratch.Get<uint8_t>());"
        if self.receives_tiles:
            yield from self._queues()

    def _queues(self) -> Iterator[str]:
        c_type = cpp_type(self.layout.cube_c_dtype)
        row = f"tiling.baseN * sizeof({c_type})" if self.layout.c_bytes > 1 else "((tiling.baseN + 31) / 32 * 32)"
        queues = [("tiles", "VECOUT", f"tiling.baseM * {row}")]
        if self.layout.dequantises_in_ub:
            queues = [
                ("sums", "VECIN", queues[0][2]),
                ("tiles", "VECOUT", "tiling.baseM * tiling.baseN * sizeof(bfloat16_t)"),
            ]
            queues += [("scales", "VECIN", "tiling.baseN * sizeof(float)")] * (self.problem.dequant == "tensor")
        for name, position, size in queues:
            yield f"AscendC::TQue<AscendC::TPosition::{position}, 1> {name};"
            yield f"pipe.InitBuffer({name}, 1, {size});"

    def _work(self) -> Iterator[str]:
        if self.batch_mode:
            yield self.let("core", "AscendC::GetBlockIdx()")
            yield from self.whole_matrices("core")
            return
        if self.loops:
            yield f"for (int64_t job = AscendC::GetBlockIdx(); job < {self.jobs}; job += cores) {{"
        else:
            yield from (self.let("job", "AscendC::GetBlockIdx()"), "if (job < shares) {")
        yield from indented([*self.one_share(), *(self._tiles() if self.receives_tiles else ())])
        yield "}"

    def _tiles(self) -> Iterator[str]:
        c_type = cpp_type(self.problem.c_dtype)
        receive = ["mm.GetTensorC(out, 0, true);", f"// {t('matmul.code.vector_work')}"]
        body = [
            *self.tile_place(),
            f"AscendC::LocalTensor<{c_type}> out = tiles.AllocTensor<{c_type}>();",
            *(self._dequantise() if self.layout.dequantises_in_ub else receive),
            "tiles.EnQue(out);",
            f"out = tiles.DeQue<{c_type}>();",
            f"AscendC::DataCopyPad(c[corner], out, AscendC::DataCopyExtParams(tall, wide * sizeof({c_type}), 0,",
            f"    (N - wide) * sizeof({c_type}), 0));",
            "tiles.FreeTensor(out);",
        ]
        yield from (*self.tile_order(), "for (int64_t tile = 0; mm.Iterate(); ++tile) {", *indented(body), "}")

    def _dequantise(self) -> Iterator[str]:
        """Row by row, since rows of int32 and of bfloat16 are padded to different lengths."""
        by_column = self.problem.dequant == "tensor"
        yield "AscendC::LocalTensor<int32_t> sum = sums.AllocTensor<int32_t>();"
        yield from ("mm.GetTensorC(sum, 0, true);", "sums.EnQue(sum);", "sum = sums.DeQue<int32_t>();")
        if by_column:
            yield "AscendC::LocalTensor<float> factor = scales.AllocTensor<float>();"
            yield "AscendC::DataCopyPad(factor, scale[n + left],"
            yield "    AscendC::DataCopyExtParams(1, wide * sizeof(float), 0, 0, 0),"
            yield "    AscendC::DataCopyPadExtParams<float>(false, 0, 0, 0));"
            yield from ("scales.EnQue(factor);", "factor = scales.DeQue<float>();")
        else:
            yield "const float factor = scale.GetValue(0);"
        for name, per_block in (("sum_pitch", C0_BYTES // 4), ("out_pitch", C0_BYTES // 2)):
            yield self.let(name, f"(wide + {per_block - 1}) / {per_block} * {per_block}")
        yield "for (int64_t row = 0; row < tall; ++row) {"
        yield from indented([
            "AscendC::LocalTensor<float> real = sum[row * sum_pitch].ReinterpretCast<float>();",
            "AscendC::Cast(real, sum[row * sum_pitch], AscendC::RoundMode::CAST_RINT, wide);",
            "AscendC::PipeBarrier<PIPE_V>();",
            f"AscendC::{'Mul' if by_column else 'Muls'}(real, real, factor, wide);",
            "AscendC::PipeBarrier<PIPE_V>();",
            "AscendC::Cast(out[row * out_pitch], real, AscendC::RoundMode::CAST_RINT, wide);",
        ])  # fmt: skip
        yield from ("}", "sums.FreeTensor(sum);", *["scales.FreeTensor(factor);"] * by_column)


class _PyascKernel(_Kernel):
    over = "//"
    takes_tiles = False

    def let(self, name: str, value: str) -> str:
        return f"{name} = {value}"

    def member(self, field: str) -> str:
        """In 64 bits, as every offset that is computed from it must be."""
        return f"tiling.{struct_member(field, 'pyasc')}" + ".cast(asc.int64)" * (field != "iterate_order")

    def call(self, name: str, *arguments: object) -> str:
        return f"mm.{name}({', '.join(map(str, arguments))})"

    def tensor(self, name: str, offset: str) -> str:
        return f"{name}[{offset}:]"

    def choose(self, condition: str, if_true: str, if_false: str) -> str:
        return f"{if_true} if {condition} else {if_false}"

    def scale_value(self, index: int) -> str:
        return f"scale.get_value({index})"

    def lines(self) -> Iterator[str]:
        yield "@asc.jit(matmul_cube_only=True)" if self.is_cube_only else "@asc.jit"
        yield f"def multiply({', '.join(f'{name}_gm: asc.GlobalAddress' for name in self.tensors)},"
        more = ", cores: int" * self.loops + ", batch: int" * self.is_batch
        yield f"             workspace: asc.GlobalAddress, tiling: asc.adv.TCubeTiling{more}):"
        body = [*self._set_up(), *self.sizes(), *self._work(), "mm.end()"]
        yield from indented(["if asc.ascend_is_aic():", *indented(body)] if self.is_cube_only else body)

    def _set_up(self) -> Iterator[str]:
        problem, whole = self.problem, ", asc.LayoutMode.NORMAL" if self.batch_mode else ""
        for name in self.tensors:
            yield from (f"{name} = asc.GlobalTensor()", f"{name}.set_global_buffer({name}_gm)")
        types = {
            "a": ("ND", f"{problem.trans_a}{whole}"),
            "b": (problem.b_format, f"{problem.trans_b}{whole}"),
            "c": ("ND", f"False{whole}"),
            "bias": ("ND", "False"),
        }
        yield from ("pipe = asc.TPipe()", "mm = asc.adv.Matmul(")
        for name, (form, rest) in types.items():
            dtype = self.tensors.get(name, problem.bias_dtype)
            place = f"asc.TPosition.GM, asc.CubeFormat.{form}"
            yield f"    {name}=asc.adv.MatmulType({place}, asc.{dtype}, {rest}),"
        options = ["intrinsics_limit=True"] * any(self.layout.overlong_rows())
        options += [f"bmm_mode=asc.BatchMode.{self.batch_mode}"] if self.batch_mode else []
        yield f"    matmul_config=asc.adv.get_{'normal' if self.batch_mode else 'mdl'}_config({', '.join(options)}),"
        yield from (")", "asc.adv.register_matmul(pipe, workspace, mm, tiling)")

    def _work(self) -> Iterator[str]:
        if self.batch_mode:
            yield self.let("core", "asc.get_block_idx()")
            yield from self.whole_matrices("core")
            return
        if self.loops:
            yield f"for job in range(asc.get_block_idx(), {self.jobs}, cores):"
        else:
            yield from (self.let("job", "asc.get_block_idx()"), "if job < shares:")
        yield from indented(self.one_share())
