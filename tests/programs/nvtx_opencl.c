/* An OpenCL program that names its device and its queue through NVTX. */
#include "rig.h"

#include <nvtx3/nvToolsExtOpenCL.h>

static void names(void)
{
    struct rig rig = rig_open();
    nvtxNameClDeviceA(rig.device, "left");
    nvtxNameClCommandQueueW(rig.queue, L"compute");
    rig_launch(&rig, "add", 1);
    OK(clFinish(rig.queue));
}

const struct scenario scenarios[] = {SCENARIO(names), {0}};
