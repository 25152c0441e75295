/* A program's files, as libdw reads them: which symbol, unit and scopes an address lies in. Each is found through a
 * sorted index, since libdw's own searches go through the whole file or unit every time. It reads only local files. */
#ifndef SYMBOLS_MODULES_H
#define SYMBOLS_MODULES_H

#include <elfutils/libdw.h>

#include "base/array.h"

/* For one thread at a time. */
struct module;

struct code_site {
    const char *symbol;
    uint64_t symbol_offset;
    uint64_t symbol_bytes;
    Dwarf_Die *unit;    /* NULL if there is no debug information */
    Dwarf_Addr address; /* as the unit has it */
    /* The function, then each that was inlined into the one before. */
    ARRAY(Dwarf_Die) functions;
};

/* One that cannot be read has no sites. */
struct module *module_open(const char *path);
void module_close(struct module *module);

/* False if no symbol covers the offset. Else `functions` needs array_free(), and the rest lasts as the module does. */
bool module_find_site(struct module *module, uint64_t offset, struct code_site *site);

#endif
