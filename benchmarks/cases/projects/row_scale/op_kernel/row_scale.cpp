// y[r, c] = x[r, c] * weight[c]
#include "kernel_operator.h"
#include "row_scale_tiling.h"
using namespace AscendC;

template <typename T, uint32_t BUFFERS>
__global__ __aicore__ void row_scale(GM_ADDR x, GM_ADDR weight, GM_ADDR y, GM_ADDR workspace, GM_ADDR tiling)
{
    REGISTER_TILING_DEFAULT(RowScaleTiling);
    GET_TILING_DATA_WITH_STRUCT(RowScaleTiling, data, tiling);
    GlobalTensor<T> xGm, weightGm, yGm;
    xGm.SetGlobalBuffer((__gm__ T*)x);
    weightGm.SetGlobalBuffer((__gm__ T*)weight);
    yGm.SetGlobalBuffer((__gm__ T*)y);

    TPipe pipe;
    TQue<TPosition::VECIN, 1> rowsIn, weights;
    TQue<TPosition::VECOUT, 1> rowsOut;
    pipe.InitBuffer(rowsIn, BUFFERS, data.rowBytes);
    pipe.InitBuffer(rowsOut, BUFFERS, data.rowBytes);
    pipe.InitBuffer(weights, 1, data.rowBytes);

    const DataCopyExtParams oneRow{1, static_cast<uint32_t>(data.cols * sizeof(T)), 0, 0, 0};
    const DataCopyPadExtParams<T> unpadded{false, 0, 0, 0};
    LocalTensor<T> factors = weights.AllocTensor<T>();
    DataCopyPad(factors, weightGm, oneRow, unpadded);
    weights.EnQue(factors);
    factors = weights.DeQue<T>();

    int64_t first = GetBlockIdx() * data.rowsPerCore;
    int64_t end = first + data.rowsPerCore < data.rows ? first + data.rowsPerCore : data.rows;
    for (int64_t row = first; row < end; row++) {
        LocalTensor<T> in = rowsIn.AllocTensor<T>();
        DataCopyPad(in, xGm[row * data.cols], oneRow, unpadded);
        rowsIn.EnQue(in);
        in = rowsIn.DeQue<T>();
        LocalTensor<T> out = rowsOut.AllocTensor<T>();
        Mul(out, in, factors, data.cols);
        rowsIn.FreeTensor(in);
        rowsOut.EnQue(out);
        out = rowsOut.DeQue<T>();
        DataCopyPad(yGm[row * data.cols], out, oneRow);
        rowsOut.FreeTensor(out);
    }
    weights.FreeTensor(factors);
}
