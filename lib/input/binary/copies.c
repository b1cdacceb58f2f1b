#include "lib/input/binary/copies.h"

#include "lib/base/hash.h"
#include "lib/input/binary/kernel_index.h"
#include "lib/kernel/gap.h"
#include "lib/kernel/link.h"
#include "lib/kernel/source_name.h"

/* Bounds the work where a great many files define one name. */
#define MAX_NAMESAKES_COMPARED 1000

struct merging {
    struct facts *facts;
    struct facts *found;
    GHashTable *index; /* the records that count, of one kind */
    GHashTable *files; /* from each of those to its struct code_file, unless it was printed */
    GHashTable *read_unlinked; /* from printed ones to the relocatable code that completed them */
    guint indexed_count;       /* how many of the records that were kept are in the index */
};

/* A template used in two sources is compiled twice, and a log counts it twice too. Only an object
 * in a folder knows its source's whole path. Two targets' compiles of one source count twice even
 * where they agree, or one that became as heavy as the other would seem to be gone. */
static bool are_separate_compiles(const struct record *known, const struct code_file *known_file,
                                  const struct record *record, const struct code_file *file)
{
    if (known_file && known_file->compile && file->compile)
        return !g_str_equal(known_file->compile, file->compile);
    if (record_configuration(known) && record_configuration(record) &&
        !g_str_equal(record_configuration(known), record_configuration(record)))
        return true;
    if (!known->source || !record->source)
        return false;
    if (known_file && known_file->role == ROLE_OBJECT && file->role == ROLE_OBJECT)
        return known_file->compile_id != file->compile_id ||
               !g_str_equal(known->source, record->source);
    return !source_stems_agree(known->source, record->source);
}

static bool have_same_figures(const struct record *known, const struct record *record)
{
    struct record moved = *record;
    moved.source = known->source;
    /* A library that lies outside its configuration's folder is a copy all the same. */
    if (!record_configuration(known) != !record_configuration(record) &&
        !record_assembled_from(known) == !record_assembled_from(record) &&
        known->kind != RECORD_DIAGNOSTIC && known->kind != RECORD_MODULE)
        moved.detail = known->detail;
    return record_compare(known, &moved) == 0;
}

static bool agree_on(const struct record *left, const struct record *right, enum metric metric)
{
    return left->metrics[metric] == UNKNOWN || right->metrics[metric] == UNKNOWN ||
           left->metrics[metric] == right->metrics[metric];
}

/* One file may hold relocatable cubins among others. */
static bool is_relocatable(const struct merging *merging, const struct record *record,
                           const struct code_file *file)
{
    if (record->kind != RECORD_KERNEL)
        return false;
    const struct record *first =
        facts_at(merging->found, RECORD_KERNEL, file->first[RECORD_KERNEL]);
    return file->relocatable_kernels->data[record - first];
}

void copies_complete(struct record *printed, const struct record *read)
{
    printed->object_read = true;
    printed->lines = read->lines;
    printed->code = read->code;
    /* ptxas prints no constant memory from sm_90 on. */
    if (!printed->cmem.count)
        printed->cmem = read->cmem;
    for (int metric = METRIC_MAX_THREADS; metric < METRIC_STORED_COUNT; metric++)
        printed->metrics[metric] = read->metrics[metric];
    if (read->detail && !printed->detail)
        printed->detail = read->detail;
}

static bool may_precede_link(const struct record *printed)
{
    return printed->tool != TOOL_LINKER && printed->tool != TOOL_CUOBJDUMP;
}

/* What a compiler printed, or the launcher recorded, outranks any binary. */
static void absorb_in_printed(struct merging *merging, struct record *printed,
                              const struct record *record, const struct code_file *file)
{
    if (record->kind == RECORD_FUNCTION && !printed->lines &&
        agree_on(printed, record, METRIC_SPILL_STORES))
        printed->lines = record->lines;
    /* A linker names no source. */
    if (printed->tool == TOOL_LINKER && !printed->source && file->role == ROLE_OBJECT)
        printed->source = record->source;
    bool awaits_link = g_hash_table_contains(merging->read_unlinked, printed);
    if (record->kind != RECORD_KERNEL || (printed->object_read && !awaits_link))
        return;
    bool is_final = !is_relocatable(merging, record, file);
    bool may_be_its_link = is_final && file->role == ROLE_PROGRAM && may_precede_link(printed) &&
                           link_adds_cost(record, printed);
    if (may_be_its_link || !agree_on(printed, record, METRIC_REGISTERS) ||
        (awaits_link && !is_final))
        return;
    copies_complete(printed, record);
    if (!is_final)
        g_hash_table_insert(merging->read_unlinked, printed, (void *)&file->link);
    /* The linker's figures are of other code than the object's. */
    if (!is_final && printed->tool == TOOL_LINKER)
        printed->code = NULL;
}

