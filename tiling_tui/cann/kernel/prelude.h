// What a kernel gets from CANN's headers, as far as it bears on extents. Calls are modelled in Python, beside this file.

#define __inout_pipe__(...)
#define __in_pipe__(...)
#define __out_pipe__(...)
#define __schedmode__(...)
#define GM_ADDR uint8_t*
#define likely(condition) (condition)
#define unlikely(condition) (condition)

// A device build compiles every assertion to nothing.
#define ASSERT(...)
#define ASCENDC_ASSERT(...)
#define ASCENDC_DEBUG_ASSERT(...)
#define ascendc_assert(...)
#define assert(...)
#define KERNEL_LOG(...)

#define g_coreType __core_kind()
#define ASCEND_IS_AIV (g_coreType != AIC)
#define ASCEND_IS_AIC (g_coreType == AIC)
#define ASCEND_IS_NOT_AIV (g_coreType != AIV)
#define ASCEND_IS_NOT_AIC (g_coreType != AIC)
#define KERNEL_TASK_TYPE_DEFAULT(kind) __task_type(kind, true)
#define KERNEL_TASK_TYPE(key, kind) if (TILING_KEY_IS(key)) __task_type(kind, false)
#define ENABLE_DETERMINISTIC()

#define __spelling(text) #text
#define __expansion(macro) __spelling(macro)
#define REGIST_MATMUL_OBJ(...) __register_matmul(__expansion(ASCENDC_CUBE_ONLY), __VA_ARGS__)

constexpr uint16_t ONE_BLK_SIZE = 32;
constexpr uint32_t ONE_BLOCK_SIZE = 32, VECTOR_REG_WIDTH = 256, CACHE_LINE_SIZE = 64, TMP_UB_SIZE = 8192;
constexpr uint32_t ONE_BLK_HALF_NUM = 16, ONE_BLK_FLOAT_NUM = 8, ONE_REPEAT_HALF_SIZE = 128, ONE_REPEAT_FLOAT_SIZE = 64;
constexpr uint32_t HALF_REPEAT_SIZE = 128, FLOAT_REPEAT_SIZE = 64, BRCB_BROADCAST_NUMBER = 8;
constexpr int32_t ONE_REPEAT_BYTE_SIZE = 256, MAX_REPEAT_TIMES = 255, DEFAULT_BLK_NUM = 8, DEFAULT_BLK_STRIDE = 1;
constexpr int32_t DEFAULT_C0_SIZE = 32, DEFAULT_BLOCK_SIZE = 256, BLOCK_CUBE = 16, CUBE_MAX_SIZE = 256, HALF_FACTOR = 2;
constexpr int32_t B16_DATA_NUM_PER_REPEAT = 128, B32_DATA_NUM_PER_REPEAT = 64, NCHW_CONV_ADDR_LIST_SIZE = 16;
constexpr int32_t ONE_BYTE_BIT_SIZE = 8, FULL_MASK_LEN = 128, HALF_MASK_LEN = 64, BYTE_PER_FRACTAL = 512;
constexpr uint8_t DEFAULT_REPEAT_STRIDE = 8, HALF_DEFAULT_REPEAT_STRIDE = 4, ONE_FOURTH_DEFAULT_REPEAT_STRIDE = 2;
constexpr uint8_t B8_BYTE_SIZE = 1, B16_BYTE_SIZE = 2, B32_BYTE_SIZE = 4, B64_BYTE_SIZE = 8;
constexpr uint8_t B16_DATA_NUM_PER_BLOCK = 16, B32_DATA_NUM_PER_BLOCK = 8;
constexpr uint8_t DEFAULT_DATA_COPY_NBURST = 1, DEFAULT_DATA_COPY_STRIDE = 0;
constexpr uint32_t F32_INF = 0x7f800000, F32_NEG_INF = 0xff800000, F32_NAN = 0x7fc00000;
constexpr uint64_t FULL_MASK = 0xffffffffffffffff, MASK_PLACEHOLDER = 0;
constexpr uint64_t MASK_PLACEHOLDER_LIST[2] = {0, 0};

enum class CacheLine { SINGLE_CACHE_LINE, ENTIRE_DATA_CACHE };
enum class DcciDst { CACHELINE_ALL, CACHELINE_UB, CACHELINE_OUT, CACHELINE_ATOMIC };
enum class CacheMode { CACHE_MODE_DISABLE, CACHE_MODE_NORMAL, CACHE_MODE_LAST, CACHE_MODE_PERSISTENT };
enum class CacheRwMode { READ = 1, WRITE, RW };
enum class PaddingMode { Normal, Compact };
enum class MemDsbT { ALL, DDR, UB, SEQ };
enum class LayoutMode { NONE, BSNGD, SBNGD, BNGS1S2, NORMAL };
enum class DataFormat { ND, NZ, NCHW, NC1HWC0, NHWC };

