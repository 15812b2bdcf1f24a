#include "acl/acl.h"
#include "aclrtlaunch_halve.h"
#include "halve_tiling.h"

#define LENGTH 50000

int main(int argc, char* argv[])
{
    size_t bytes = LENGTH * sizeof(float);
    HalveTiling tiling{LENGTH};
    aclrtStream stream = nullptr;
    CHECK_ACL(aclrtCreateStream(&stream));
    uint8_t *x, *y, *onDevice, *result;
    CHECK_ACL(aclrtMallocHost((void**)&result, bytes));
    CHECK_ACL(aclrtMalloc((void**)&x, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK_ACL(aclrtMalloc((void**)&y, bytes, ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK_ACL(aclrtMalloc((void**)&onDevice, sizeof(tiling), ACL_MEM_MALLOC_HUGE_FIRST));
    CHECK_ACL(aclrtMemcpy(onDevice, sizeof(tiling), &tiling, sizeof(tiling), ACL_MEMCPY_HOST_TO_DEVICE));
    ACLRT_LAUNCH_KERNEL(halve)(4, stream, x, y, onDevice);
    CHECK_ACL(aclrtSynchronizeStream(stream));
    CHECK_ACL(aclrtMemcpy(result, bytes, y, bytes, ACL_MEMCPY_DEVICE_TO_HOST));
    return 0;
}