/* Whether `known` stands for `record`, after learning from it. */
static bool absorb(struct merging *merging, struct record *known, const struct record *record,
                   const struct code_file *file)
{
    const struct code_file *known_file = g_hash_table_lookup(merging->files, known);
    if (are_separate_compiles(known, known_file, record, file))
        return false;
    if (known_file || record->kind == RECORD_DIAGNOSTIC)
        return have_same_figures(known, record);
    absorb_in_printed(merging, known, record, file);
    return true;
}

static bool absorb_in_any(struct merging *merging, const GPtrArray *namesakes,
                          const struct record *record, const struct code_file *file)
{
    bool found = false;
    for (guint i = 0; namesakes && i < MIN(namesakes->len, MAX_NAMESAKES_COMPARED); i++)
        found |= absorb(merging, namesakes->pdata[namesakes->len - 1 - i], record, file);
    return found;
}

static bool is_copy(struct merging *merging, const struct record *record,
                    const struct code_file *file)
{
    /* A log names no architecture for a function or a module. */
    struct record as_printed = *record;
    as_printed.arch = NULL;
    return absorb_in_any(merging, kernel_index_find(merging->index, record), record, file) ||
           (record->kind != RECORD_KERNEL &&
            absorb_in_any(merging, kernel_index_find(merging->index, &as_printed), record, file));
}

static void report_sourceless(const struct merging *merging, const GPtrArray *kernels)
{
    for (guint first = 0, end = 0; first < kernels->len; first = end) {
        const struct code_file *file = g_hash_table_lookup(merging->files, kernels->pdata[first]);
        while (end < kernels->len &&
               g_hash_table_lookup(merging->files, kernels->pdata[end]) == file)
            end++;
        g_autofree char *label = g_utf8_make_valid(file->label, -1);
        facts_add_gap(
            merging->facts,
            &(struct gap){GAP_UNREAD, label,
                          "has kernels that the launcher did not see compiled, and that name no "
                          "source here. To judge them, name that file as an input too",
                          file->library, .kernel_count = (int32_t)(end - first)});
    }
}

static void index_kept(struct merging *merging, const GPtrArray *kept)
{
    for (; merging->indexed_count < kept->len; merging->indexed_count++)
        kernel_index_put(merging->index, kept->pdata[merging->indexed_count]);
}

/* Within one file every kernel counts, as cuobjdump and a log count them. */
static void merge_file(struct merging *merging, enum record_kind kind, const struct code_file *file,
                       GPtrArray *kept, GPtrArray *sourceless)
{
    /* An object's module is its own, and all modules share one place in the index. */
    bool may_hold_copies = kind != RECORD_MODULE || file->role != ROLE_OBJECT;
    if (may_hold_copies)
        index_kept(merging, kept);
    for (size_t i = file->first[kind]; !file->left_out && i < file->end[kind]; i++) {
        struct record *record = facts_at(merging->found, kind, i);
        record->from_linked_code = file->link.links && kind == RECORD_KERNEL;
        if (is_copy(merging, record, file))
            continue;
        g_ptr_array_add(file->needs_source && !record->source ? sourceless : kept, record);
        g_hash_table_insert(merging->files, record, (void *)file);
    }
}

static void list_results(const struct merging *merging, struct linking *linking,
                         const struct code_file *file, GPtrArray *results)
{
    linking_add_file(linking, &file->link);
    for (size_t i = file->first[RECORD_KERNEL]; i < file->end[RECORD_KERNEL]; i++) {
        struct record *kernel = facts_at(merging->found, RECORD_KERNEL, i);
        if (is_relocatable(merging, kernel, file))
            continue;
        linking_add_result(linking, kernel, &file->link);
        g_ptr_array_add(results, kernel);
        g_hash_table_insert(merging->files, kernel, (void *)file);
    }
}

