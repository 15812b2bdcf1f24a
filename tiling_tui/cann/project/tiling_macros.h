// What CANN's generated headers give both halves of an operator. Names that start with __ are in template_keys.py.
#define ASCENDC_TPL_ARGS_DECL(op, ...) inline auto __declared_key() { return __key_list({__VA_ARGS__}); }
#define ASCENDC_TPL_SEL(...) inline auto __built_keys() { return __key_list({__VA_ARGS__}); }
#define ASCENDC_TPL_ARGS_SEL(...) __key_list({__VA_ARGS__})
#define ASCENDC_TPL_UINT_DECL(name, ...) __key_part("uint", #name, {__VA_ARGS__})
#define ASCENDC_TPL_BOOL_DECL(name, ...) __key_part("bool", #name, {__VA_ARGS__})
#define ASCENDC_TPL_DTYPE_DECL(name, ...) __key_part("number", #name, {__VA_ARGS__})
#define ASCENDC_TPL_FORMAT_DECL(name, ...) __key_part("number", #name, {__VA_ARGS__})
#define ASCENDC_TPL_KERNEL_TYPE_DECL(name, ...) __key_part("number", #name, {__VA_ARGS__})
#define ASCENDC_TPL_DATATYPE_DECL(name, ...) __key_part("type", #name, {__VA_ARGS__})
#define ASCENDC_TPL_UINT_SEL(name, ...) __key_part("uint", #name, {0, __VA_ARGS__})
#define ASCENDC_TPL_BOOL_SEL ASCENDC_TPL_BOOL_DECL
#define ASCENDC_TPL_DTYPE_SEL ASCENDC_TPL_DTYPE_DECL
#define ASCENDC_TPL_FORMAT_SEL ASCENDC_TPL_FORMAT_DECL
#define ASCENDC_TPL_SHARED_KERNEL_TYPE_SEL ASCENDC_TPL_KERNEL_TYPE_DECL
#define ASCENDC_TPL_DATATYPE_SEL ASCENDC_TPL_DATATYPE_DECL
#define ASCENDC_TPL_KERNEL_TYPE_SEL(...) __key_part("number", "", {})
#define ASCENDC_TPL_DETERMINISTIC_SEL(...) __key_part("number", "", {})
#define ASCENDC_TPL_TILING_STRUCT_SEL(...) __key_part("number", "", {})
#define ASCENDC_TPL_UI_RANGE 0
#define ASCENDC_TPL_UI_LIST 1
#define ASCENDC_TPL_UI_MIX 2
#define ASCENDC_TPL_1_BW 1
#define ASCENDC_TPL_2_BW 2
#define ASCENDC_TPL_4_BW 4
#define ASCENDC_TPL_8_BW 8
#define ASCENDC_TPL_INPUT(index) (-1)
#define ASCENDC_TPL_OUTPUT(index) (-1)
#define ASCENDC_TPL_AIV_ONLY 0
#define ASCENDC_TPL_AIC_ONLY 1
#define ASCENDC_TPL_MIX_AIV_1_0 4
#define ASCENDC_TPL_MIX_AIC_1_0 5
#define ASCENDC_TPL_MIX_AIC_1_1 6
#define ASCENDC_TPL_MIX_AIC_1_2 7
#define GET_TPL_TILING_KEY(...) __packed_key(__declared_key(), {__VA_ARGS__})
#define ASCENDC_TPL_SEL_PARAM(context, ...) (context)->SetTilingKey(GET_TPL_TILING_KEY(__VA_ARGS__))

#define REGISTER_TILING_DEFAULT(...)
#define REGISTER_TILING_FOR_TILINGKEY(...)
#define REGISTER_NONE_TILING
#define GET_TILING_DATA(data, tiling) __TILING_STRUCT data; __read_tiling(data)
#define GET_TILING_DATA_WITH_STRUCT(type, data, tiling) type data; __read_tiling(data)
#define GET_TILING_DATA_MEMBER(type, member, data, tiling) type __##data; __read_tiling(__##data); auto data = __##data.member
#define GET_TILING_DATA_PTR_WITH_STRUCT(type, data, tiling) type __##data; __read_tiling(__##data); type* data = &__##data
#define TILING_KEY_IS(key) (__key_is(key))
#define TILING_KEY_VAR __tiling_key()
