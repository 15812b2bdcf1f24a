#include <algorithm>
#include "log/log.h"
#include "util/math_util.h"
#include "tiling/platform/platform_ascendc.h"
#include "../op_kernel/row_scale_tiling.h"

namespace optiling {
struct RowScaleChip {
    int64_t cores;
    uint64_t ubSize;
};

static ge::graphStatus ReadChip(gert::TilingParseContext* context)
{
    auto chip = context->GetCompiledInfo<RowScaleChip>();
    platform_ascendc::PlatformAscendC platform(context->GetPlatformInfo());
    chip->cores = platform.GetCoreNumAiv();
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::UB, chip->ubSize);
    return ge::GRAPH_SUCCESS;
}

static ge::graphStatus Tile(gert::TilingContext* context)
{
    auto chip = context->GetCompileInfo<RowScaleChip>();
    const gert::Shape& x = context->GetInputShape(0)->GetStorageShape();
    OP_CHECK_IF(x.GetDimNum() != 2 || x.GetShapeSize() == 0, OP_LOGE(context, "x is no matrix"), return ge::GRAPH_FAILED);
    int64_t rows = x.GetDim(0);
    int64_t cols = x.GetDim(1);
    OP_CHECK_IF(context->GetInputShape(1)->GetStorageShape().GetShapeSize() != cols,
                OP_LOGE(context, "weight is not one row"), return ge::GRAPH_FAILED);
    ge::DataType dtype = context->GetInputDesc(0)->GetDataType();
    int64_t rowBytes = Ops::Base::CeilAlign<int64_t>(cols * ge::GetSizeByDataType(dtype), 32);
    OP_CHECK_IF(3 * rowBytes > chip->ubSize, OP_LOGE(context, "a row is too long"), return ge::GRAPH_FAILED);
    uint32_t buffers = 5 * rowBytes <= chip->ubSize ? 2 : 1;

    auto data = context->GetTilingData<RowScaleTiling>();
    data->rows = rows;
    data->rowsPerCore = Ops::Base::CeilDiv(rows, std::min(chip->cores, *context->GetAttrs()->GetInt(0)));
    data->cols = cols;
    data->rowBytes = rowBytes;
    context->SetBlockDim(Ops::Base::CeilDiv(rows, data->rowsPerCore));
    ASCENDC_TPL_SEL_PARAM(context, static_cast<uint32_t>(dtype), buffers);
    return ge::GRAPH_SUCCESS;
}

IMPL_OP_OPTILING(RowScale).Tiling(Tile).TilingParse<RowScaleChip>(ReadChip);
}