static void drop_all(GPtrArray *kernels, GHashTable *dropped)
{
    guint kept = 0;
    for (guint i = 0; i < kernels->len; i++)
        if (!g_hash_table_contains(dropped, kernels->pdata[i]))
            kernels->pdata[kept++] = kernels->pdata[i];
    g_ptr_array_set_size(kernels, (gint)kept);
}

/* A further link counts, even if it was taken for a copy or had no source. */
static void settle_results(const struct linking *linking, const GPtrArray *results, GPtrArray *kept,
                           GPtrArray *sourceless)
{
    g_autoptr(GHashTable) paired = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) further = g_ptr_array_new();
    for (guint i = 0; i < results->len; i++) {
        struct record *result = results->pdata[i];
        if (result->linked || linking_has_used(linking, result))
            g_hash_table_add(paired, result);
        if (result->linked)
            g_ptr_array_add(further, result);
    }
    drop_all(kept, paired);
    drop_all(sourceless, paired);
    g_ptr_array_extend(kept, further, NULL, NULL);
}

static void apply_links(const struct merging *merging, const GPtrArray *files, GPtrArray *kept,
                        GPtrArray *sourceless)
{
    g_autoptr(linking_t) linking = linking_new();
    g_autoptr(GPtrArray) results = g_ptr_array_new();
    for (size_t i = 0; i < facts_count(merging->facts, RECORD_KERNEL); i++) {
        struct record *printed = facts_at(merging->facts, RECORD_KERNEL, i);
        const struct link_file *object = g_hash_table_lookup(merging->read_unlinked, printed);
        if (may_precede_link(printed) && (object || !printed->object_read))
            linking_add_part(linking, printed, object);
    }
    for (guint i = 0; i < kept->len; i++) {
        const struct code_file *file = g_hash_table_lookup(merging->files, kept->pdata[i]);
        if (is_relocatable(merging, kept->pdata[i], file))
            linking_add_part(linking, kept->pdata[i], &file->link);
    }
    for (guint i = 0; i < files->len; i++) {
        const struct code_file *file = files->pdata[i];
        if (file->role >= ROLE_BARE_CODE && !file->left_out)
            list_results(merging, linking, file, results);
    }
    linking_apply(linking, merging->facts);
    settle_results(linking, results, kept, sourceless);
}

static void note_unknown_spills(const struct merging *merging, const GPtrArray *kernels)
{
    size_t without_spills = 0;
    for (guint i = 0; i < kernels->len; i++)
        without_spills +=
            ((const struct record *)kernels->pdata[i])->metrics[METRIC_SPILL_STORES] == UNKNOWN;
    if (without_spills > 0)
        facts_note(merging->facts,
                   "The spills of %zu kernel(s) with a stack are unknown, as cubins mark them only "
                   "from CUDA 12.6 on. The launcher (ptxtrack cc) or a log would tell.",
                   without_spills);
}

/* Beside other kernels, those of a library that nothing here was compiled into may be another
 * project's. Its name as their source lets a report tell so, and a policy leave them out. */
enum library_naming {
    NAME_NO_LIBRARY,
    NAME_WHERE_SOURCELESS,
    NAME_ALL_FOREIGN
};

static enum library_naming choose_naming(const struct merging *merging, const GPtrArray *kernels)
{
    bool has_own = facts_count(merging->facts, RECORD_KERNEL) > 0, has_others = has_own;
    const struct code_file *previous = NULL;
    for (guint i = 0; i < kernels->len; i++) {
        const struct code_file *file = g_hash_table_lookup(merging->files, kernels->pdata[i]);
        has_own |= file->role == ROLE_OBJECT || file->has_own_source;
        has_others |= previous && g_strcmp0(previous->library, file->library) != 0;
        previous = file;
    }
    return !has_others ? NAME_NO_LIBRARY : has_own ? NAME_ALL_FOREIGN : NAME_WHERE_SOURCELESS;
}

