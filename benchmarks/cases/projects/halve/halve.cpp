#include "kernel_operator.h"
#include "halve_tiling.h"
using namespace AscendC;

constexpr uint32_t TILE = 1024;

extern "C" __global__ __aicore__ void halve(GM_ADDR x, GM_ADDR y, GM_ADDR tiling)
{
    uint64_t length = ((__gm__ HalveTiling*)tiling)->length;
    GlobalTensor<float> from, to;
    from.SetGlobalBuffer((__gm__ float*)x);
    to.SetGlobalBuffer((__gm__ float*)y);
    TPipe pipe;
    TQue<TPosition::VECIN, 1> inputs;
    TQue<TPosition::VECOUT, 1> outputs;
    pipe.InitBuffer(inputs, 2, TILE * sizeof(float));
    pipe.InitBuffer(outputs, 2, TILE * sizeof(float));
    for (uint64_t at = GetBlockIdx() * TILE; at < length; at += GetBlockNum() * TILE) {
        uint32_t count = length - at < TILE ? (length - at + 7) / 8 * 8 : TILE;
        LocalTensor<float> in = inputs.AllocTensor<float>();
        DataCopy(in, from[at], count);
        inputs.EnQue(in);
        in = inputs.DeQue<float>();
        LocalTensor<float> out = outputs.AllocTensor<float>();
        Muls(out, in, 0.5f, count);
        inputs.FreeTensor(in);
        outputs.EnQue(out);
        out = outputs.DeQue<float>();
        DataCopy(to[at], out, count);
        outputs.FreeTensor(out);
    }
}
