"""The Matmul object: what it reads and writes of global memory, from its tiling. Its own buffers are not followed."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, NamedTuple

from tiling_tui.cann.kernel.core import Core, CoreStopped
from tiling_tui.cann.kernel.memory import GlobalTensor, LocalTensor
from tiling_tui.cann.kernel.pipes import VECTOR_WRITE
from tiling_tui.cann.kernel.system import require_cube
from tiling_tui.interpreter.ctype import BOOL, ModelType
from tiling_tui.interpreter.model import Model
from tiling_tui.interpreter.values import Pointer, Record

if TYPE_CHECKING:
    from tiling_tui.interpreter.machine import Machine

model = Model()
model.enum("CubeFormat", ("ND", "NZ", "ZN", "ZZ", "NN", "ND_ALIGN", "SCALAR", "VECTOR", "ROW_MAJOR", "COLUMN_MAJOR"))

_TILING_FIELDS = ("M", "N", "Ka", "Kb", "N", "singleCoreM", "singleCoreN", "singleCoreK", "baseM", "baseN")
_ROW_MAJOR = ("ND", "ROW_MAJOR", "VECTOR")
_WHOLE_SHARE_POLICIES = ("MatmulPolicy", "NBuffer33MatmulPolicy")
_SETTINGS_WITHOUT_FOOTPRINT = """
    End SetLocalWorkspace SetWorkspace SetHF32 SetSubBlockIdx SetQuantScalar SetQuantVector SetAntiQuantScalar
    WaitIterateAll WaitGetTensorC SetUserDefInfo SetSelfDefineData
""".split()  # noqa: SIM905


class MatmulShapes(NamedTuple):
    """The whole matrices, this core's share, and one block."""

    whole_m: Any
    whole_n: Any
    k_of_a: Any
    k_of_b: Any
    n_of_c: Any
    m: Any
    n: Any
    k: Any
    base_m: Any
    base_n: Any


class Matmul:
    def __init__(self, m: Machine, kind: ModelType) -> None:
        self.type = kind
        self.shapes = m.cell(m.unknown("unset", "TCubeTiling"))
        self.operands = {name: m.cell(None) for name in ("A", "B", "Bias")}
        """Each a tensor, and whether it is transposed."""
        self.blocks_done = m.cell(0)
        self.runs_ahead = m.cell(False)
        """After an asynchronous Iterate, which starts every block. Each GetTensorC then takes the next."""

    @property
    def is_customised(self) -> bool:
        """A callback does its own copies, and most policies change which parts of C a core gets."""
        callbacks, policy = (*self.type.arguments[5:7], None, None)[:2]
        has_callback = any(function is not False for function in getattr(callbacks, "arguments", ()))
        return has_callback or (policy is not None and getattr(policy, "name", "") not in _WHOLE_SHARE_POLICIES)

    @property
    def is_shared(self) -> bool:
        """With IBShare on both A and B, a block's two vector cores ask for one product."""
        flags = [getattr(operand, "arguments", ())[5:6] for operand in self.type.arguments[:2]]
        return flags == [(True,), (True,)]

    def is_row_major(self, operand: int) -> bool:
        """A, B or C, by its MatmulType. A layout other than plain ND is not followed."""
        arguments: tuple[Any, ...] = (
            getattr(self.type.arguments[operand], "arguments", ()) if len(self.type.arguments) > 2 else ()
        )
        return len(arguments) > 2 and getattr(arguments[1], "name", "") in _ROW_MAJOR and not any(arguments[4:5])


@model.function("GetMDLConfig", "GetNormalConfig", "GetBasicConfig", "GetSpecialMDLConfig", "GetMMConfig")
def _config(m: Machine, *options: Any) -> Any:
    """A configuration chooses how the share is worked through, not which bytes it has."""
    return m.find("CFG_NORM")


@model.type("Matmul", "MatmulImpl")
def _matmul(m: Machine, kind: ModelType) -> Matmul:
    if kind.name == "MatmulImpl":
        require_cube(m.state)
    return Matmul(m, kind)


@model.function("__register_matmul")
def _register(m: Machine, mode: Any, pipe: Any, workspace: Any, *pairs: Any) -> None:
    core: Core = m.state
    is_cube_only = mode != "ASCENDC_CUBE_ONLY"  # The macro's name, unless it is defined.
    require_cube(core, with_vectors=not is_cube_only)
    if core.launch.mix.vectors and core.launch.mix.cubes and core.is_cube != is_cube_only:
        raise CoreServes
    for matmul, tiling in zip(pairs[::2], pairs[1::2], strict=False):
        if type(matmul) is not Matmul:
            raise core.undecided()
        _init(m, matmul, tiling)


class CoreServes(CoreStopped):
    """The core leaves the kernel's own code: in a mixed kernel, the cube core only serves its vector cores."""


@model.method(Matmul, "Init")
def _init(m: Machine, matmul: Matmul, tiling: Any, *_: Any) -> None:
    record = m.load(tiling) if type(tiling) is Pointer else tiling
    if type(record) is Record and all(name in record.fields for name in _TILING_FIELDS):
        m.store(matmul.shapes, MatmulShapes(*(record[name] for name in _TILING_FIELDS)))


@model.method(Matmul, *_SETTINGS_WITHOUT_FOOTPRINT)
def _no_footprint(m: Machine, matmul: Matmul, *arguments: Any) -> None:
    if m.callee == "End":
        m.store(matmul.blocks_done, 0)


@model.method(Matmul, "SetTensorA", "SetTensorB", "SetBias")
def _set_operand(m: Machine, matmul: Matmul, tensor: Any, is_transposed: Any = False) -> None:
    m.store(matmul.operands[m.callee.removeprefix("Set").removeprefix("Tensor")], (tensor, is_transposed))
    m.store(matmul.blocks_done, 0)


