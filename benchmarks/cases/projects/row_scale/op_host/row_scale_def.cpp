#include "register/op_def_registry.h"

namespace ops {
class RowScale : public OpDef {
public:
    explicit RowScale(const char* name) : OpDef(name)
    {
        this->Input("x").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        this->Input("weight").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        this->Output("y").ParamType(REQUIRED).DataType({ge::DT_FLOAT, ge::DT_FLOAT16});
        this->Attr("max_cores").AttrType(OPTIONAL).Int(64);
        this->AICore().AddConfig("ascend910b");
    }
};
OP_ADD(RowScale);
}
