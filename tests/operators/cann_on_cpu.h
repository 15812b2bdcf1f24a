// Just enough of CANN's host and kernel API to run a written project on the CPU, one core after another.
// It is strict where an NPU is silent: an access outside its buffer or tensor, or off a block, throws.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstring>
#include <stdexcept>
#include <vector>

#define __aicore__
#define __global__
#define __gm__
#define GM_ADDR uint8_t*
#define GET_TILING_DATA(name, pointer) const auto& name = *reinterpret_cast<TilingData*>(pointer)
#define BEGIN_TILING_DATA_DEF(name) \
    struct name; using TilingData = name; \
    struct name { \
        size_t GetDataSize() { return sizeof(*this); } \
        void SaveToBuffer(void* to, size_t) { memcpy(to, this, sizeof(*this)); }
#define TILING_DATA_FIELD_DEF(type, name) type name; void set_##name(type value) { name = value; }
#define END_TILING_DATA_DEF }
#define REGISTER_TILING_DATA_CLASS(op, data)
#define OP_ADD(op)
#define REQUIRE(truth) if (!(truth)) throw std::runtime_error(#truth)

template <int FRACTION, int BIAS>
struct Narrow {
    uint16_t bits;
    Narrow() = default;
    Narrow(double value)
    {
        const double size = std::fabs(value);
        const int exponent = size > 0 && std::isfinite(size) ? std::max(std::ilogb(size), 1 - BIAS) : 1 - BIAS;
        const double code = std::nearbyint(std::ldexp(size, FRACTION - exponent)) + ((exponent + BIAS - 1) << FRACTION);
        bits = (value < 0) << 15 | (std::isnan(value) ? 0x7fff : int(std::min<double>(code, (2 * BIAS + 1) << FRACTION)));
    }
    operator float() const
    {
        const int exponent = (bits & 0x7fff) >> FRACTION, fraction = bits & ((1 << FRACTION) - 1);
        const float size = std::ldexp(fraction + (exponent > 0 ? 1 << FRACTION : 0), std::max(exponent, 1) - BIAS - FRACTION);
        return exponent > 2 * BIAS ? NAN : bits >> 15 ? -size : size;
    }
};
using half = Narrow<10, 15>;
using bfloat16_t = Narrow<7, 127>;
enum { PIPE_MTE3 };

struct Launch {
    int64_t ubSize, cores, tensorCount, blockDim, ubBytes, core;
    uint8_t* data[20];
    int64_t bytes[20], rank[20], dims[20][2];
    float floats[8];
    int64_t integers[8];
    uint8_t tiling[256];
};
static Launch* launch;

namespace ge {
enum graphStatus { GRAPH_SUCCESS, GRAPH_FAILED };
enum { DT_FLOAT16, DT_FLOAT, DT_BF16, DT_BOOL, DT_INT8, DT_UINT8, DT_INT16, DT_UINT16, DT_INT32, DT_UINT32, DT_INT64, DT_UINT64, DT_DOUBLE, FORMAT_ND };
}
namespace gert {
struct Shape {
    size_t rank;
    int64_t dims[2];
    const Shape& GetStorageShape() const { return *this; }
    size_t GetDimNum() const { return rank; }
    int64_t GetDim(size_t i) const { return dims[i]; }
    int64_t GetShapeSize() const { return rank == 2 ? dims[0] * dims[1] : dims[0]; }
    void SetDimNum(size_t count) { rank = count; }
    void SetDim(size_t i, int64_t size) { dims[i] = size; }
};
struct TilingContext {
    Shape shapes[20], output;
    size_t workspace;
    const Shape* GetInputShape(size_t i) { return &(shapes[i] = {size_t(launch->rank[i]), {launch->dims[i][0], launch->dims[i][1]}}); }
    Shape* GetOutputShape(size_t) { return &output; }
    void* GetPlatformInfo() { return nullptr; }
    TilingContext* GetRawTilingData() { return this; }
    TilingContext* GetAttrs() { return this; }
    template <typename T> const T* GetAttrPointer(size_t i) { return sizeof(T) == 4 ? (T*)(launch->floats + i) : (T*)(launch->integers + i); }
    void* GetData() { return launch->tiling; }
    size_t GetCapacity() { return sizeof(launch->tiling); }
    void SetDataSize(size_t) {}
    void SetBlockDim(uint32_t count) { launch->blockDim = count; }
    void SetOutputDataType(size_t, int) {}
    size_t* GetWorkspaceSizes(size_t) { return &workspace; }
};
using InferShapeContext = TilingContext;
using InferDataTypeContext = TilingContext;
}
namespace platform_ascendc {
enum class CoreMemType { UB };
struct PlatformAscendC {
    explicit PlatformAscendC(void*) {}
    void GetCoreMemSize(CoreMemType, uint64_t& size) const { size = launch->ubSize; }
    uint32_t GetCoreNumAiv() const { return launch->cores; }
};
}
enum { REQUIRED, OPTIONAL };
struct OpDef {
    explicit OpDef(const char*) {}
#define CHAINED(name) template <typename... Arguments> OpDef& name(Arguments...) { return *this; }
    CHAINED(Input) CHAINED(Output) CHAINED(ParamType) CHAINED(Attr) CHAINED(AttrType) CHAINED(Float) CHAINED(Int)
    CHAINED(SetInferShape) CHAINED(SetInferDataType) CHAINED(AICore) CHAINED(SetTiling) CHAINED(AddConfig)
    OpDef& DataType(std::initializer_list<int>) { return *this; }
    OpDef& Format(std::initializer_list<int>) { return *this; }
};

namespace AscendC {
enum class TPosition { VECIN, VECOUT, VECCALC };
enum class RoundMode { CAST_NONE, CAST_RINT, CAST_TRUNC };
enum class CMPMODE { GT, NE, EQ };
enum class SELMODE { VSEL_TENSOR_TENSOR_MODE, VSEL_TENSOR_SCALAR_MODE };
inline int64_t GetBlockIdx() { return launch->core; }
inline int64_t GetBlockNum() { return launch->blockDim; }
inline uint32_t AlignUp(uint32_t value, uint32_t unit) { return (value + unit - 1) / unit * unit; }
inline bfloat16_t ToBfloat16(float value) { return value; }
template <int> void PipeBarrier() {}

template <typename T>
struct LocalTensor {
    uint8_t* base;
    int64_t offset, size;
    LocalTensor operator[](uint32_t i) const { return {base, offset + int64_t(i * sizeof(T)), size}; }
    T* Span(int64_t count) const { REQUIRE(count > 0 && offset + count * int64_t(sizeof(T)) <= size); return (T*)(base + offset); }
    T* Blocks(int64_t count) const { REQUIRE(offset % 32 == 0); return Span(count); }
    T GetValue(uint32_t i) const { return Span(i + 1)[i]; }
    void SetValue(uint32_t i, T value) const { Span(i + 1)[i] = value; }
};
template <typename T>
struct GlobalTensor {
    T* start;
    void SetGlobalBuffer(T* pointer, uint64_t = 0) { start = pointer; }
    GlobalTensor operator[](uint64_t i) const { return {start + i}; }
    uint8_t* Bytes(int64_t from, int64_t count) const
    {
        uint8_t* first = (uint8_t*)start + from;
        for (int i = 0; i < launch->tensorCount; ++i) {
            if (launch->data[i] <= first && first + count <= launch->data[i] + AlignUp(launch->bytes[i], 32)) return first;
        }
        throw std::runtime_error("past the tensor");
    }
    T GetValue(uint64_t i) const { return *(T*)Bytes(i * sizeof(T), sizeof(T)); }
};
struct Buffer {
    std::vector<uint8_t> bytes;
    int64_t size, free, queued = 0, taken = 0, copies;
    template <typename T> LocalTensor<T> Copy(int64_t i) { return {bytes.data() + i % copies * size, 0, size}; }
    template <typename T> LocalTensor<T> Get() { return Copy<T>(0); }
    template <typename T> LocalTensor<T> AllocTensor() { REQUIRE(free-- > 0); return Copy<T>(++taken); }
    template <typename T> void EnQue(const LocalTensor<T>&) { REQUIRE(queued++ == 0); }
    template <typename T> LocalTensor<T> DeQue() { REQUIRE(queued-- == 1); return Copy<T>(taken); }
    template <typename T> void FreeTensor(LocalTensor<T>&) { REQUIRE(++free <= copies); }
};
template <TPosition, int> struct TQue : Buffer {};
template <TPosition> struct TBuf : Buffer {};
struct TPipe {
    TPipe() { launch->ubBytes = 0; }
    void InitBuffer(Buffer& buffer, uint32_t size) { InitBuffer(buffer, 1, size); }
    void InitBuffer(Buffer& buffer, uint8_t copies, uint32_t size)
    {
        buffer.size = AlignUp(size, 32), buffer.free = buffer.copies = copies;
        buffer.bytes.assign(buffer.size * copies, 0xff);  // NaN, which spoils any result that padding reaches.
        REQUIRE((launch->ubBytes += buffer.size * copies) <= launch->ubSize);
    }
};

struct DataCopyExtParams { uint16_t rows; uint32_t bytes, sourceGap, targetGap, reserved; };
template <typename T> struct DataCopyPadExtParams { bool isPad; uint8_t left, right; T value; };
template <typename T> void DataCopy(const LocalTensor<T>& to, const GlobalTensor<T>& from, uint32_t count)
{
    REQUIRE(count * sizeof(T) % 32 == 0);
    memcpy(to.Blocks(count), from.Bytes(0, count * sizeof(T)), count * sizeof(T));
}
template <typename T> void DataCopy(const GlobalTensor<T>& to, const LocalTensor<T>& from, uint32_t count)
{
    REQUIRE(count * sizeof(T) % 32 == 0);
    memcpy(to.Bytes(0, count * sizeof(T)), from.Blocks(count), count * sizeof(T));
}
template <typename T> void DataCopyPad(const LocalTensor<T>& to, const GlobalTensor<T>& from, DataCopyExtParams copy, DataCopyPadExtParams<T>)
{
    const int64_t pitch = AlignUp(copy.bytes, 32) / sizeof(T);
    for (int64_t r = 0; r < copy.rows; ++r) memcpy(to[r * pitch].Blocks(pitch), from.Bytes(r * (copy.bytes + copy.sourceGap), copy.bytes), copy.bytes);
}
template <typename T> void DataCopyPad(const GlobalTensor<T>& to, const LocalTensor<T>& from, DataCopyExtParams copy)
{
    const int64_t pitch = AlignUp(copy.bytes, 32) / sizeof(T);
    for (int64_t r = 0; r < copy.rows; ++r) memcpy(to.Bytes(r * (copy.bytes + copy.targetGap), copy.bytes), from[r * pitch].Blocks(pitch), copy.bytes);
}

#define TENSOR const LocalTensor<T>&
#define EACH(value) { T* out = y.Blocks(n); for (int i = 0; i < n; ++i) out[i] = value; }
#define UNARY(name, value) template <typename T> void name(TENSOR y, TENSOR x, int n) { const T* a = x.Blocks(n); EACH(value) }
#define SCALAR(name, value) template <typename T> void name(TENSOR y, TENSOR x, const T& s, int n) { const T* a = x.Blocks(n); EACH(value) }
#define BINARY(name, value) template <typename T> void name(TENSOR y, TENSOR x, TENSOR z, int n) { const T *a = x.Blocks(n), *b = z.Blocks(n); EACH(value) }
#define HIGH_LEVEL(name, value) template <typename T> void name(TENSOR y, TENSOR x, const LocalTensor<uint8_t>& scratch, int n) \
    { REQUIRE(x.base != y.base); memset(scratch.Blocks(256), 0xff, scratch.size); const T* a = x.Blocks(n); EACH(value) }
#define REDUCE(name, merged) template <typename T> void name(TENSOR y, TENSOR x, TENSOR work, int n) \
    { const T* a = x.Blocks(n); double r = a[0]; for (int i = 1; i < n; ++i) r = merged; \
      memset((void*)work.Blocks(2 * std::max(n / 64, 1)), 0xff, 8 * std::max(n / 64, 1)); y.SetValue(0, r); }
UNARY(Exp, std::exp(a[i] * 1.0)) UNARY(Ln, std::log(a[i] * 1.0)) UNARY(Abs, std::fabs(a[i] * 1.0)) UNARY(Sqrt, std::sqrt(a[i] * 1.0))
UNARY(Relu, a[i] > 0 ? a[i] : T(0))
SCALAR(Adds, a[i] + s) SCALAR(Muls, a[i] * s) SCALAR(Maxs, a[i] > s ? a[i] : s)
BINARY(Add, a[i] + b[i]) BINARY(Sub, a[i] - b[i]) BINARY(Mul, a[i] * b[i]) BINARY(Div, a[i] / b[i]) BINARY(Max, a[i] > b[i] ? a[i] : b[i])
HIGH_LEVEL(Sigmoid, 1 / (1 + std::exp(-1.0 * a[i]))) HIGH_LEVEL(Tanh, std::tanh(a[i] * 1.0))
REDUCE(ReduceSum, r + a[i]) REDUCE(ReduceMax, a[i] <= r ? r : a[i]) REDUCE(ReduceMin, a[i] >= r ? r : a[i])
template <typename T> void Duplicate(TENSOR y, const T& s, int n) EACH(s)
template <typename T, typename U> void Cast(TENSOR y, const LocalTensor<U>& x, RoundMode, int n)
{
    REQUIRE(x.base != y.base);
    const U* a = x.Blocks(n);
    EACH(T(a[i] * 1.0))
}
template <typename T, typename Other> void Compared(const LocalTensor<uint8_t>& mask, TENSOR x, Other other, CMPMODE mode, int n)
{
    REQUIRE(n * sizeof(T) % 256 == 0);
    uint8_t* bits = (uint8_t*)memset(mask.Blocks(n / 8), 0, n / 8);
    const T* a = x.Blocks(n);
    for (int i = 0; i < n; ++i) bits[i / 8] |= (mode == CMPMODE::GT ? a[i] > other(i) : (a[i] == other(i)) == (mode == CMPMODE::EQ)) << i % 8;
}
template <typename T> void Compare(const LocalTensor<uint8_t>& mask, TENSOR x, TENSOR z, CMPMODE mode, int n)
{
    Compared(mask, x, [&](int i) { return z.GetValue(i); }, mode, n);
}
template <typename T> void CompareScalar(const LocalTensor<uint8_t>& mask, TENSOR x, T s, CMPMODE mode, int n)
{
    Compared(mask, x, [&](int) { return s; }, mode, n);
}
template <typename T> void Select(TENSOR y, const LocalTensor<uint8_t>& mask, TENSOR x, TENSOR z, SELMODE, int n)
    EACH(mask.GetValue(i / 8) >> i % 8 & 1 ? x.GetValue(i) : z.GetValue(i))
template <typename T> void Select(TENSOR y, const LocalTensor<uint8_t>& mask, TENSOR x, T s, SELMODE, int n)
    EACH(mask.GetValue(i / 8) >> i % 8 & 1 ? x.GetValue(i) : s)
}  // namespace AscendC
