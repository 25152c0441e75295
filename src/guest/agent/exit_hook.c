/* Hearing of _exit(). We are loaded too late to interpose it, so its entries in the tables of imports are replaced. */
#include "agent/exit_hook.h"

#include <dlfcn.h>
#include <link.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#define FIRST_TELLING_KERNEL "6.15"

struct module {
    const struct dl_phdr_info *info;
    const Elf64_Phdr *sealed; /* the part that is read-only after relocation, or NULL */
    uint64_t tags[DT_NUM];
};

static void (*exit_hook)(int status);
static void (*real_exit)(int status);

static void hooked_exit(int status)
{
    exit_hook(status);
    real_exit(status);
}

/* The loader has made the addresses in the dynamic section absolute, unless that is read-only. */
static const void *table_at(const struct module *module, int tag)
{
    uintptr_t base = module->info->dlpi_addr;
    return (const void *)(module->tags[tag] < base ? base + module->tags[tag] : module->tags[tag]);
}

static void replace_entry(const struct module *module, uintptr_t offset)
{
    size_t page_bytes = (size_t)getpagesize();
    uintptr_t page_mask = ~(page_bytes - 1);
    const Elf64_Phdr *sealed = module->sealed;
    bool is_sealed =
        sealed && offset >= (sealed->p_vaddr & page_mask) && offset < ((sealed->p_vaddr + sealed->p_memsz) & page_mask);
    uintptr_t entry = module->info->dlpi_addr + offset;
    void *page = (void *)(entry & page_mask);
    if (is_sealed && mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0)
        return;
    *(void (*volatile *)(int))entry = hooked_exit;
    if (is_sealed)
        mprotect(page, page_bytes, PROT_READ);
}

static bool is_import(uint64_t type)
{
#ifdef __aarch64__
    return type == R_AARCH64_JUMP_SLOT || type == R_AARCH64_GLOB_DAT;
#elif defined __x86_64__
    return type == R_X86_64_JUMP_SLOT || type == R_X86_64_GLOB_DAT;
#else
    return false;
#endif
}

static void replace_entries(const struct module *module, int table_tag, int size_tag)
{
    const Elf64_Rela *relocations = table_at(module, table_tag);
    const Elf64_Sym *symbols = table_at(module, DT_SYMTAB);
    const char *names = table_at(module, DT_STRTAB);
    for (size_t i = 0; i < module->tags[size_tag] / sizeof *relocations; i++) {
        if (!is_import(ELF64_R_TYPE(relocations[i].r_info)))
            continue;
        const char *name = names + symbols[ELF64_R_SYM(relocations[i].r_info)].st_name;
        if (strcmp(name, "_exit") == 0 || strcmp(name, "_Exit") == 0)
            replace_entry(module, relocations[i].r_offset);
    }
}

/* No other library is touched, since another thread may be in the middle of relocating it. */
static int visit_module(struct dl_phdr_info *info, size_t size, void *unused)
{
    (void)size;
    (void)unused;
    if (*info->dlpi_name && !strstr(info->dlpi_name, "/libpython"))
        return 0;
    struct module module = {.info = info};
    for (const Elf64_Phdr *part = info->dlpi_phdr; part < info->dlpi_phdr + info->dlpi_phnum; part++) {
        if (part->p_type == PT_GNU_RELRO)
            module.sealed = part;
        if (part->p_type != PT_DYNAMIC)
            continue;
        for (const Elf64_Dyn *entry = (void *)(info->dlpi_addr + part->p_vaddr); entry->d_tag != DT_NULL; entry++) {
            if (entry->d_tag < DT_NUM)
                module.tags[entry->d_tag] = entry->d_un.d_val;
        }
    }
    replace_entries(&module, DT_JMPREL, DT_PLTRELSZ);
    replace_entries(&module, DT_RELA, DT_RELASZ);
    return 0;
}

void exit_hook_install(void (*hook)(int status))
{
    struct utsname system;
    if (uname(&system) != 0 || strverscmp(system.release, FIRST_TELLING_KERNEL) >= 0)
        return;
    void *next = dlsym(RTLD_NEXT, "_exit");
    if (!next || next != dlsym(RTLD_DEFAULT, "_exit")) /* another tool, such as a sanitizer, has it */
        return;
    exit_hook = hook;
    memcpy(&real_exit, &next, sizeof real_exit);
    dl_iterate_phdr(visit_module, NULL);
}
