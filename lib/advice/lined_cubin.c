#include "lib/advice/lined_cubin.h"

#include "lib/input/binary/code.h"

struct lined_cubin *lined_cubin_open(GBytes *bytes)
{
    struct lined_cubin *cubin = g_new0(struct lined_cubin, 1);
    cubin->bytes = g_bytes_ref(bytes);
    if (!(cubin->file = elf_file_open(span_of_bytes(bytes), NULL)) ||
        !(cubin->functions = cubin_functions(cubin->file, NULL)))
        g_clear_pointer(&cubin, lined_cubin_free);
    else
        cubin->table = line_table_read(cubin->file);
    return cubin;
}

void lined_cubin_free(struct lined_cubin *cubin)
{
    if (!cubin)
        return;
    g_clear_pointer(&cubin->functions, g_array_unref);
    line_table_free(cubin->table);
    elf_file_close(cubin->file);
    g_bytes_unref(cubin->bytes);
    g_free(cubin);
}

int lined_cubin_symbol_index(const struct lined_cubin *cubin, unsigned section)
{
    const struct elf_section *table = elf_file_find(cubin->file, ".symtab");
    Elf_Data *symbols = table ? elf_getdata(table->handle, NULL) : NULL;
    GElf_Sym symbol;
    for (int index = 0; symbols && gelf_getsym(symbols, index, &symbol); index++)
        if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_value == 0 &&
            symbol.st_shndx == section)
            return index;
    return 0;
}
