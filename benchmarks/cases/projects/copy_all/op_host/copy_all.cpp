#include "register/op_def_registry.h"
#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(CopyAllTiling)
    TILING_DATA_FIELD_DEF(uint64_t, total);
    TILING_DATA_FIELD_DEF(uint64_t, tiles);
END_TILING_DATA_DEF;
REGISTER_TILING_DATA_CLASS(CopyAll, CopyAllTiling)

static ge::graphStatus Tile(gert::TilingContext* context)
{
    uint64_t total = context->GetInputShape(0)->GetStorageShape().GetShapeSize();
    if (total == 0) {
        return ge::GRAPH_FAILED;
    }
    CopyAllTiling tiling;
    tiling.set_total(total);
    tiling.set_tiles((total + 1023) / 1024);
    tiling.SaveToBuffer(context->GetRawTilingData()->GetData(), context->GetRawTilingData()->GetCapacity());
    context->SetBlockDim(1);
    context->SetTilingKey(1);
    return ge::GRAPH_SUCCESS;
}
}

namespace ops {
class CopyAll : public OpDef {
public:
    explicit CopyAll(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT});
        this->AICore().SetTiling(optiling::Tile).AddConfig("ascend910b");
    }
};
OP_ADD(CopyAll);
}