namespace Pattern::Reduce {
struct AR {};
struct RA {};
}

template <typename T, typename U> struct IsSameType { static constexpr bool value = std::is_same<T, U>::value; };
template <bool B, typename T, typename U> struct Conditional { using type = typename std::conditional<B, T, U>::type; };
template <typename T> using PrimT = T;
namespace Std = std;

constexpr uint32_t __ceil_quotient(uint32_t a, uint32_t b) { return (a + b - 1) / b; }
constexpr uint32_t DivCeil(uint32_t a, uint32_t b) { return __ceil_quotient(a, b); }
constexpr uint32_t AlignUp(uint32_t a, uint32_t b) { return __ceil_quotient(a, b) * b; }
constexpr uint32_t ConstCeil(uint32_t a, uint32_t b) { return __ceil_quotient(a, b); }
constexpr int32_t CeilDivision(int32_t a, int32_t b) { return b == 0 ? 0 : (a + b - 1) / b; }
constexpr int16_t GetDataBlockSizeInBytes() { return 32; }
constexpr uint32_t GetVecLen() { return 256; }
constexpr uint32_t GetUbBlockSize() { return 32; }

// The members stand in the order of the constructor's arguments.
struct DataCopyParams {
    uint16_t blockCount = 1, blockLen = 0;
    union { uint16_t srcStride = 0; uint16_t srcGap; };
    union { uint16_t dstStride = 0; uint16_t dstGap; };
};
struct DataCopyExtParams {
    uint16_t blockCount = 1;
    uint32_t blockLen = 0;
#if __NPU_ARCH__ == 3510
    int64_t srcStride = 0, dstStride = 0;
#else
    uint32_t srcStride = 0, dstStride = 0;
#endif
    uint32_t rsv = 0;
};
struct DataCopyPadParams { bool isPad = false; uint8_t leftPadding = 0, rightPadding = 0; uint64_t paddingValue = 0; };
template <typename T>
struct DataCopyPadExtParams { bool isPad = false; uint8_t leftPadding = 0, rightPadding = 0; T paddingValue = 0; };
struct UnaryRepeatParams {
    uint16_t dstBlkStride = 1, srcBlkStride = 1;
    uint8_t dstRepStride = 8, srcRepStride = 8;
    bool halfBlock = false;
};
struct BinaryRepeatParams {
    uint8_t dstBlkStride = 1, src0BlkStride = 1, src1BlkStride = 1, dstRepStride = 8, src0RepStride = 8, src1RepStride = 8;
};
struct BinaryConfig { int8_t scalarTensorIndex = 1; };
struct BinaryDefaultType {};
struct CopyRepeatParams { uint16_t dstStride = 0, srcStride = 0, dstRepeatSize = 8, srcRepeatSize = 8; };
struct BrcbRepeatParams { uint16_t dstBlkStride = 1, dstRepStride = 8; };
struct GatherMaskParams { uint8_t src0BlockStride = 1; uint16_t repeatTimes = 0, src0RepeatStride = 8; uint8_t src1RepeatStride = 8; };
struct TransDataTo5HDParams {
    bool dstHighHalf = false, srcHighHalf = false;
    uint8_t repeatTimes = 1;
    uint16_t dstRepStride = 0, srcRepStride = 0;
};
struct TQueConfig {
    bool nd2nz = false, nz2nd = false, scmBlockGroup = false;
    uint32_t bufferLen = 0, bufferNumber = 0, consumerSize = 0;
    TPosition consumer[8] = {};
    bool enableStaticEvtId = false, enableLoopQueue = false;
};
struct SumParams { uint32_t outter = 1, inner = 0, n = 0; };
struct MeanParams { uint32_t outter = 1, inner = 0, n = 0; };
struct SoftMaxShapeInfo { uint32_t srcM = 0, srcK = 0, oriSrcM = 0, oriSrcK = 0; };

