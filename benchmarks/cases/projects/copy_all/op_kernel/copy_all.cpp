#include "kernel_operator.h"
using namespace AscendC;

constexpr uint32_t TILE = 1024;

extern "C" __global__ __aicore__ void copy_all(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    if (TILING_KEY_IS(1)) {
        TPipe pipe;
        TQueBind<TPosition::VECIN, TPosition::VECOUT, 1> queue;
        pipe.InitBuffer(queue, 2, TILE * sizeof(DTYPE_X));
        GlobalTensor<DTYPE_X> from, to;
        from.SetGlobalBuffer((__gm__ DTYPE_X*)x);
        to.SetGlobalBuffer((__gm__ DTYPE_X*)y);
        for (uint64_t i = 0; i < data.tiles; i++) {
            uint64_t at = i * TILE;
            uint32_t count = data.total - at < TILE ? data.total - at : TILE;
            uint32_t paddedCount = (count + 7) / 8 * 8;
            LocalTensor<DTYPE_X> tile = queue.AllocTensor<DTYPE_X>();
            DataCopy(tile, from[at], paddedCount);
            queue.EnQue(tile);
            tile = queue.DeQue<DTYPE_X>();
            DataCopy(to[at], tile, paddedCount);
            queue.FreeTensor(tile);
        }
    }
}