@model.method(Matmul, "DisableBias", "ClearBias")
def _drop_bias(m: Machine, matmul: Matmul) -> None:
    m.store(matmul.operands["Bias"], None)


@model.method(Matmul, "SetTail", "SetSingleShape")
def _set_share(m: Machine, matmul: Matmul, *sizes: Any) -> None:
    given = {name: size for name, size in zip("mnk", sizes, strict=False) if size != -1}
    m.store(matmul.shapes, MatmulShapes(*matmul.shapes.value)._replace(**given))


@model.method(Matmul, "SetOrgShape")
def _set_whole(
    m: Machine, matmul: Matmul, rows: Any, columns: Any, k_of_a: Any, k_of_b: Any = None, n_of_c: Any = 0
) -> None:
    rest = MatmulShapes(*matmul.shapes.value)[5:]
    m.store(
        matmul.shapes,
        MatmulShapes(rows, columns, k_of_a, k_of_a if k_of_b is None else k_of_b, n_of_c or columns, *rest),
    )


def _matrix(core: Core, tensor: GlobalTensor, rows: Any, columns: Any, pitch: Any, writes: bool = False) -> None:
    strides = ((pitch * tensor.width, rows),)
    core.access_global(
        tensor, columns * tensor.width, rows, columns, pitch, strides=strides, write="copy" if writes else None
    )


def _read_operands(core: Core, matmul: Matmul, shapes: MatmulShapes) -> None:
    layouts = {
        "A": ((shapes.m, shapes.k, shapes.k_of_a), (shapes.k, shapes.m, shapes.whole_m)),
        "B": ((shapes.k, shapes.n, shapes.whole_n), (shapes.n, shapes.k, shapes.k_of_b)),
        "Bias": ((1, shapes.n, 0),),
    }
    for number, (name, layout) in enumerate(layouts.items()):
        tensor, is_transposed = matmul.operands[name].value or (None, False)
        if type(tensor) is GlobalTensor and (name == "Bias" or matmul.is_row_major(number)):
            _matrix(core, tensor, *layout[bool(is_transposed)])
        elif name != "Bias" and type(tensor) is not LocalTensor:
            core.m.note_gap("operation", core.m.callee)


def _write_share(core: Core, matmul: Matmul, shapes: MatmulShapes, result: Any, atomic: Any) -> None:
    if type(result) is not GlobalTensor or not matmul.is_row_major(2):
        raise core.undecided()
    was_atomic = core.is_atomic.value
    core.m.store(core.is_atomic, was_atomic or bool(atomic))
    _matrix(core, result, shapes.m, shapes.n, shapes.n_of_c, writes=True)
    core.m.store(core.is_atomic, was_atomic)


def _block_count(shapes: MatmulShapes) -> Any:
    if shapes.m <= 0 or shapes.n <= 0 or shapes.k <= 0 or shapes.base_m <= 0 or shapes.base_n <= 0:
        return 0
    return -(-shapes.m // shapes.base_m) * -(-shapes.n // shapes.base_n)


def _share_of(m: Machine, matmul: Matmul) -> MatmulShapes:
    shapes = MatmulShapes(*matmul.shapes.value)
    # What the library makes of an empty or negative share is not documented.
    if matmul.is_customised or not _block_count(shapes):
        raise m.state.undecided()
    return shapes


@model.method(Matmul, "IterateAll")
def _iterate_all(m: Machine, matmul: Matmul, result: Any, atomic: Any = 0, in_sequence: Any = False, *_: Any) -> None:
    core, shapes = m.state, _share_of(m, matmul)
    if matmul.is_shared and not core.is_cube and core.index % core.launch.mix.vectors:
        return
    _read_operands(core, matmul, shapes)
    _write_share(core, matmul, shapes, None if in_sequence else result, atomic)


@model.method(Matmul, "Iterate", returns=BOOL)
def _iterate(m: Machine, matmul: Matmul, *_: Any) -> Any:
    shapes, done = _share_of(m, matmul), matmul.blocks_done.value
    if matmul.is_shared:
        raise m.state.undecided()
    runs_ahead = any(argument is False for argument in m.targs)
    m.store(matmul.runs_ahead, runs_ahead)
    if runs_ahead or done == 0:
        _read_operands(m.state, matmul, shapes)
    if runs_ahead:
        return m.unknown("call", m.callee, BOOL)
    more = done < _block_count(shapes)
    m.store(matmul.blocks_done, done + 1 if more else 0)
    return bool(more)


@model.method(Matmul, "GetTensorC")
def _get_block(m: Machine, matmul: Matmul, result: Any = None, atomic: Any = 0, in_sequence: Any = False) -> None:
    """Blocks that go to their places in C are counted all at once, with the last of them."""
    shapes = _share_of(m, matmul)
    runs_ahead = matmul.runs_ahead.value
    if type(result) is LocalTensor and (in_sequence or runs_ahead):
        block = min(shapes.m, shapes.base_m) * min(shapes.n, shapes.base_n) * result.width
        size = result.length if runs_ahead else block  # From the workspace, as much is copied as the tensor holds.
        m.state.access_local(result, size, VECTOR_WRITE, shapes.base_m, shapes.base_n)
        m.state.order.wait(None, None)
    elif type(result) is not GlobalTensor or in_sequence or runs_ahead or not matmul.blocks_done.value:
        raise m.state.undecided()
    elif matmul.blocks_done.value == _block_count(shapes):
        _write_share(m.state, matmul, shapes, result, atomic)