static bool is_foreign(const struct code_file *file)
{
    return file->library && !file->has_own_source;
}

static void name_libraries(const struct merging *merging, const GPtrArray *kept,
                           enum library_naming naming)
{
    for (guint i = 0; naming != NAME_NO_LIBRARY && i < kept->len; i++) {
        struct record *record = kept->pdata[i];
        const struct code_file *file = g_hash_table_lookup(merging->files, record);
        if (is_foreign(file) && (naming == NAME_ALL_FOREIGN || !record->source))
            record->source = facts_label(merging->facts, file->library);
    }
}

const char *toolkit_newer(const char *left, const char *right)
{
    return !left || (right && strverscmp(right, left) > 0) ? right : left;
}

const char *copies_toolkit(const GPtrArray *files)
{
    const char *own = NULL, *any = NULL;
    for (guint i = 0; i < files->len; i++) {
        const struct code_file *file = files->pdata[i];
        if (file->left_out)
            continue;
        any = toolkit_newer(any, file->toolkit);
        own = is_foreign(file) ? own : toolkit_newer(own, file->toolkit);
    }
    return own ? own : any;
}

/* The log of a link for one target does not name it, but the binaries do. */
static void name_linked_archs(struct facts *facts, const struct facts *found)
{
    g_autoptr(GHashTable) archs = hash_table_of_text(NULL, NULL);
    static const char unknown[] = "", several[] = "several";
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *printed = facts_at(facts, RECORD_KERNEL, i);
        if (printed->tool == TOOL_LINKER && printed->symbol && !printed->arch)
            g_hash_table_insert(archs, (char *)printed->symbol, (char *)unknown);
    }
    for (size_t i = 0; g_hash_table_size(archs) && i < facts_count(found, RECORD_KERNEL); i++) {
        const struct record *read = facts_at(found, RECORD_KERNEL, i);
        const char *arch = read->symbol ? g_hash_table_lookup(archs, read->symbol) : NULL;
        if (arch && g_strcmp0(arch, read->arch) != 0)
            g_hash_table_insert(archs, (char *)read->symbol,
                                (char *)(arch == unknown ? read->arch : several));
    }
    for (size_t i = 0; g_hash_table_size(archs) && i < facts_count(facts, RECORD_KERNEL); i++) {
        struct record *printed = facts_at(facts, RECORD_KERNEL, i);
        const char *arch = printed->symbol ? g_hash_table_lookup(archs, printed->symbol) : NULL;
        if (printed->tool == TOOL_LINKER && !printed->arch && arch != unknown && arch != several)
            printed->arch = arch;
    }
}

static int compare_roles(const void *left, const void *right)
{
    return (int)(*(struct code_file *const *)left)->role -
           (int)(*(struct code_file *const *)right)->role;
}

void copies_merge(struct facts *facts, struct facts *found, GPtrArray *files)
{
    g_ptr_array_sort(files, compare_roles);
    name_linked_archs(facts, found);
    enum library_naming naming = NAME_NO_LIBRARY;
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++) {
        if (facts_count(found, kind) == 0)
            continue;
        g_autoptr(GHashTable) index = kernel_index_new();
        g_autoptr(GHashTable) file_of = g_hash_table_new(NULL, NULL);
        g_autoptr(GHashTable) read_unlinked = g_hash_table_new(NULL, NULL);
        g_autoptr(GPtrArray) kept = g_ptr_array_new();
        g_autoptr(GPtrArray) sourceless = g_ptr_array_new();
        struct merging merging = {facts, found, index, file_of, read_unlinked};
        for (size_t i = 0; i < facts_count(facts, kind); i++)
            kernel_index_put(index, facts_at(facts, kind, i));
        for (guint i = 0; i < files->len; i++)
            merge_file(&merging, kind, files->pdata[i], kept, sourceless);
        if (kind == RECORD_KERNEL) {
            apply_links(&merging, files, kept, sourceless);
            report_sourceless(&merging, sourceless);
            note_unknown_spills(&merging, kept);
            naming = choose_naming(&merging, kept);
        }
        name_libraries(&merging, kept, naming);
        for (guint i = 0; i < kept->len; i++)
            facts_add(facts, kept->pdata[i]);
    }
}
