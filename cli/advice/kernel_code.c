#include "cli/advice/kernel_code.h"

#include "cli/client/inputs.h"
#include "cli/hook/paths.h"
#include "cli/hook/record_file.h"
#include "lib/advice/ptx_entries.h"
#include "lib/base/hash.h"
#include "lib/input/binary/cubin.h"
#include "lib/input/binary/cubin_function.h"
#include "lib/kernel/name.h"
#include "lib/kernel/packed_code.h"
#include "lib/kernel/usage.h"

#include <stdlib.h>

/* One symbol can occur in an object and in libraries, as static kernels of several files, and as a
 * JIT kernel's configurations. So each part of a record's code comes from the piece that fits it
 * best, and 0 stands for none. */
struct code_search {
    struct kernel_code code;
    struct record *lacks_arch;
    int cubin_fit;
    int ptx_fit;
    int command_fit;
};

struct kernel_codes {
    GHashTable *by_record; /* struct code_search */
    GHashTable *by_symbol; /* arrays of them */
    GHashTable *commands;  /* by output: struct local_command, or NULL */
};

static void search_free(struct code_search *search)
{
    g_bytes_unref(search->code.cubin);
    g_bytes_unref(search->code.ptx);
    g_free(search->code.ptxas_options);
    g_free(search);
}

static const struct local_command *command_for(struct kernel_codes *codes, const char *output)
{
    void *command = NULL;
    if (!output || g_hash_table_lookup_extended(codes->commands, output, NULL, &command))
        return command;
    g_autofree char *unresolved = g_strconcat(output, RECORD_FILE_SUFFIX, NULL);
    g_autofree char *path = path_resolve(unresolved);
    command = local_command_load(path);
    g_autoptr(record_file_t) file = command ? record_file_read(path, false, NULL) : NULL;
    if (!file || file->state > RECORD_FILE_SOURCE_EDITED)
        g_clear_pointer(&command, local_command_free);
    g_hash_table_insert(codes->commands, g_strdup(output), command);
    return command;
}

static bool share_base_name(const char *left, const char *right)
{
    return left && right && g_str_equal(basename(left), basename(right));
}

static int source_fit(const struct record *record, const struct code *piece)
{
    return !record->source || !piece->source ? 1
                                             : 2 * share_base_name(record->source, piece->source);
}

static void offer_command(struct kernel_codes *codes, struct code_search *search,
                          const struct code *piece, int fit)
{
    const struct local_command *command =
        fit > search->command_fit ? command_for(codes, piece->path) : NULL;
    const char *named = search->code.record->source;
    for (char **source = command ? command->sources : NULL; source && *source; source++) {
        if (named ? share_base_name(*source, named) : !command->sources[1]) {
            search->code.command = command;
            search->code.source = *source;
            search->code.relocatable = piece->relocatable;
            search->command_fit = fit;
        }
    }
}

static void replace_bytes(GBytes **kept, GBytes **copy, struct span bytes)
{
    if (!*copy)
        *copy = g_bytes_new(bytes.at, span_length(bytes));
    g_bytes_unref(*kept);
    *kept = g_bytes_ref(*copy);
}

static int cubin_fit(const struct record *wanted, const struct record *found)
{
    struct figures spills = usage_compare(wanted, found, METRIC_SPILLS);
    if (wanted->kind != found->kind ||
        (wanted->arch && arch_number(wanted->arch) != arch_number(found->arch)) ||
        spills.before != spills.after || record_assembled_from(wanted))
        return 0;
    static const enum metric telling[] = {METRIC_REGISTERS, METRIC_CODE_SIZE, METRIC_MAX_THREADS};
    int fit = 1 + (g_strcmp0(wanted->arch, found->arch) == 0);
    for (size_t i = 0; i < G_N_ELEMENTS(telling); i++)
        fit += 3 * (wanted->metrics[telling[i]] == found->metrics[telling[i]]);
    return fit + 10 * (code_change_between(wanted, found) == CODE_SAME);
}

static bool holds_wanted(const struct kernel_codes *codes, const struct elf_file *cubin)
{
    g_autoptr(GArray) functions = cubin_functions(cubin, NULL);
    for (guint i = 0; functions && i < functions->len; i++)
        if (g_hash_table_contains(codes->by_symbol,
                                  g_array_index(functions, struct cubin_function, i).symbol))
            return true;
    return false;
}

