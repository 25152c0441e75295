"""The HIP functions with a meaning for Pitot. One that is not listed is only passed on. Releases rename parameters, so
a hook finds them by type or by position."""

import re

from hip_prototypes import type_of
from wrappers import Function, Hook, after, before, by_name

_MODULE_LAUNCH = """void* f, unsigned {0}X, unsigned {0}Y, unsigned {0}Z, unsigned {1}X, unsigned {1}Y, unsigned {1}Z,
    {2} sharedMemBytes, hipStream_t stream, void** kernelParams"""
_TIMED_LAUNCH = _MODULE_LAUNCH.format("globalWorkSize", "localWorkSize", "size_t") + """, void** extra,
    hipEvent_t startEvent, hipEvent_t stopEvent"""

# For where the installed headers lack them: those that make device work, and the commonest others. A pointer to a type
# that old headers do not have is void*.
LATER_DECLARATIONS = f"""
hipError_t hipExtModuleLaunchKernel({_TIMED_LAUNCH}, unsigned flags);
hipError_t hipHccModuleLaunchKernel({_TIMED_LAUNCH});
hipError_t hipModuleLaunchCooperativeKernel({_MODULE_LAUNCH.format("gridDim", "blockDim", "unsigned")});
hipError_t hipModuleLaunchCooperativeKernelMultiDevice(void* launchParamsList, unsigned numDevices, unsigned flags);
hipError_t hipLaunchKernelExC(const void* config, const void* fPtr, void** args);
hipError_t hipDrvLaunchKernelEx(const void* config, void* f, void** params, void** extra);
hipError_t hipMemcpyAtoA(void* dstArray, size_t dstOffset, void* srcArray, size_t srcOffset, size_t ByteCount);
hipError_t hipMemcpyAtoD(void* dstDevice, void* srcArray, size_t srcOffset, size_t ByteCount);
hipError_t hipMemcpyDtoA(void* dstArray, size_t dstOffset, void* srcDevice, size_t ByteCount);
hipError_t hipMemcpyAtoHAsync(void* dstHost, void* srcArray, size_t srcOffset, size_t ByteCount, hipStream_t stream);
hipError_t hipMemcpyHtoAAsync(void* dstArray, size_t dstOffset, const void* srcHost, size_t ByteCount,
    hipStream_t stream);
hipError_t hipMemcpy2DArrayToArray(void* dst, size_t wOffsetDst, size_t hOffsetDst, const void* src, size_t wOffsetSrc,
    size_t hOffsetSrc, size_t width, size_t height, hipMemcpyKind kind);
hipError_t hipGetDeviceProperties(void* prop, int deviceId);
hipError_t hipGetDevicePropertiesR0000(void* prop, int deviceId);
hipError_t hipGetDevicePropertiesR0600(void* prop, int deviceId);
hipError_t hipChooseDevice(int* device, const void* prop);
hipError_t hipChooseDeviceR0000(int* device, const void* prop);
hipError_t hipChooseDeviceR0600(int* device, const void* prop);
hipError_t hipDeviceSetLimit(int limit, size_t value);
hipError_t hipDrvGetErrorName(hipError_t hipError, const char** errorString);
hipError_t hipDrvGetErrorString(hipError_t hipError, const char** errorString);
hipError_t hipExtGetLastError(void);
hipError_t hipEventRecordWithFlags(hipEvent_t event, hipStream_t stream, unsigned flags);
hipError_t hipGetProcAddress(const char* symbol, void** pfn, int hipVersion, uint64_t flags, void* symbolStatus);
hipError_t hipGraphUpload(void* graphExec, hipStream_t stream);
hipError_t hipStreamGetDevice(hipStream_t stream, int* device);
const char* hipApiName(uint32_t id);
const char* hipKernelNameRefByPtr(const void* hostFunction, hipStream_t stream);
int hipGetStreamDeviceId(hipStream_t stream);
"""

# It is there for tracers, and the preloaded library calls it to make HIP offer its table.
UNRECORDED = {"hipApiName"}

ROLES = {
    "WAIT": "hip(Device|Ctx|Stream|Event)Synchronize(_spt)?",
    "BUILD": r"hipModuleLoad\w*|hipLinkComplete",
    "MEMORY": r"hip(Ext)?(Host)?(Malloc|Free)\w*|hip(Ext)?HostAlloc|hipMem(Alloc\w*|Create|Release)"
              r"|hipArray(3D)?(Create|Destroy)",
    "PROBE": r"hip(Stream|Event)Query(_spt)?|hip(Get|ExtGet|PeekAt)LastError|hipGetDeviceCount|hipGetProcAddress"
             r"|hip(Drv)?PointerGetAttributes?|hipModuleGetFunction|hipDeviceEnablePeerAccess",
}

# These return the handle that they make through their first parameter.
CREATORS = (r"hip(Ext)?(Host)?Malloc(?!3D$)\w*|hip(Ext)?HostAlloc|hipMem(Alloc\w*|Create)|hipModuleGetFunction"
            r"|hip(Ext)?(Stream|Event|Graph|Array|Array3D)Create\w*|hipGraphInstantiate\w*")

# Of the structs that are passed by value. Other structs are left out of the arguments.
MEMBERS = {
    "dim3": {"x": "UNSIGNED", "y": "UNSIGNED", "z": "UNSIGNED"},
    "hipExtent": {"width": "UNSIGNED", "height": "UNSIGNED", "depth": "UNSIGNED"},
    "hipPitchedPtr": {"ptr": "HANDLE", "pitch": "UNSIGNED"},
}


def _launch(*members: str) -> Hook:
    return Hook(
        before=(
            "struct launching_call launch = {{" + ", ".join(members) + "}};",
            "launch_begin(&launch, activity_start());",
        ),
        after=("launch_end(&launch, status);",),
    )


