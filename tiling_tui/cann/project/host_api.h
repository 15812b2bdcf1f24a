// What host code takes from CANN's headers and needs no Python. Names that start with __ are in host_api.py.
typedef uint32_t graphStatus;
constexpr uint32_t GRAPH_SUCCESS = 0;
constexpr uint32_t GRAPH_FAILED = 0xFFFFFFFF;
constexpr uint32_t GRAPH_PARAM_INVALID = 50331649;
constexpr uint32_t SUCCESS = 0;
constexpr int EOK = 0;

#define BEGIN_TILING_DATA_DEF(name) struct name { \
    void SaveToBuffer(void* buffer, size_t capacity) { __save_tiling(*this); } \
    void SetDataPtr(void* buffer) { __share_tiling(*this); } \
    size_t GetDataSize() const { return sizeof(*this); }
#define TILING_DATA_FIELD_DEF_ARR(type, count, field) type field[count] = {}; \
    void set_##field(type* from) { __copy_elements(this->field, from); } \
    type* get_##field() { return this->field; }

#define OP_ADD(...)
#define IMPL_OP(op) __GLOBAL(__COUNTER__) = __register(#op)
#define IMPL_OP_OPTILING(op) __GLOBAL(__COUNTER__) = __register(#op)
#define IMPL_OP_INFERSHAPE(op) __GLOBAL(__COUNTER__) = __register(#op)
#define __GLOBAL(count) __NUMBERED(count)
#define __NUMBERED(count) static auto __registered_##count

#define OP_LOGD(...) ((void)0)
#define OP_LOGI(...) ((void)0)
#define OP_LOGW(...) ((void)0)
#define OP_LOGE(...) __complain()
#define OP_EVENT(...) ((void)0)
#define OPS_LOG_D(...) ((void)0)
#define OPS_LOG_I(...) ((void)0)
#define OPS_LOG_W(...) ((void)0)
#define OPS_LOG_E(...) __complain()
#define OP_CHECK_IF(condition, log, ...) do { if (condition) { __complain(); __VA_ARGS__; } } while (0)
#define OP_TILING_CHECK OP_CHECK_IF
#define OP_CHECK OP_CHECK_IF
#define OPS_CHECK OP_CHECK_IF
#define OPS_ERR_IF OP_CHECK_IF
#define OP_LOGE_IF(condition, status, ...) do { if (condition) { __complain(); return status; } } while (0)
#define OP_CHECK_NULL_WITH_CONTEXT(context, pointer) OP_CHECK_IF((pointer) == nullptr, 0, return GRAPH_FAILED)
#define OPS_CHECK_NULL_WITH_CONTEXT OP_CHECK_NULL_WITH_CONTEXT
#define OPS_LOG_E_IF_NULL(context, pointer, ...) do { if ((pointer) == nullptr) { __complain(); __VA_ARGS__; } } while (0)

template <typename T> T* GetCompileInfoPtr(gert::TilingParseContext* context) { return context->template GetCompiledInfo<T>(); }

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

// The frame in which the vendor's libraries write a tiling as a class, with several tried in order of priority.
struct AiCoreParams { uint64_t ubSize, blockDim, numBlocks, aicNum, l1Size, l0aSize, l0bSize, l0cSize; };

class TilingBaseClass {
public:
    TilingBaseClass() {}
    TilingBaseClass(gert::TilingContext* context) : context_(context) {}
    virtual void Reset(gert::TilingContext* context) { context_ = context; }
    graphStatus DoTiling()
    {
        graphStatus status = GetShapeAttrsInfo();
        status = status ? status : GetPlatformInfo();
        status = status ? status : IsCapable() ? DoOpTiling() : GRAPH_PARAM_INVALID;
        status = status ? status : DoLibApiTiling();
        status = status ? status : GetWorkspaceSize();
        status = status ? status : PostTiling();
        return status ? status : context_->SetTilingKey(GetTilingKey());
    }
    virtual bool IsCapable() = 0;
    virtual graphStatus GetShapeAttrsInfo() = 0;
    virtual graphStatus GetPlatformInfo() = 0;
    virtual graphStatus DoOpTiling() = 0;
    virtual graphStatus DoLibApiTiling() = 0;
    virtual graphStatus GetWorkspaceSize() = 0;
    virtual graphStatus PostTiling() = 0;
    virtual uint64_t GetTilingKey() const = 0;

    gert::TilingContext* context_ = nullptr;
    uint32_t blockDim_ = 0;
    uint32_t numBlocks_ = 0;
    uint64_t workspaceSize_ = 0;
    uint64_t tilingKey_ = 0;
    AiCoreParams aicoreParams_ = {};
};

template <typename Tiling> graphStatus __tile_with(gert::TilingContext* context) { Tiling tiling(context); return tiling.DoTiling(); }
#define REGISTER_TILING_TEMPLATE(op, Tiling, priority) \
    __GLOBAL(__COUNTER__) = __register(#op, op).TilingClass(priority, __tile_with<Tiling>)
#define REGISTER_OPS_TILING_TEMPLATE(op, Tiling, priority) IMPL_OP(op).TilingClass(priority, __tile_with<Tiling>)
