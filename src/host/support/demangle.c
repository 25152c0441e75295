/* C++ names for people, by libiberty. */
#include "support/demangle.h"

#include <pthread.h>
#include <setjmp.h>
#include <string.h>

#define HAVE_DECL_BASENAME 1
#include <libiberty/demangle.h>

#include "base/array.h"
#include "support/messages.h"

#define ANONYMOUS "(anonymous namespace)::"

/* The library keeps its work on the stack, and so by itself refuses all but short names. */
enum {
    SHORT_NAME_BYTES = 1000,
    STACK_BYTES_PER_BYTE = 1024,
    LEAST_STACK_BYTES = 8 << 20,
    MAX_DEMANGLED_BYTES = 1 << 18, /* a name may double with every few bytes, by referring to its own parts */
};

struct demangling {
    const char *symbol;
    int options;
    ARRAY(char) text;
    jmp_buf too_long;
    bool is_done;
};

static void append(const char *part, size_t length, void *user)
{
    struct demangling *demangling = user;
    if (demangling->text.count + length > MAX_DEMANGLED_BYTES)
        longjmp(demangling->too_long, 1); /* the library holds nothing that needs freeing */
    must(array_reserve(&demangling->text, demangling->text.count + length + 1));
    *(char *)mempcpy(demangling->text.items + demangling->text.count, part, length) = '\0';
    demangling->text.count += length;
}

static void *run_library(void *user)
{
    struct demangling *demangling = user;
    if (setjmp(demangling->too_long) == 0)
        demangling->is_done = cplus_demangle_v3_callback(demangling->symbol, demangling->options, append, demangling);
    return NULL;
}

static void run_on_large_stack(struct demangling *demangling)
{
    pthread_attr_t attributes;
    pthread_t thread;
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, LEAST_STACK_BYTES + STACK_BYTES_PER_BYTE * strlen(demangling->symbol));
    if (pthread_create(&thread, &attributes, run_library, demangling) == 0)
        pthread_join(thread, NULL);
    pthread_attr_destroy(&attributes);
}

static void drop_anonymous_namespaces(char *text)
{
    char *end = text;
    while (*text) {
        if (*text == '(' && strncmp(text, ANONYMOUS, strlen(ANONYMOUS)) == 0)
            text += strlen(ANONYMOUS);
        else
            *end++ = *text++;
    }
    *end = '\0';
}

char *demangle(const char *name, enum name_detail detail)
{
    static const int options[NAME_DETAIL_COUNT] = {0, DMGL_PARAMS | DMGL_RET_DROP, DMGL_PARAMS};
    if (!is_mangled(name))
        return must_have(strdup(name));
    char *symbol = must_have(strndup(name, strcspn(name, "."))); /* less ".kd" or ".cold" */
    struct demangling demangling = {.symbol = symbol, .options = options[detail] | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT};
    if (strlen(symbol) <= SHORT_NAME_BYTES)
        run_library(&demangling);
    else
        run_on_large_stack(&demangling);
    free(symbol);
    if (!demangling.is_done || !demangling.text.count) {
        array_free(&demangling.text);
        return must_have(strdup(name));
    }
    if (detail != NAME_WHOLE)
        drop_anonymous_namespaces(demangling.text.items);
    return demangling.text.items;
}