def _module_kernel(is_in_groups: str) -> Hook:
    return _launch(".kind = LAUNCH_MODULE_KERNEL", ".kernel = {0}", ".grid = {{{1}, {2}, {3}}}",
                   ".group = {{{4}, {5}, {6}}}", f".is_grid_in_groups = {is_in_groups}", "{stream}")


def _allocation(size: str, address: str = "*{0}") -> Hook:
    return after(f"if (status == hipSuccess && {{0}}) memory_add({address}, {size});")


# In these, {0} is the first parameter, and so on.
_HOOKS = by_name({
    "hipLaunchKernel hipExtLaunchKernel hipLaunchCooperativeKernel": _launch(
        ".kind = LAUNCH_KERNEL", ".kernel = {0}", ".grid = {{{1}.x, {1}.y, {1}.z}}", ".group = {{{2}.x, {2}.y, {2}.z}}",
        ".is_grid_in_groups = true", "{stream}"),
    "hipLaunchByPtr": _launch(".kind = LAUNCH_KERNEL", ".kernel = {0}"),
    "hipLaunchKernelExC": _launch(".kind = LAUNCH_KERNEL", ".kernel = {1}"),
    "hipDrvLaunchKernelEx": _launch(".kind = LAUNCH_MODULE_KERNEL", ".kernel = {1}"),
    "hipModuleLaunchKernel hipModuleLaunchCooperativeKernel": _module_kernel("true"),
    "hipExtModuleLaunchKernel hipHccModuleLaunchKernel": _module_kernel("false"),
    "hipLaunchCooperativeKernelMultiDevice hipExtLaunchMultiKernelMultiDevice "
    "hipModuleLaunchCooperativeKernelMultiDevice": _launch(".kind = LAUNCH_SEVERAL"),
    "hipGraphLaunch": _launch(".kind = LAUNCH_GRAPH", "{stream}"),
    "hipModuleGetFunction": after("if (status == hipSuccess && {0} && {2}) launch_name_function(*{0}, {2});"),
    "hipStreamDestroy": before("stream_forget({0});"),
    "hipDeviceReset": after("if (status == hipSuccess) {{ memory_reset(); streams_reset(); }}"),
    "hipMalloc hipExtMallocWithFlags hipMallocManaged": _allocation("{1}"),
    "hipMallocAsync hipMallocFromPoolAsync": _allocation("{1}", "own_captures ? NULL : *{0}"),
    "hipStreamBeginCapture hipStreamBeginCaptureToGraph": after("own_captures += status == hipSuccess;"),
    "hipStreamEndCapture": after("own_captures -= own_captures > 0;"),
    "hipMemMap": _allocation("{1}", "{0}"),
    "hipMemUnmap": after("if (status == hipSuccess) allocations_unmap((uintptr_t){0}, {1});"),
    "hipMallocPitch hipMemAllocPitch": _allocation("{1} ? *{1} * {3} : 0"),
    "hipMalloc3D": _allocation("{0}->pitch * {1}.height * {1}.depth", "{0}->ptr"),
    "hipMallocArray": _allocation("array_bytes({1}, {2}, {3}, 0)"),
    "hipMalloc3DArray": _allocation("array_bytes({1}, {2}.width, {2}.height, {2}.depth)"),
    "hipFree hipFreeAsync hipHostFree hipFreeArray hipArrayDestroy": Hook(
        before=("struct allocation *allocation = allocation_take((uintptr_t){0});",),
        after=("allocation_settle(allocation, status == hipSuccess);",),
    ),
})

_DIRECTIONS = {"Memset": "FILL", "Hto[AD]": "TO_DEVICE", "[AD]toH": "TO_HOST"}


def _named(function: Function, c_type: str) -> str | None:
    return next((each.name for each in function.parameters if type_of(each) == c_type), None)


def _copy_direction(function: Function) -> str:
    if kind := _named(function, "hipMemcpyKind"):
        return f"launch_direction({kind})"
    if parameters := _named(function, "hipMemcpy3DParms*"):
        return f"launch_direction({parameters} ? {parameters}->kind : hipMemcpyDefault)"
    named = (direction for pattern, direction in _DIRECTIONS.items() if re.search(pattern, function.name))
    return "PITOT_COPY_" + next(named, "ON_DEVICE")


def _copy_bytes(function: Function) -> str:
    """Where this is 0, the size comes with the device's record."""
    sizes = [each.name for each in function.parameters if type_of(each) == "size_t"]
    bits = re.search(r"Memset(?:D2)?D(\d+)", function.name)
    element = f"{int(bits[1]) // 8} * " if bits else ""
    if extent := _named(function, "hipExtent"):
        return f"{extent}.width * {extent}.height * {extent}.depth"
    if "width" in sizes and "height" in sizes:
        return element + "width * height"
    return element + next((name for name in ("sizeBytes", "ByteCount", "count") if name in sizes), "0")


def hook_of(function: Function) -> Hook:
    name = function.name.removesuffix("_spt")
    hook = _HOOKS.get(name, Hook())
    if re.match("hip(Drv)?Mem(cpy|set)", name):
        hook = _launch(".kind = LAUNCH_COPY", f".direction = {_copy_direction(function)}",
                       f".bytes = {_copy_bytes(function)}", "{stream}")
    stream = _named(function, "hipStream_t") or "NULL"
    stream = f".stream = {stream}" if name == function.name else f".stream = stream_or_threads_own({stream})"
    names = [each.name for each in function.parameters]
    return Hook(
        before=tuple(line.format(*names, stream=stream) for line in hook.before),
        after=tuple(line.format(*names) for line in hook.after),
    )
