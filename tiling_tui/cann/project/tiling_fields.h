// The fields of a tiling struct. How it begins, and how an array is set, depend on where the struct is saved.
#define TILING_DATA_FIELD_DEF(type, field) type field = 0; \
    void set_##field(type field) { this->field = field; } \
    type get_##field() const { return this->field; }
#define TILING_DATA_FIELD_DEF_STRUCT(type, field) type field;
#define END_TILING_DATA_DEF };
#define REGISTER_TILING_DATA_CLASS(op, type)
