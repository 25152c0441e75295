/* Whether a return address follows a call into the runtime. The code before it is read, as far as it is mapped. */
#include "adapters/openmp/tool.h"

#include <link.h>
#include <stdbool.h>
#include <string.h>

/* Readable memory of a loaded module. All zero if there is none. */
struct segment {
    uintptr_t start;
    uintptr_t end;
    const char *module;
};

static struct segment runtime_code;
static bool is_runtime_apart; /* a library of its own, and not linked into the program */

static bool holds(const struct segment *segment, uintptr_t address)
{
    return address >= segment->start && address < segment->end;
}

static int find_in_module(struct dl_phdr_info *module, size_t size, void *user)
{
    (void)size;
    struct segment *found = user;
    for (size_t i = 0; i < module->dlpi_phnum; i++) {
        const ElfW(Phdr) *header = &module->dlpi_phdr[i];
        uintptr_t start = module->dlpi_addr + header->p_vaddr;
        struct segment segment = {start, start + header->p_memsz, module->dlpi_name};
        if (header->p_type == PT_LOAD && (header->p_flags & PF_R) && holds(&segment, found->start)) {
            *found = segment;
            return 1;
        }
    }
    return 0;
}

static struct segment find_segment(uintptr_t address)
{
    struct segment found = {.start = address};
    return dl_iterate_phdr(find_in_module, &found) ? found : (struct segment){0};
}

void call_sites_initialize(uintptr_t in_runtime)
{
    runtime_code = find_segment(in_runtime);
    is_runtime_apart = runtime_code.module && strstr(basename(runtime_code.module), "omp");
}

#ifdef __x86_64__

#define CALL "\xe8"
#define CALL_THROUGH_SLOT "\xff\x15"
#define JUMP_THROUGH_SLOT "\xff\x25"
/* What linkers put before the jump in a stub of the procedure linkage table. */
#define BRANCH_TARGET "\xf3\x0f\x1e\xfa"
#define LOAD_INDEX "\x41\xbb"
#define BOUNDS_PREFIX "\xf2"

/* Byte by byte and unchecked, since a guess at an instruction may point between the objects that a sanitizer knows. */
__attribute__((no_sanitize("address", "thread"))) static bool read_memory(void *into, uintptr_t address, size_t bytes)
{
    struct segment segment = find_segment(address);
    if (!address || !holds(&segment, address + bytes - 1))
        return false;
    for (size_t i = 0; i < bytes; i++)
        ((char *)into)[i] = ((const volatile char *)address)[i];
    return true;
}

static bool is_at(uintptr_t address, const char *opcode)
{
    char found[sizeof BRANCH_TARGET];
    return read_memory(found, address, strlen(opcode)) && memcmp(found, opcode, strlen(opcode)) == 0;
}

/* What the instruction that ends here points to, if it is this opcode and a displacement. Else 0. */
static uintptr_t operand_before(uintptr_t end, const char *opcode)
{
    int32_t displacement;
    uintptr_t address = end - sizeof displacement;
    if (!is_at(address - strlen(opcode), opcode) || !read_memory(&displacement, address, sizeof displacement))
        return 0;
    return end + (uintptr_t)(intptr_t)displacement;
}

static bool leads_to_runtime(uintptr_t slot)
{
    uintptr_t function;
    return read_memory(&function, slot, sizeof function) && holds(&runtime_code, function);
}

static uintptr_t slot_of_stub(uintptr_t stub)
{
    stub += is_at(stub, BRANCH_TARGET) ? strlen(BRANCH_TARGET) : 0;
    stub += is_at(stub, LOAD_INDEX) ? strlen(LOAD_INDEX) + sizeof(int32_t) : 0;
    stub += is_at(stub, BOUNDS_PREFIX) ? strlen(BOUNDS_PREFIX) : 0;
    return operand_before(stub + strlen(JUMP_THROUGH_SLOT) + sizeof(int32_t), JUMP_THROUGH_SLOT);
}

static bool follows_call_to_runtime(uintptr_t address)
{
    uintptr_t callee = operand_before(address, CALL);
    return leads_to_runtime(operand_before(address, CALL_THROUGH_SLOT)) ||
           (callee && (holds(&runtime_code, callee) || leads_to_runtime(slot_of_stub(callee))));
}

#else

/* Other instruction sets are not read, so the program's addresses are taken on trust. */
static bool follows_call_to_runtime(uintptr_t address)
{
    return !is_runtime_apart || !holds(&runtime_code, address);
}

#endif

enum call_site call_site_of(const void *return_address)
{
    bool is_direct = follows_call_to_runtime((uintptr_t)return_address);
    if (is_runtime_apart && holds(&runtime_code, (uintptr_t)return_address))
        return is_direct ? SITE_OF_RUNTIME : SITE_UNKNOWN;
    return is_direct ? SITE_OF_CONSTRUCT : SITE_OF_CALLER;
}
