#pragma once
#include "ascendc/host_api/tiling/template_argument.h"

struct RowScaleTiling {
    int64_t rows;
    int64_t rowsPerCore;
    uint32_t cols;
    uint32_t rowBytes;
};

ASCENDC_TPL_ARGS_DECL(RowScale,
    ASCENDC_TPL_DATATYPE_DECL(T, C_DT_FLOAT, C_DT_FLOAT16),
    ASCENDC_TPL_UINT_DECL(BUFFERS, 2, ASCENDC_TPL_UI_RANGE, 1, 1, 2),
);
ASCENDC_TPL_SEL(ASCENDC_TPL_ARGS_SEL(
    ASCENDC_TPL_DATATYPE_SEL(T, C_DT_FLOAT, C_DT_FLOAT16),
    ASCENDC_TPL_UINT_SEL(BUFFERS, ASCENDC_TPL_UI_LIST, 1, 2)),
);
