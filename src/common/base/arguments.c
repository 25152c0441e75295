/* Making room for a copy of a call's string arguments. */
#include "base/arguments.h"

#include <string.h>

#include "base/compiler.h"
#include "base/text.h"

size_t arguments_measure_strings(const pitot_call_details *call, size_t bytes, size_t *rooms)
{
    uint32_t count = call->operation->parameter_count;
    size_t string_count = 0;
    for (uint32_t i = 0; i < count; i++) {
        rooms[i] = call->operation->parameters[i].type == PITOT_TYPE_STRING && call->arguments[i];
        string_count += rooms[i];
    }
    size_t share = bytes / MAX(string_count, 1U);
    size_t total = 0;
    for (uint32_t i = 0; i < count; i++) {
        if (rooms[i])
            rooms[i] = MAX(strnlen((const char *)(uintptr_t)call->arguments[i], share - 1) + 1, sizeof CUT_MARK + 1);
        total += rooms[i];
    }
    return total;
}
