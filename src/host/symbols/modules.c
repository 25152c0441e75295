/* A program's files, as libdw reads them. */
#include "symbols/modules.h"

#include <dwarf.h>
#include <elfutils/libdwfl.h>
#include <sys/stat.h>

#include "base/map.h"
#include "support/messages.h"

enum {
    MAX_OVERLAPS = 8
};

struct extent {
    uint64_t start;
    uint64_t end;
    int precedence; /* among those with one start, the highest wins */
    const char *symbol;
    Dwarf_Die entry;
};

typedef ARRAY(struct extent) extent_list;

struct module {
    Dwfl *session;
    Dwarf_Addr bias;
    extent_list symbols;
    extent_list units;
    struct map functions; /* an extent_list for each unit that was needed, by the unit's offset */
};

static int compare_extents(const void *left_item, const void *right_item)
{
    const struct extent *left = left_item;
    const struct extent *right = right_item;
    return left->start != right->start ? COMPARE(left->start, right->start)
                                       : COMPARE(left->precedence, right->precedence);
}

static struct extent *find_extent(const extent_list *list, uint64_t address)
{
    size_t after = 0;
    for (size_t high = list->count; after < high;) {
        size_t middle = (after + high) / 2;
        if (list->items[middle].start <= address)
            after = middle + 1;
        else
            high = middle;
    }
    for (size_t back = 1; back <= MIN(after, (size_t)MAX_OVERLAPS); back++) {
        if (address < list->items[after - back].end)
            return &list->items[after - back];
    }
    return NULL;
}

/* What the linker has dropped starts at 0. */
static int add_extents(Dwarf_Die *entry, void *user)
{
    extent_list *list = user;
    Dwarf_Addr base;
    Dwarf_Addr start;
    Dwarf_Addr end;
    for (ptrdiff_t next = 0; (next = dwarf_ranges(entry, next, &base, &start, &end)) > 0;) {
        if (start && start < end)
            must(array_push(list, (struct extent){start, end, .entry = *entry}));
    }
    return DWARF_CB_OK;
}

static void index_symbols(struct module *module, Dwfl_Module *code)
{
    for (int i = 1, count = dwfl_module_getsymtab(code); i < count; i++) {
        GElf_Sym symbol;
        GElf_Addr start;
        const char *name = dwfl_module_getsym_info(code, i, &symbol, &start, NULL, NULL, NULL);
        if (!name || !*name || !symbol.st_size || symbol.st_shndx == SHN_UNDEF ||
            GELF_ST_TYPE(symbol.st_info) == STT_TLS)
            continue;
        int binding = GELF_ST_BIND(symbol.st_info);
        int precedence = (binding == STB_GLOBAL) + (binding != STB_LOCAL);
        must(array_push(&module->symbols, (struct extent){start, start + symbol.st_size, precedence, .symbol = name}));
    }
    array_sort(&module->symbols, compare_extents);
}

struct module *module_open(const char *path)
{
    /* Not the standard search for debug files, which may ask a server while the program waits. */
    static const Dwfl_Callbacks callbacks = {.find_elf = dwfl_build_id_find_elf,
                                             .find_debuginfo = dwfl_build_id_find_debuginfo,
                                             .section_address = dwfl_offline_section_address};
    struct module *module = NEW(struct module);
    struct stat file;
    if (stat(path, &file) != 0 || !S_ISREG(file.st_mode) || !(module->session = dwfl_begin(&callbacks)))
        return module;
    Dwfl_Module *code = dwfl_report_elf(module->session, path, path, -1, 0, true);
    dwfl_report_end(module->session, NULL, NULL);
    if (!code)
        return module;
    index_symbols(module, code);
    for (Dwarf_Die *unit = NULL; (unit = dwfl_module_nextcu(code, unit, &module->bias));)
        add_extents(unit, &module->units);
    array_sort(&module->units, compare_extents);
    return module;
}

static void free_extents(void *list)
{
    array_free((extent_list *)list);
    free(list);
}

void module_close(struct module *module)
{
    map_free(&module->functions, free_extents);
    array_free(&module->symbols);
    array_free(&module->units);
    dwfl_end(module->session);
    free(module);
}

static const extent_list *functions_of(struct module *module, Dwarf_Die *unit)
{
    extent_list *functions = map_get(&module->functions, dwarf_dieoffset(unit));
    if (functions)
        return functions;
    functions = NEW(extent_list);
    must(map_put(&module->functions, dwarf_dieoffset(unit), functions));
    (void)dwarf_getfuncs(unit, add_extents, functions, 0);
    array_sort(functions, compare_extents);
    return functions;
}

static void descend(struct code_site *site, Dwarf_Die scope)
{
    must(array_push(&site->functions, scope));
    for (int status = dwarf_child(&scope, &scope); status == 0;) {
        int tag = dwarf_tag(&scope);
        bool is_inside =
            (tag == DW_TAG_inlined_subroutine || tag == DW_TAG_lexical_block) && dwarf_haspc(&scope, site->address) > 0;
        if (is_inside && tag == DW_TAG_inlined_subroutine)
            must(array_push(&site->functions, scope));
        status = is_inside ? dwarf_child(&scope, &scope) : dwarf_siblingof(&scope, &scope);
    }
}

bool module_find_site(struct module *module, uint64_t offset, struct code_site *site)
{
    const struct extent *symbol = find_extent(&module->symbols, offset);
    if (!symbol)
        return false;
    *site = (struct code_site){symbol->symbol, offset - symbol->start, symbol->end - symbol->start,
                               .address = offset - module->bias};
    struct extent *unit = find_extent(&module->units, site->address);
    site->unit = unit ? &unit->entry : NULL;
    const struct extent *function = unit ? find_extent(functions_of(module, site->unit), site->address) : NULL;
    if (function)
        descend(site, function->entry);
    return true;
}
