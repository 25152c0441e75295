/* The functions and source lines of a place in a program's file. */
#include "symbols/frames.h"

#include <dwarf.h>
#include <string.h>

#include "support/demangle.h"
#include "support/messages.h"
#include "symbols/modules.h"

enum {
    MAX_LOOK_AHEAD_BYTES = 1024
};

struct source_line {
    const char *file; /* NULL if there is none */
    int number;
    bool is_exact;
};

/* A system's header keeps its path, which tells it from the user's own code. */
static const char *shown_path(const char *path)
{
    const char *system = strstr(path, "/include/");
    bool is_systems =
        system && (strncmp(path, "/usr/", strlen("/usr/")) == 0 || strncmp(path, "/opt/", strlen("/opt/")) == 0);
    return is_systems ? path : basename(path);
}

/* Some instructions have no line, as the launch of a target region has from Clang. The region's own code follows it. */
static struct source_line find_line(Dwarf_Die *unit, Dwarf_Addr address, Dwarf_Addr look_ahead)
{
    for (Dwarf_Addr ahead = 0; ahead <= look_ahead; ahead++) {
        Dwarf_Line *line = dwarf_getsrc_die(unit, address + ahead);
        const char *file = line ? dwarf_linesrc(line, NULL, NULL) : NULL;
        int number;
        if (file && dwarf_lineno(line, &number) == 0 && number > 0)
            return (struct source_line){shown_path(file), number, ahead == 0};
    }
    return (struct source_line){0};
}

/* Such as "solve.omp_outlined", "solve._omp_fn.0" or ".omp_task_entry.": the body of an OpenMP construct. */
static bool is_outlined(const char *name)
{
    return strstr(name, ".omp_") || strstr(name, "._omp_") || strstr(name, "__omp_offloading_") == name;
}

/* Older versions of dwarf_decl_file() take file 0 for none, though in DWARF 5 it is the unit's own. */
static bool is_declared_in(Dwarf_Die *unit, Dwarf_Die *function, const char *file)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Files *files;
    if (dwarf_formudata(dwarf_attr_integrate(function, DW_AT_decl_file, &attribute), &index) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0)
        return false;
    const char *path = dwarf_filesrc(files, index, NULL, NULL);
    return path && strcmp(shown_path(path), file) == 0;
}

static const char *function_name(Dwarf_Die *function)
{
    Dwarf_Attribute attribute;
    const char *name = dwarf_formstring(dwarf_attr_integrate(function, DW_AT_linkage_name, &attribute));
    return name ? name : dwarf_diename(function);
}

/* The search for the last of the programmer's functions that begins at or before a line. */
struct enclosing {
    Dwarf_Die *unit;
    const struct source_line *line;
    const char *name;
    int first_line;
};

static int consider_function(Dwarf_Die *function, void *user)
{
    struct enclosing *best = user;
    const char *name = function_name(function);
    int first_line;
    if (name && !is_outlined(name) && !dwarf_hasattr_integrate(function, DW_AT_artificial) &&
        dwarf_decl_line(function, &first_line) == 0 && first_line > best->first_line &&
        first_line <= best->line->number && is_declared_in(best->unit, function, best->line->file)) {
        best->name = name;
        best->first_line = first_line;
    }
    return DWARF_CB_OK;
}

/* By the function that the construct was written in. Some outlined names begin with that; for others the line tells. */
static char *name_outlined(Dwarf_Die *unit, const char *name, const struct source_line *line)
{
    struct enclosing enclosing = {unit, line, .name = NULL};
    if (*name != '.' && strstr(name, "__omp_offloading_") != name)
        enclosing.name = name;
    else
        (void)dwarf_getfuncs(unit, consider_function, &enclosing, 0);
    char *symbol =
        must_have(enclosing.name ? strndup(enclosing.name, strcspn(enclosing.name, ".")) : strdup("outlined code"));
    char *function = short_name(symbol);
    free(symbol);
    return function;
}

static struct source_frame frame_of_site(const struct code_site *site)
{
    Dwarf_Die *unit = site->unit;
    const char *name = site->symbol;
    uint64_t inside = site->symbol_offset;
    uint64_t look_ahead = MIN(site->symbol_bytes - inside - 1, (uint64_t)MAX_LOOK_AHEAD_BYTES);
    struct source_line line = unit ? find_line(unit, site->address, look_ahead) : (struct source_line){0};
    /* The line belongs to the innermost function, which may have been inlined into the one that has the symbol. */
    size_t depth = site->functions.count;
    const char *inlined = line.is_exact && depth > 1 ? dwarf_diename(&site->functions.items[depth - 1]) : NULL;
    name = inlined ? inlined : name;
    bool is_construct = line.file && is_outlined(name);
    return (struct source_frame){
        .function = is_construct ? name_outlined(unit, name, &line) : short_name(name),
        .file = line.file ? must_have(strdup(line.file)) : NULL,
        .line = (uint64_t)line.number,
        .is_near = line.file && !line.is_exact,
        .has_function_offset = !line.is_exact && !is_construct,
        .function_offset = inside,
    };
}

/* Where `inlined` was called, in `caller`. */
static void add_inlining(source_frames *frames, Dwarf_Die *unit, Dwarf_Die *inlined, Dwarf_Die *caller)
{
    Dwarf_Attribute attribute;
    Dwarf_Word index;
    Dwarf_Word number;
    Dwarf_Files *files;
    const char *name = function_name(caller);
    if (!name || dwarf_formudata(dwarf_attr(inlined, DW_AT_call_file, &attribute), &index) != 0 ||
        dwarf_formudata(dwarf_attr(inlined, DW_AT_call_line, &attribute), &number) != 0 ||
        dwarf_getsrcfiles(unit, &files, NULL) != 0 || !dwarf_filesrc(files, index, NULL, NULL))
        return;
    const char *path = dwarf_filesrc(files, index, NULL, NULL);
    must(array_push(frames,
                    (struct source_frame){short_name(name), must_have(strdup(shown_path(path))), .line = number}));
}

source_frames find_frames(struct module *module, uint64_t offset)
{
    source_frames frames = {0};
    struct code_site site;
    bool is_found = module_find_site(module, offset, &site);
    must(array_push(&frames, is_found ? frame_of_site(&site) : (struct source_frame){0}));
    if (!is_found)
        return frames;
    for (size_t depth = site.functions.count; depth > 1; depth--)
        add_inlining(&frames, site.unit, &site.functions.items[depth - 1], &site.functions.items[depth - 2]);
    array_free(&site.functions);
    return frames;
}
