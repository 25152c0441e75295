/* What a build builds. */
#include "adapters/opencl/builds.h"

#include <stdlib.h>
#include <string.h>

#include "base/map.h"

/* 0 if the answer is empty. */
static uint64_t hash_answer(cl_program program, cl_program_info question)
{
    size_t size = 0;
    NEXT(clGetProgramInfo)(program, question, 0, NULL, &size);
    char *answer = size > 1 ? malloc(size) : NULL;
    bool is_known = answer && NEXT(clGetProgramInfo)(program, question, size, answer, NULL) == CL_SUCCESS;
    uint64_t hash = is_known ? hash_bytes(answer, size) : 0;
    free(answer);
    return hash;
}

uint64_t build_content(cl_program program, cl_uint device_count, const cl_device_id *devices, const char *options)
{
    const uint64_t parts[] = {
        hash_answer(program, CL_PROGRAM_SOURCE),
        devices ? hash_bytes(devices, device_count * sizeof(cl_device_id)) : hash_answer(program, CL_PROGRAM_DEVICES),
        hash_bytes(options ? options : "", options ? strlen(options) : 0),
    };
    return parts[0] ? hash_bytes(parts, sizeof parts) : 0;
}

uint64_t with_headers(uint64_t content, cl_uint count, const cl_program *headers, const char **names)
{
    for (cl_uint i = 0; content && i < count; i++) {
        if (!headers || !names || !names[i])
            return 0;
        const uint64_t parts[] = {content, hash_answer(headers[i], CL_PROGRAM_SOURCE),
                                  hash_bytes(names[i], strlen(names[i]))};
        content = hash_bytes(parts, sizeof parts);
    }
    return content;
}
