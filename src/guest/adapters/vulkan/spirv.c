/* The size of a compute shader's work-group. The numbers are those of the SPIR-V specification. */
#include "adapters/vulkan/spirv.h"

#include <stdbool.h>
#include <string.h>

enum {
    HEADER_WORDS = 5,
    OP_ENTRY_POINT = 15,
    OP_EXECUTION_MODE = 16,
    OP_CONSTANT = 43,
    OP_CONSTANT_COMPOSITE = 44,
    OP_SPEC_CONSTANT = 50,
    OP_SPEC_CONSTANT_COMPOSITE = 51,
    OP_FUNCTION = 54,
    OP_DECORATE = 71,
    OP_EXECUTION_MODE_ID = 331,
    MODEL_COMPUTE = 5,
    MODE_LOCAL_SIZE = 17,
    MODE_LOCAL_SIZE_ID = 38,
    DECORATION_SPEC_ID = 1,
    DECORATION_BUILT_IN = 11,
    BUILT_IN_WORKGROUP_SIZE = 25,
};

#define ANY UINT32_MAX

struct module {
    const uint32_t *words;
    size_t count;
    const VkSpecializationInfo *constants;
};

/* An instruction with at least `length` words, and with these as its first three operands. */
struct pattern {
    uint32_t opcode;
    uint32_t length;
    uint32_t operands[3];
};

static uint32_t length_of(const uint32_t *instruction)
{
    return *instruction >> 16;
}

static uint32_t opcode_of(const uint32_t *instruction)
{
    return *instruction & UINT16_MAX;
}

size_t spirv_count_declarations(const uint32_t *words, size_t count)
{
    size_t at = HEADER_WORDS;
    while (at < count && length_of(words + at) && length_of(words + at) <= count - at &&
           opcode_of(words + at) != OP_FUNCTION)
        at += length_of(words + at);
    return at <= count ? at : 0;
}

/* The first match after `previous`, or from the start if that is NULL. */
static const uint32_t *find(const struct module *module, const uint32_t *previous, struct pattern pattern)
{
    size_t at = previous ? (size_t)(previous - module->words) + length_of(previous) : HEADER_WORDS;
    for (; at < module->count; at += length_of(module->words + at)) {
        const uint32_t *instruction = module->words + at;
        bool matches = opcode_of(instruction) == pattern.opcode && length_of(instruction) >= pattern.length;
        for (size_t i = 0; i < 3 && matches; i++)
            matches = pattern.operands[i] == ANY || pattern.operands[i] == instruction[1 + i];
        if (matches)
            return instruction;
    }
    return NULL;
}

static uint32_t value_of(const struct module *module, uint32_t id)
{
    const uint32_t *constant = find(module, NULL, (struct pattern){OP_CONSTANT, 4, {ANY, id, ANY}});
    if (!constant)
        constant = find(module, NULL, (struct pattern){OP_SPEC_CONSTANT, 4, {ANY, id, ANY}});
    uint32_t value = constant ? constant[3] : 0;
    const uint32_t *number = find(module, NULL, (struct pattern){OP_DECORATE, 4, {id, DECORATION_SPEC_ID, ANY}});
    for (uint32_t i = 0; number && module->constants && i < module->constants->mapEntryCount; i++) {
        const VkSpecializationMapEntry *entry = &module->constants->pMapEntries[i];
        if (entry->constantID == number[3] && entry->size == sizeof value)
            memcpy(&value, (const char *)module->constants->pData + entry->offset, sizeof value);
    }
    return value;
}

/* The constant that is decorated as the work-group's size, which overrides any execution mode. */
static const uint32_t *find_built_in(const struct module *module)
{
    const uint32_t *decoration =
        find(module, NULL, (struct pattern){OP_DECORATE, 4, {ANY, DECORATION_BUILT_IN, BUILT_IN_WORKGROUP_SIZE}});
    if (!decoration)
        return NULL;
    const uint32_t *constant =
        find(module, NULL, (struct pattern){OP_CONSTANT_COMPOSITE, 6, {ANY, decoration[1], ANY}});
    return constant ? constant
                    : find(module, NULL, (struct pattern){OP_SPEC_CONSTANT_COMPOSITE, 6, {ANY, decoration[1], ANY}});
}

void spirv_group_size(const uint32_t *words, size_t count, const char *entry_point,
                      const VkSpecializationInfo *constants, uint32_t size[3])
{
    const struct module module = {words, spirv_count_declarations(words, count), constants};
    const uint32_t *entry = NULL;
    do
        entry = find(&module, entry, (struct pattern){OP_ENTRY_POINT, 4, {MODEL_COMPUTE, ANY, ANY}});
    while (entry && strncmp((const char *)(entry + 3), entry_point, (length_of(entry) - 3) * sizeof(uint32_t)) != 0);

    const uint32_t *ids = find_built_in(&module);
    const uint32_t *literals = NULL;
    if (entry && !ids) {
        ids = find(&module, NULL, (struct pattern){OP_EXECUTION_MODE_ID, 6, {entry[2], MODE_LOCAL_SIZE_ID, ANY}});
        literals = find(&module, NULL, (struct pattern){OP_EXECUTION_MODE, 6, {entry[2], MODE_LOCAL_SIZE, ANY}});
    }
    for (size_t i = 0; i < 3; i++)
        size[i] = ids ? value_of(&module, ids[3 + i]) : literals ? literals[3 + i] : 0;
}
