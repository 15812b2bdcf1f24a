#include "register/tilingdata_base.h"

namespace optiling {
BEGIN_TILING_DATA_DEF(GeluTilingData)
    TILING_DATA_FIELD_DEF(uint64_t, total);    // elements in x
    TILING_DATA_FIELD_DEF(uint64_t, perCore);  // elements for each core; the last core takes what is left
    TILING_DATA_FIELD_DEF(uint32_t, tile);     // elements in UB at a time
END_TILING_DATA_DEF;

REGISTER_TILING_DATA_CLASS(Gelu, GeluTilingData)
}