static void take_cubin(struct kernel_codes *codes, const struct code *piece)
{
    g_autoptr(elf_file_t) cubin = elf_file_open(piece->bytes, NULL);
    g_autoptr(facts_t) facts = facts_new();
    if (!cubin || !holds_wanted(codes, cubin))
        return;
    g_autofree char *arch = piece->arch && *piece->arch ? g_strdup(piece->arch) : cubin_arch(cubin);
    cubin_read(cubin, arch, facts, NULL);
    g_autoptr(GBytes) copy = NULL;
    for (int kind = RECORD_KERNEL; kind <= RECORD_FUNCTION; kind++) {
        for (size_t i = 0; i < facts_count(facts, kind); i++) {
            const struct record *found = facts_at(facts, kind, i);
            const GPtrArray *searches = g_hash_table_lookup(codes->by_symbol, found->symbol);
            for (guint j = 0; searches && j < searches->len; j++) {
                struct code_search *search = searches->pdata[j];
                int fit = cubin_fit(search->code.record, found);
                fit += fit ? source_fit(search->code.record, piece) : 0;
                if (fit && search->lacks_arch)
                    g_steal_pointer(&search->lacks_arch)->arch = g_intern_string(found->arch);
                offer_command(codes, search, piece, fit);
                if (fit > search->cubin_fit) {
                    search->cubin_fit = fit;
                    replace_bytes(&search->code.cubin, &copy, piece->bytes);
                }
            }
        }
    }
}

static void take_ptx(struct kernel_codes *codes, const struct code *piece)
{
    int arch =
        g_str_has_prefix(piece->arch, "compute_") ? atoi(piece->arch + strlen("compute_")) : 0;
    g_autoptr(GBytes) copy = NULL;
    for (struct span rest = piece->bytes, name, head; ptx_next_entry(&rest, &name, &head);) {
        g_autofree char *symbol = span_dup(name);
        const GPtrArray *searches = g_hash_table_lookup(codes->by_symbol, symbol);
        for (guint i = 0; searches && i < searches->len; i++) {
            struct code_search *search = searches->pdata[i];
            const struct record *record = search->code.record;
            /* The newest PTX that the architecture takes is the likeliest origin of its code. */
            int fit =
                arch > arch_number(record->arch) ? 0 : 1000 * source_fit(record, piece) + arch;
            if (g_strcmp0(record_assembled_from(record), piece->arch) == 0)
                offer_command(codes, search, piece, fit);
            if (fit <= search->ptx_fit)
                continue;
            search->ptx_fit = fit;
            replace_bytes(&search->code.ptx, &copy, piece->bytes);
            g_free(search->code.ptxas_options);
            search->code.ptxas_options = g_strdup(piece->ptxas_options);
            if (!search->code.command)
                search->code.relocatable = piece->relocatable;
        }
    }
}

static bool take_piece(const struct code *piece, void *codes, GError **error)
{
    (void)error;
    (piece->kind == CODE_CUBIN ? take_cubin : take_ptx)(codes, piece);
    return true;
}

struct kernel_codes *kernel_codes_read(const char *const *paths, const GPtrArray *records,
                                       GError **error)
{
    g_autoptr(kernel_codes_t) codes = g_new(struct kernel_codes, 1);
    *codes =
        (struct kernel_codes){g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)search_free),
                              hash_table_of_text(NULL, (GDestroyNotify)g_ptr_array_unref),
                              hash_table_of_text(g_free, (GDestroyNotify)local_command_free)};
    for (guint i = 0; i < records->len; i++) {
        struct record *record = records->pdata[i];
        if (g_hash_table_contains(codes->by_record, record))
            continue;
        struct code_search *search = g_memdup2(
            &(struct code_search){{record}, record->arch ? NULL : record}, sizeof *search);
        g_hash_table_insert(codes->by_record, (void *)record, search);
        if (!record->symbol)
            continue;
        if (!g_hash_table_contains(codes->by_symbol, record->symbol))
            g_hash_table_insert(codes->by_symbol, (char *)record->symbol, g_ptr_array_new());
        g_ptr_array_add(g_hash_table_lookup(codes->by_symbol, record->symbol), search);
    }
    return records->len == 0 || inputs_visit_code(paths, take_piece, codes, error)
               ? g_steal_pointer(&codes)
               : NULL;
}

void kernel_codes_free(struct kernel_codes *codes)
{
    if (!codes)
        return;
    g_hash_table_unref(codes->by_record);
    g_hash_table_unref(codes->by_symbol);
    g_hash_table_unref(codes->commands);
    g_free(codes);
}

const struct kernel_code *kernel_codes_find(const struct kernel_codes *codes,
                                            const struct record *record)
{
    return &((const struct code_search *)g_hash_table_lookup(codes->by_record, record))->code;
}

bool kernel_codes_share_file(const struct kernel_code *left, const struct kernel_code *right)
{
    return g_strcmp0(left->record->arch, right->record->arch) == 0 &&
           left->command == right->command &&
           (left->command ? left->source == right->source : left->ptx == right->ptx);
}

bool kernels_share_name(const struct record *left, const struct record *right)
{
    return left->name && right->name && g_str_equal(left->name->key, right->name->key);
}

const struct record *kernel_find_same(const struct facts *facts, const struct record *record)
{
    for (size_t i = 0; i < facts_count(facts, record->kind); i++)
        if (kernels_share_name(facts_at(facts, record->kind, i), record))
            return facts_at(facts, record->kind, i);
    return NULL;
}
