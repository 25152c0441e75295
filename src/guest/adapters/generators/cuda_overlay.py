"""What CUDA's functions mean, beyond their arguments. The C sees a function's arguments through `given`."""

import re

from cuda_headers import Callback

# What the compiler adds to a program, but for its launches; and functions that only the driver itself can reach.
NEVER_RECORDED = r"__(?!cudaLaunchKernel).*|cu64.*"

ROLES = {
    "WAIT": r"cu(da)?(Device|Thread|Ctx|Stream|Event)Synchronize",
    "BUILD": r"cu(da)?(Module|Library)Load.*|cuLink(AddData|AddFile|Complete)",
    "MEMORY": r"cuda(Malloc.*|Free.*|HostAlloc)|cuMem(Alloc.*|Free.*|HostAlloc|Create|Release)"
              r"|cu(Mipmapped)?Array(3D)?(Create|Destroy)",
    "PROBE": r"cu(da)?((Stream|Event)Query|PointerGetAttributes?|GetProcAddress|GetDriverEntryPoint.*)"
             r"|cuda(GetLastError|PeekAtLastError)",
}

DESTROYS_CONTEXT = r"cudaDeviceReset|cudaThreadExit|cuCtxDestroy|cuDevicePrimaryCtxReset"

# The parts of a struct that is passed by value.
PARTS = {
    "dim3": {"x": "unsigned", "y": "unsigned", "z": "unsigned"},
    "struct cudaExtent": {"width": "size_t", "height": "size_t", "depth": "size_t"},
    "struct cudaPitchedPtr": {"ptr": "void *", "pitch": "size_t"},
    "struct cudaMemLocation": {"type": "unsigned", "id": "int"},
    "CUmemLocation": {"type": "unsigned", "id": "int"},
}
OPAQUE_STRUCTS = r"(CUipc|cudaIpc)\w+Handle(_t)?|struct \w+"

HANDLES = (
    r".*\*|cuda(?!Error|OutputMode)\w+_t|CUdeviceptr(_v1)?|CU(array|context|event|function|graph(Exec|Node)?|greenCtx"
    r"|kernel|library|linkState|memoryPool|mipmappedArray|module|stream|surfref|texref|userObject|graphicsResource"
    r"|external\w+|\w+(Handle|Callback|Object|Fn))"
)


def type_of(declared: str, name: str) -> str:
    """What follows PITOT_TYPE_."""
    if declared == "const char *":
        return "STRING"
    if re.fullmatch(HANDLES, declared):
        return "HANDLE"
    if declared in ("float", "double"):
        return "DOUBLE"
    if name.lower().endswith("flags"):
        return "FLAGS"
    return "SIGNED" if declared in ("int", "CUdevice") else "UNSIGNED"


def kernel(owner: str, is_runtime: bool) -> str:
    axes = (".x", ".y", ".z") if is_runtime else "XYZ"
    sizes = ", ".join(f"{owner}->{shape}Dim{axis}" for shape in ("grid", "block") for axis in axes)
    return f"work_set_kernel(work, (const uint32_t[]){{{sizes}}});"


def launch_work(callback: Callback) -> list[str]:
    is_runtime = callback.domain == "runtime"
    if callback.first_of("gridDim", "gridDimX"):
        return [kernel("given", is_runtime)]
    if "config" in callback.members:
        stream = "stream" if is_runtime else "hStream"
        return ["if (!given->config) return;", kernel("given->config", is_runtime),
                f"work->stream = given->config->{stream};"]
    return []


def volume(owner: str) -> str:
    return f"{owner}.width * {owner}.height * {owner}.depth"


def plain_bytes(callback: Callback) -> str:
    if count := callback.first_of("count", "ByteCount", "N"):
        return f"(uint64_t)given->{count}"
    if width := callback.first_of("width", "Width"):
        return f"(uint64_t)given->{width} * given->{callback.first_of('height', 'Height')}"
    return volume("given->extent") if "extent" in callback.members else ""


def copy_work(callback: Callback) -> list[str]:
    name = callback.name
    sides = re.search("([HDA])to([HDA])", name)
    kind = "cudaMemcpyDeviceToDevice" if sides or "Peer" in name else "cudaMemcpyDefault"
    if sides and "H" in sides[0]:
        kind = "cudaMemcpyHostToDevice" if sides[1] == "H" else "cudaMemcpyDeviceToHost"
    if "p" in callback.members:
        kind = kind if "Peer" in name else "given->p->kind"
        return [f"if (given->p) work_set_copy(work, {kind}, {volume('given->p->extent')});"]
    if "pCopy" in callback.members and "_v1" not in callback.members["pCopy"]:
        size = "copy->WidthInBytes * copy->Height" + (" * copy->Depth" if "3D" in name else "")
        kind = kind if "Peer" in name else "copy_kind_between(copy->srcMemoryType, copy->dstMemoryType)"
        return [f"{callback.members['pCopy']}copy = given->pCopy;", f"if (copy) work_set_copy(work, {kind}, {size});"]
    if "Batch" in name or not plain_bytes(callback):
        return []
    return [f"work_set_copy(work, {'given->kind' if 'kind' in callback.members else kind}, {plain_bytes(callback)});"]


def fill_work(callback: Callback) -> list[str]:
    element = re.search(r"D(16|32)(Async)?$", callback.name)
    size = plain_bytes(callback) + (f" * {int(element[1]) // 8}" if element else "")
    return [f"work_set_fill(work, {size});"] if plain_bytes(callback) else []


def work_of(callback: Callback) -> list[str] | None:
    """The C that describes what it gives the device to do: empty if only the records can tell, and None for nothing."""
    if re.fullmatch("cu(da)?GraphLaunch", callback.name):
        lines = ["work->kind = WORK_GRAPH;"] if callback.members else []
    elif re.match("cu(da)?Launch(?!HostFunc)", callback.name):
        lines = launch_work(callback)
    elif re.match("cu(da)?Mem(cpy|set)", callback.name):
        lines = copy_work(callback) if "Memcpy" in callback.name else fill_work(callback)
    else:
        return None
    stream = callback.first_of("stream", "hStream")
    return lines + [f"work->stream = given->{stream};"] if lines and stream else lines


def allocation_of(callback: Callback) -> str:
    """The C for the device memory that it has allocated, or ""."""
    if not re.fullmatch("cudaMalloc(?!Host|.*Array).*|cuMem(Alloc(?!Host).*|Map)", callback.name):
        return ""
    if callback.name == "cuMemMap":
        return "{given->ptr, given->size, false}"
    is_tied = str("Async" not in callback.name).lower()
    if "pitchedDevPtr" in callback.members:
        size = "given->pitchedDevPtr->pitch * given->extent.height * given->extent.depth"
        return f"{{(uintptr_t)given->pitchedDevPtr->ptr, {size}, {is_tied}}}"
    address = callback.first_of("devPtr", "ptr", "dptr")
    if pitch := callback.first_of("pitch", "pPitch"):
        size = f"(uint64_t)*given->{pitch} * given->{callback.first_of('height', 'Height')}"
    else:
        size = f"given->{callback.first_of('size', 'bytesize')}"
    return f"{{(uintptr_t)*given->{address}, {size}, {is_tied}}}" if address else ""


def releases(callback: Callback) -> bool:
    """Whether it frees the device memory in its first argument."""
    return bool(callback.members and re.fullmatch("(cuda|cuMem)Free(Async)?", callback.name))