template <typename T> struct TensorDesc {
    uint8_t* data = nullptr;
    uint64_t* shape = nullptr;
    uint64_t rank = 0, index = 0;
    void SetShapeAddr(uint64_t* address) { shape = address; }
    uint64_t GetDim() { return rank; }
    uint64_t GetIndex() { return index; }
    uint64_t GetShape(uint32_t axis) { return shape[axis]; }
    T* GetDataPtr() { return (T*)data; }
};
struct ListTensorDesc {
    void* list = nullptr;
    uint32_t length = 0, shapeSize = 0;
    void Init(void* address, uint32_t = 0, uint32_t = 0) { list = address; }
    uint32_t GetSize() { return __listed(list, "size"); }
    template <typename T> T* GetDataPtr(uint32_t index) { return (T*)__listed(list, "data", index); }
    template <typename T> void GetDesc(TensorDesc<T>& desc, uint32_t index) {
        desc.data = __listed(list, "data", index);
        desc.rank = __listed(list, "rank", index);
        desc.index = index;
        for (uint32_t axis = 0; desc.shape != nullptr && axis < desc.rank; axis++) {
            desc.shape[axis] = __listed(list, "axis", index, axis);
        }
    }
};

template <typename T> struct MrgSortSrcList { LocalTensor<T> src1, src2, src3, src4; };
struct MrgSort4Info {
    uint16_t elementLengths[4] = {0};
    bool ifExhaustedSuspension = false;
    uint16_t validBit = 0, repeatTimes = 1;
    MrgSort4Info() {}
    MrgSort4Info(const uint16_t* lengths, bool suspends, uint16_t valid, uint16_t times)
        : ifExhaustedSuspension(suspends), validBit(valid), repeatTimes(times) {
        for (int i = 0; i < 4; i++) elementLengths[i] = lengths[i];
    }
};
struct SelectWithBytesMaskShapeInfo { uint32_t firstAxis = 0, srcLastAxis = 0, maskLastAxis = 0; };

enum QuantMode_t { NoQuant, F322F16, VQF322B8_PRE, QF322B8_PRE, DEQF16, VDEQF16, REQ8, VREQ8, F322BF16 };
constexpr int CFG_ROW_MAJOR = 0, CFG_NZ = 1, CFG_COLUMN_MAJOR = 2;
struct Nd2NzParams {
#if __NPU_ARCH__ == 3510
    uint16_t ndNum = 0, nValue = 0;
    uint64_t dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
    uint32_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;
#else
    uint16_t ndNum = 0, nValue = 0, dValue = 0, srcNdMatrixStride = 0, srcDValue = 0;
    uint16_t dstNzC0Stride = 0, dstNzNStride = 0, dstNzMatrixStride = 0;
#endif
};
struct LoadData2DParams {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0;
    uint8_t sid = 0;
    uint16_t dstGap = 0;
    bool ifTranspose = false;
    uint8_t addrMode = 0;
};
using LoadData2dParams = LoadData2DParams;
struct LoadData2dTransposeParams {
    uint16_t startIndex = 0;
    uint8_t repeatTimes = 0;
    uint16_t srcStride = 0, dstGap = 0, dstFracGap = 0;
    uint8_t addrMode = 0;
};
struct MmadParams {
    uint16_t m = 0, n = 0, k = 0;
    uint8_t unitFlag = 0;
    bool cmatrixSource = false, cmatrixInitVal = true, isBias = false, kDirectionAlign = false, disableGemv = false;
};
struct FixpipeParamsV220 {
    uint16_t nSize = 0, mSize = 0, srcStride = 0;
    uint32_t dstStride = 0;
    bool reluEn = false;
    QuantMode_t quantPre = NoQuant;
    uint64_t deqScalar = 0;
    uint16_t ndNum = 1, srcNdStride = 0, dstNdStride = 0;
    uint8_t unitFlag = 0;
    bool isChannelSplit = false;
};

template <TPosition P, CubeFormat F, typename E, bool TRANSPOSED = false, LayoutMode L = LayoutMode::NONE,
          bool SHARED = false, TPosition SOURCE = TPosition::GM>
struct MatmulType {
    using T = E;
    static constexpr TPosition pos = P, srcPos = SOURCE;
    static constexpr CubeFormat format = F;
    static constexpr LayoutMode layout = L;
    static constexpr bool isTrans = TRANSPOSED, ibShare = SHARED;
};
template <auto COPY_OUT, auto COPY_A = nullptr, auto COPY_B = nullptr> struct MatmulCallBackFunc {};
struct MatmulConfig {};
constexpr MatmulConfig CFG_NORM, CFG_MDL;
enum class MatmulConfigMode { CONFIG_NORM, CONFIG_MDL, CONFIG_SPECIALMDL, CONFIG_IBSHARE };
struct ShapeInfo { template <typename... T> ShapeInfo(T...) {} };
using MutexID = uint8_t;
