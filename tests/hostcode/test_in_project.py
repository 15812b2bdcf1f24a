"""The tiling object in a project's host code, where GetTiling returns what is predicted."""

from types import SimpleNamespace

import pytest

from tests.hostcode.following import CHIP
from tiling_tui.cann.hostcode.in_project import tiler_faults, with_tiler
from tiling_tui.cann.project.host_api import HOST_API
from tiling_tui.core.source import Source
from tiling_tui.interpreter.loading import Loader
from tiling_tui.interpreter.machine import Machine


def followed(lines, refused=False):
    code = f"""using namespace matmul_tiling;
    int Tile() {{
        MatmulApiTiling mm; TCubeTiling tiling;
        mm.SetAType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
        mm.SetBType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT16);
        mm.SetCType(TPosition::GM, CubeFormat::ND, DataType::DT_FLOAT);
        mm.SetShape(512, 640, 256); mm.SetOrgShape(512, 640, 256);
        {lines}
    }}"""
    m = Machine(Loader(lambda name: Source(name, code)).load(["op.cpp"], with_tiler(HOST_API)))
    m.reset(SimpleNamespace(chip=CHIP))
    result = m.call("Tile", [])
    return result, [(fault.cause, fault.severity) for fault in tiler_faults(m, refused=refused)]


def test_the_predicted_tiling_reaches_the_code():
    assert followed("mm.SetFixSplit(64, 128); mm.GetTiling(tiling); return tiling.get_baseM() + tiling.N;") == (704, [])


@pytest.mark.parametrize(("refused", "severity"), [(False, "error"), (True, "warning")])
def test_a_failure_is_an_error_unless_the_host_refuses_the_case(refused, severity):
    result = followed("mm.SetFixSplit(256, 256); return mm.GetTiling(tiling);", refused)
    assert result == (-1, [("fix-split-exceeds-l0c", severity)])


def test_a_rule_of_one_template_is_only_a_warning():
    _, faults = followed("mm.SetFixSplit(128, 128); mm.GetTiling(tiling); tiling.set_stepN(7); return 0;")
    assert ("depth-step-mismatch", "warning") in faults
