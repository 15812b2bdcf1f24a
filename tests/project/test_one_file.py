"""Programs with a `main` that launches the kernel."""

import pytest

from tiling_tui.core.catalogue import word
from tiling_tui.jobs.project import check_project_document

PROGRAM = """
BEGIN_TILING_DATA_DEF(Sent) TILING_DATA_FIELD_DEF(int32_t, count); END_TILING_DATA_DEF;
struct Tiling {{ uint32_t count; }};
__global__ __vector__ void fill(GM_ADDR y, GM_ADDR tiling) {{
    Tiling own;
    *(uint32_t*)&own = *(__gm__ uint32_t*)tiling;
    GlobalTensor<float> to; to.SetGlobalBuffer((__gm__ float*)y);
    InitOutput(to, own.count);
}}
int main(int argc, char** argv) {{
    uint8_t *y, *onDevice, *pinned, *result, *heap = (uint8_t*)malloc(4);
    aclrtMalloc((void**)&y, 256, 0); aclrtMalloc((void**)&onDevice, 4, 0);
    aclrtMallocHost((void**)&pinned, 4); aclrtMallocHost((void**)&result, 256);
    Sent sent; sent.set_count(64);
    {steps}
    aclrtMemcpy(onDevice, 4, pinned, 4, ACL_MEMCPY_HOST_TO_DEVICE);
    fill<<<1, nullptr, nullptr>>>(y, onDevice);
    aclrtMemcpy(result, 256, y, 256, ACL_MEMCPY_DEVICE_TO_HOST);
}}
"""
SAVED = "sent.SaveToBuffer(pinned, 4);"


@pytest.fixture
def check(tmp_path):
    def run(steps, **fields):
        (tmp_path / "fill.asc").write_text(PROGRAM.format(steps=steps))
        return check_project_document({"project": str(tmp_path), "fixes": False, **fields})

    return run


@pytest.mark.parametrize(
    ("steps", "status"),
    [
        ("sent.SaveToBuffer(heap, 4); aclrtMemcpy(pinned, 4, heap, 4, ACL_MEMCPY_HOST_TO_HOST);", "ok"),
        ("((Tiling*)heap)->count = 64; memcpy_s(pinned, 4, heap, 4);", "ok"),
        ("*(int*)heap = 64; sent.set_count(*(int*)heap); memcpy(pinned, &sent, 4);", "ok"),
        ("memset(pinned, 0, 4); ((Tiling*)pinned)->count += 64;", "ok"),
        (SAVED + "*(int*)pinned = 32;", "illegal"),
        (SAVED + "Retile(pinned);", "unknown"),
        (SAVED + 'ReadFile("tiling.bin", 4, pinned, 4);', "unknown"),
        (SAVED + "aclrtMemcpy(pinned, 4, y, 4, ACL_MEMCPY_DEVICE_TO_HOST);", "unknown"),
    ],
)
def test_a_tiling_struct_is_followed_through_the_hosts_memory(check, steps, status):
    report = check(steps)
    assert report.status == status
    assert status != "ok" or report.fields["launch"]["tiling_data"] == {"count": 64}


def test_a_program_that_launches_nothing_is_not_cleared(check):
    assert check("if (argc != 2) return 1;").status == "unknown"


def test_a_macro_from_the_build_can_be_given(check):
    steps = "sent.set_count(COUNT);" + SAVED
    assert "--set COUNT=" in word(check(steps).fields["unknown"][0])
    assert check(steps, values={"COUNT": 64}).status == "ok"
