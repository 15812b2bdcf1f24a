// y = x / (1 + exp(-1.5957691 * (x + 0.044715 * x^3))), the tanh form of GELU.
#include "kernel_operator.h"

using namespace AscendC;

constexpr int32_t BUFFER_NUM = 2;

template <typename T>
class KernelGelu {
public:
    __aicore__ inline void Init(GM_ADDR x, GM_ADDR y, uint64_t total, uint64_t perCore, uint32_t tileLength)
    {
        uint64_t start = GetBlockIdx() * perCore;
        length = total - start < perCore ? total - start : perCore;
        tile = tileLength;
        xGm.SetGlobalBuffer((__gm__ T*)x + start, length);
        yGm.SetGlobalBuffer((__gm__ T*)y + start, length);
        pipe.InitBuffer(inQueue, BUFFER_NUM, tile * sizeof(T));
        pipe.InitBuffer(outQueue, BUFFER_NUM, tile * sizeof(T));
        pipe.InitBuffer(cubeBuf, tile * sizeof(T));
        pipe.InitBuffer(expBuf, tile * sizeof(T));
    }

    __aicore__ inline void Process()
    {
        for (uint64_t done = 0; done < length; done += tile) {
            uint32_t count = length - done < tile ? length - done : tile;
            CopyIn(done, count);
            Compute(count);
            CopyOut(done, count);
        }
    }

private:
    __aicore__ inline void CopyIn(uint64_t offset, uint32_t count)
    {
        LocalTensor<T> x = inQueue.AllocTensor<T>();
        DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        DataCopyPad(x, xGm[offset], copy, DataCopyPadExtParams<T>{false, 0, 0, 0});
        inQueue.EnQue(x);
    }

    __aicore__ inline void Compute(uint32_t count)
    {
        LocalTensor<T> x = inQueue.DeQue<T>();
        LocalTensor<T> y = outQueue.AllocTensor<T>();
        LocalTensor<T> cube = cubeBuf.Get<T>();
        LocalTensor<T> e = expBuf.Get<T>();
        Mul(cube, x, x, count);
        Mul(cube, cube, x, count);
        Muls(cube, cube, static_cast<T>(0.044715), count);
        Add(e, cube, x, count);
        Muls(e, e, static_cast<T>(-1.5957691), count);
        Exp(e, e, count);
        Adds(e, e, static_cast<T>(1), count);
        Div(y, x, e, count);
        outQueue.EnQue(y);
        inQueue.FreeTensor(x);
    }

    __aicore__ inline void CopyOut(uint64_t offset, uint32_t count)
    {
        LocalTensor<T> y = outQueue.DeQue<T>();
        DataCopyExtParams copy{1, static_cast<uint32_t>(count * sizeof(T)), 0, 0, 0};
        DataCopyPad(yGm[offset], y, copy);
        outQueue.FreeTensor(y);
    }

    TPipe pipe;
    TQue<TPosition::VECIN, 1> inQueue;
    TQue<TPosition::VECOUT, 1> outQueue;
    TBuf<TPosition::VECCALC> cubeBuf, expBuf;
    GlobalTensor<T> xGm, yGm;
    uint64_t length;
    uint32_t tile;
};

extern "C" __global__ __aicore__ void gelu(GM_ADDR x, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    GET_TILING_DATA(data, tiling);
    KernelGelu<DTYPE_X> op;
    op.Init(x, y, data.total, data.perCore, data.tile);
    op.Process();
}
