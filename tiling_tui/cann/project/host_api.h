// What host code takes from CANN's headers and needs no Python. Names that start with __ are in host_api.py.
typedef uint32_t graphStatus;
constexpr uint32_t GRAPH_SUCCESS = 0;
constexpr uint32_t GRAPH_FAILED = 0xFFFFFFFF;
constexpr uint32_t GRAPH_PARAM_INVALID = 50331649;
constexpr int EOK = 0;

#define BEGIN_TILING_DATA_DEF(name) struct name { \
    void SaveToBuffer(void* buffer, size_t capacity) { __save_tiling(*this); } \
    size_t GetDataSize() const { return sizeof(*this); }
#define TILING_DATA_FIELD_DEF(type, field) type field = 0; \
    void set_##field(type field) { this->field = field; } \
    type get_##field() const { return this->field; }
#define TILING_DATA_FIELD_DEF_ARR(type, count, field) type field[count] = {}; \
    void set_##field(type* from) { __copy_elements(this->field, from); } \
    type* get_##field() { return this->field; }
#define TILING_DATA_FIELD_DEF_STRUCT(type, field) type field;
#define END_TILING_DATA_DEF };
#define REGISTER_TILING_DATA_CLASS(op, type)

#define OP_ADD(...)
#define IMPL_OP(op) __REGISTERED(op, __COUNTER__)
#define IMPL_OP_OPTILING(op) __REGISTERED(op, __COUNTER__)
#define IMPL_OP_INFERSHAPE(op) __REGISTERED(op, __COUNTER__)
#define __REGISTERED(op, count) __REGISTERED_AS(op, count)
#define __REGISTERED_AS(op, count) static auto __registered_##count = __register(#op)

#define OP_LOGD(...) ((void)0)
#define OP_LOGI(...) ((void)0)
#define OP_LOGW(...) ((void)0)
#define OP_LOGE(...) ((void)0)
#define OP_EVENT(...) ((void)0)
#define OPS_LOG_D(...) ((void)0)
#define OPS_LOG_I(...) ((void)0)
#define OPS_LOG_W(...) ((void)0)
#define OPS_LOG_E(...) ((void)0)
#define OP_CHECK_IF(condition, log, ...) do { if (condition) { __VA_ARGS__; } } while (0)
#define OP_TILING_CHECK OP_CHECK_IF
#define OP_CHECK OP_CHECK_IF
#define OPS_CHECK OP_CHECK_IF
#define OPS_ERR_IF OP_CHECK_IF
#define OP_LOGE_IF(condition, status, ...) do { if (condition) { return status; } } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) do { if ((pointer) == nullptr) { return GRAPH_FAILED; } } while (0)
#define OPS_CHECK_NULL_WITH_CONTEXT OP_CHECK_NULL_WITH_CONTEXT
#define OPS_LOG_E_IF_NULL(context, pointer, ...) do { if ((pointer) == nullptr) { __VA_ARGS__; } } while (0)

template <typename T, typename U> T CeilDiv(T x, U y) { return y == 0 ? x : x / y + (x % y > 0 ? 1 : 0); }
template <typename T, typename U> T FloorDiv(T x, U y) { return y == 0 ? x : x / y; }
template <typename T, typename U> T CeilAlign(T x, U y) { return y == 0 ? 0 : (x / y + (x % y > 0 ? 1 : 0)) * y; }
template <typename T, typename U> T FloorAlign(T x, U y) { return y == 0 ? 0 : x / y * y; }

class OpDef {
public:
    OpDef(const char* name) {}
    auto Input(const char* name) { return __declare("input", name); }
    auto Output(const char* name) { return __declare("output", name); }
    auto Attr(const char* name) { return __declare("attr", name); }
    auto AICore() { return __register(""); }
    auto AICPU() { return __declare("", ""); }
    auto HostCPU() { return __declare("", ""); }
    auto MC2() { return __declare("", ""); }
    template <typename F> auto SetInferShape(F function) { return __register("").InferShape(function); }
    template <typename F> auto SetInferDataType(F function) { return __register(""); }
    template <typename F> auto SetInferShapeRange(F function) { return __register(""); }
};
