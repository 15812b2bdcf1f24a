#pragma once
#include <cstdint>

struct HalveTiling {
    uint64_t length;
};
