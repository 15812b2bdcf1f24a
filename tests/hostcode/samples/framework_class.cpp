/*! A tiling class that a framework drives through virtual methods. Its base class is in a header. */
#include "tiling_base/tiling_templates_registry.h"

#define OPS_RETURN_IF(cond, ...)      \
    do {                              \
        if (cond) {                   \
            OP_LOGE(__VA_ARGS__);     \
            return ge::GRAPH_FAILED;  \
        }                             \
    } while (false)

using namespace ge;
using Ops::NN::TilingBaseClass;

namespace optiling {
namespace {
const std::unordered_map<ge::DataType, matmul_tiling::DataType> DTYPE_MAP = {
    {ge::DT_FLOAT16, matmul_tiling::DataType::DT_FLOAT16},
    {ge::DT_BF16, matmul_tiling::DataType::DT_BF16},
};
constexpr uint64_t RESERVED_UB = 8UL * 1024UL;
}

struct ScoreParams {
    int64_t rows = 0;
    int64_t heads = 0;
    ge::DataType dtype = ge::DT_UNDEFINED;
    bool operator==(const ScoreParams& other) const { return rows == other.rows; }
};

class ScoreTiling final : public TilingBaseClass {
public:
    explicit ScoreTiling(gert::TilingContext* context) : TilingBaseClass(context) { Reset(); }
    ~ScoreTiling() override = default;

protected:
    [[nodiscard]] bool IsCapable() override { return true; }
    ge::graphStatus GetPlatformInfo() override;
    ge::graphStatus GetShapeAttrsInfo() override;
    ge::graphStatus DoLibApiTiling() override;

private:
    void Reset() noexcept {}
    static constexpr int32_t HEAD_DIM = 128;
    ScoreParams params_;
    uint64_t l1Size_{0};
    ScoreTilingData tilingData_;
};

ge::graphStatus ScoreTiling::GetPlatformInfo()
{
    auto info = context_->GetPlatformInfo();
    OP_CHECK_NULL_WITH_CONTEXT(context_, info);
    auto platform = platform_ascendc::PlatformAscendC(info);
    platform.GetCoreMemSize(platform_ascendc::CoreMemType::L1, l1Size_);
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus ScoreTiling::GetShapeAttrsInfo()
{
    params_.rows = context_->GetInputShape(0)->GetStorageShape().GetDim(1);
    params_.dtype = context_->GetInputDesc(0)->GetDataType();
    return ge::GRAPH_SUCCESS;
}

ge::graphStatus ScoreTiling::DoLibApiTiling()
{
    OPS_RETURN_IF(params_.rows <= 0, context_->GetNodeName(), "rows is %ld", params_.rows);
    auto found = DTYPE_MAP.find(params_.dtype);
    OPS_RETURN_IF(found == DTYPE_MAP.end(), context_->GetNodeName(), "bad dtype");
    matmul_tiling::MatmulApiTiling bmm(platform_ascendc::PlatformAscendC(context_->GetPlatformInfo()));
    bmm.SetAType(matmul_tiling::TPosition::GM, matmul_tiling::CubeFormat::ND, DTYPE_MAP.at(params_.dtype), false);
    bmm.SetBType(matmul_tiling::TPosition::GM, matmul_tiling::CubeFormat::ND, found->second, true);
    bmm.SetShape(params_.rows, params_.rows, HEAD_DIM);
    bmm.SetBufferSpace(l1Size_, -1);
    OP_TILING_CHECK(bmm.GetTiling(tilingData_.bmm1) == -1,
                    VECTOR_INNER_ERR_REPORT_TILIING(context_->GetNodeName(), "bmm1 " "failed"),
                    return ge::GRAPH_FAILED);
    return ge::GRAPH_SUCCESS;
}

REGISTER_TILING_TEMPLATE("Score", ScoreTiling, 100);
IMPL_OP_OPTILING(Score).Tiling(TilingScore).TilingParse<ScoreCompileInfo>(Prepare);
}  // namespace optiling
