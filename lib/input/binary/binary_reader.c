#include "lib/input/binary/binary_reader.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/input/binary/code_collector.h"
#include "lib/input/binary/container.h"
#include "lib/input/binary/ptx.h"
#include "lib/input/binary/spool_file.h"
#include "lib/input/binary/triton.h"

#define UPLOAD_MAX_PTX_BYTES (UINT64_C(256) << 20)
#define MAX_ARCHS_NOTED 8

/* A PTX file waits until all cubins are known, since it is often only their source. */
struct waiting_ptx {
    struct code_task task;
    const char *first_kernel;
};

struct binary_reader {
    const struct read_options *options;
    struct code_collector *collector;
    struct triton_cache *triton;
    GPtrArray *files; /* struct code_file */
    GArray *waiting;  /* struct waiting_ptx */
    struct spool_file waiting_text;
    GStringChunk *texts;
    GPtrArray *untargeted_archs; /* of PTX that has no cubin beside it, while no GPU is named */
};

static void file_free(void *data)
{
    struct code_file *file = data;
    g_clear_pointer(&file->modules, g_ptr_array_unref);
    g_free(file->label);
    g_free(file);
}

struct binary_reader *binary_reader_new(const struct read_options *options)
{
    struct binary_reader *reader = g_new0(struct binary_reader, 1);
    reader->options = options;
    reader->collector = code_collector_new(options);
    reader->triton = triton_cache_new();
    reader->files = g_ptr_array_new_with_free_func(file_free);
    reader->waiting = g_array_new(false, false, sizeof(struct waiting_ptx));
    reader->texts = g_string_chunk_new(4096);
    reader->untargeted_archs = g_ptr_array_new();
    return reader;
}

void binary_reader_free(struct binary_reader *reader)
{
    code_collector_free(reader->collector);
    triton_cache_free(reader->triton);
    g_ptr_array_unref(reader->files);
    g_array_unref(reader->waiting);
    spool_file_close(&reader->waiting_text);
    g_string_chunk_free(reader->texts);
    g_ptr_array_unref(reader->untargeted_archs);
    g_free(reader);
}

size_t binary_reader_count(const struct binary_reader *reader)
{
    return reader->files->len;
}

static const char *keep(struct binary_reader *reader, const char *text)
{
    return text ? g_string_chunk_insert_const(reader->texts, text) : NULL;
}

static struct code_file *add_file(struct binary_reader *reader, const struct origin *origin,
                                  enum file_role role)
{
    struct code_file *file = g_new0(struct code_file, 1);
    file->label = g_strdup(origin->label);
    file->role = role;
    file->needs_source = origin->launcher_built && role == ROLE_PROGRAM;
    g_ptr_array_add(reader->files, file);
    return file;
}

/* The folders in a name that the compiler saw differ from one checkout to the next. */
static const char *name_source(struct binary_reader *reader, const struct code_file *file,
                               const struct origin *origin, const char *name)
{
    g_autofree char *source = origin->find_source ? origin->find_source(origin, name) : NULL;
    if (!name && file->role == ROLE_ARCHIVED_OBJECT)
        name = origin->member;
    if (!source && name && !file->needs_source)
        source = g_path_get_basename(name);
    g_autofree char *valid = source ? g_utf8_make_valid(source, -1) : NULL;
    return keep(reader, valid);
}

static bool has_targets(const struct binary_reader *reader)
{
    return reader->options->targets && reader->options->targets[0];
}

/* Adds a task for each architecture of target that would run PTX among these entries. */
static void assemble_for_targets(struct binary_reader *reader, struct code_task task,
                                 const struct code_entry *entries, size_t count)
{
    const struct gpu *const *targets = reader->options->targets;
    for (size_t i = 0; targets[i]; i++) {
        const struct code_entry *ptx = ptx_choose(entries, count, targets[i]);
        for (size_t earlier = 0; ptx && earlier < i; earlier++)
            if (targets[earlier]->number == targets[i]->number)
                ptx = NULL;
        if (!ptx)
            continue;
        task.entry = *ptx;
        task.target = targets[i];
        code_collector_add(reader->collector, &task);
    }
}

static void remember_untargeted(struct binary_reader *reader, const struct code_entry *ptx,
                                const struct code_entry *entries, size_t count)
{
    g_autofree char *own = ptx_machine_arch(ptx->arch, NULL);
    for (size_t i = 0; i < count; i++)
        if (entries[i].kind == CODE_CUBIN && arch_number(entries[i].arch) == arch_number(own))
            return;
    const char *arch = keep(reader, ptx->arch);
    if (!g_ptr_array_find(reader->untargeted_archs, arch, NULL))
        g_ptr_array_add(reader->untargeted_archs, (char *)arch);
}

/* With no GPU named, PTX is assembled only if its file has nothing else to read. */
static void add_fatbin(struct binary_reader *reader, struct code_task task,
                       const struct origin *origin, const struct code_entry *entries, size_t count,
                       bool file_has_cubins)
{
    for (size_t i = 0; i < count; i++) {
        task.entry = entries[i];
        bool is_ptx = entries[i].kind == CODE_PTX;
        if (reader->options->visit ||
            (is_ptx ? !has_targets(reader) && !file_has_cubins : !origin->cubins_known))
            code_collector_add(reader->collector, &task);
        else if (is_ptx && !has_targets(reader) && reader->untargeted_archs->len < MAX_ARCHS_NOTED)
            remember_untargeted(reader, &entries[i], entries, MIN(count, 1000));
    }
    if (has_targets(reader) && !reader->options->visit)
        assemble_for_targets(reader, task, entries, count);
}

static enum file_role role_of(const struct container *container, const struct origin *origin)
{
    if (container->is_host_program || container->links)
        return ROLE_PROGRAM;
    if (!container->is_host_object)
        return ROLE_BARE_CODE;
    return origin->member ? ROLE_ARCHIVED_OBJECT : ROLE_OBJECT;
}

bool binary_reader_add(struct binary_reader *reader, struct file_part file,
                       const struct origin *origin, GError **error)
{
    g_autoptr(container_t) container = container_open(file, error);
    if (!container || container->entries->len == 0)
        return container != NULL;
    const struct code_entry *entries = (const void *)container->entries->data;
    size_t count = container->entries->len;
    bool has_cubins = false;
    for (size_t i = 0; i < count; i++)
        has_cubins |= entries[i].kind == CODE_CUBIN;

    struct code_task task = {add_file(reader, origin, role_of(container, origin)),
                             .path = origin->path, .position = origin->position};
    task.file->relocatable = container->relocatable;
    task.file->links = container->links;
    task.file->modules = g_ptr_array_ref(container->modules);
    for (size_t first = 0, end = 0; first < count; first = end) {
        while (end < count && entries[end].fatbin == entries[first].fatbin)
            end++;
        task.source = name_source(reader, task.file, origin, entries[first].source);
        if (!origin->member)
            task.position = (double)first / (double)count;
        add_fatbin(reader, task, origin, &entries[first], end - first, has_cubins);
    }
    return true;
}

bool binary_reader_add_ptx(struct binary_reader *reader, struct file_part file,
                           const struct origin *origin, GError **error)
{
    /* There it is a source, or left over from a compile, unless a target may need it. */
    if (origin->launcher_built && !has_targets(reader) && !reader->options->visit)
        return true;
    struct code_entry entry = {CODE_PTX, .stored = file, .expanded_bytes = file.length};
    g_autoptr(GBytes) bytes =
        code_load(&entry, reader->options->is_local ? INT32_MAX : UPLOAD_MAX_PTX_BYTES, error);
    if (!bytes)
        return false;
    struct span text = span_of_bytes(bytes);
    bool is_named = !origin->in_folder && !origin->member;
    if (!ptx_read_arch(text, entry.arch))
        return !is_named || fail(error, ERROR_INVALID, "its PTX has no .target after .version");
    g_autofree char *first_kernel = ptx_first_kernel(text);
    if (!first_kernel && !is_named)
        return true;
    if (!spool_file_append(&reader->waiting_text, text, &entry.stored, error))
        return false;

    struct code_file *code_file = add_file(reader, origin, ROLE_BARE_CODE);
    struct waiting_ptx waiting = {{code_file, entry, keep(reader, origin->path),
                                   name_source(reader, code_file, origin, NULL),
                                   .is_optional = !is_named},
                                  keep(reader, first_kernel ? first_kernel : "")};
    g_array_append_val(reader->waiting, waiting);
    return true;
}

void binary_reader_add_neighbour(struct binary_reader *reader, const char *label, struct span head)
{
    if (triton_may_describe(label))
        triton_cache_add(reader->triton, label, head);
}

/* Appends to the entries under each kernel's name a stand-in for its cubin. */
static void list_cubins(GHashTable *entries_by_kernel, const struct facts *facts)
{
    for (size_t i = 0; i < facts_count(facts, RECORD_KERNEL); i++) {
        const struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        GArray *entries = kernel->symbol && kernel->arch
                              ? g_hash_table_lookup(entries_by_kernel, kernel->symbol)
                              : NULL;
        if (!entries)
            continue;
        struct code_entry cubin = {CODE_CUBIN};
        g_strlcpy(cubin.arch, kernel->arch, sizeof cubin.arch);
        g_array_append_val(entries, cubin);
    }
}

/* A PTX file and the cubins that have its first kernel are treated as one fat binary. */
static void add_waiting_ptx(struct binary_reader *reader, const struct facts *printed,
                            const struct facts *found)
{
    const struct waiting_ptx *all = (const void *)reader->waiting->data;
    g_autoptr(GHashTable) cubins = hash_table_of_text(NULL, (GDestroyNotify)g_array_unref);
    for (guint i = 0; i < reader->waiting->len; i++)
        g_hash_table_insert(cubins, (char *)all[i].first_kernel,
                            g_array_new(false, false, sizeof(struct code_entry)));
    list_cubins(cubins, printed);
    list_cubins(cubins, found);
    for (guint i = 0; i < reader->waiting->len; i++) {
        struct code_task task = all[i].task;
        task.position = (double)i / reader->waiting->len;
        GArray *entries = g_hash_table_lookup(cubins, all[i].first_kernel);
        /* Triton compiles anew for another GPU, rather than run its PTX there. */
        bool is_tritons = entries->len > 0 && triton_cache_find(reader->triton, task.file->label);
        if (reader->options->visit || (!has_targets(reader) && entries->len == 0)) {
            code_collector_add(reader->collector, &task);
        } else if (has_targets(reader) && !is_tritons) {
            g_array_append_val(entries, task.entry);
            assemble_for_targets(reader, task, (const void *)entries->data, entries->len);
            g_array_set_size(entries, entries->len - 1);
        }
    }
}

static bool describe_launches(struct binary_reader *reader, struct facts *found, GError **error)
{
    for (guint i = 0; i < reader->files->len; i++) {
        struct code_file *file = reader->files->pdata[i];
        const struct triton_compile *compile =
            file->role == ROLE_BARE_CODE ? triton_cache_find(reader->triton, file->label) : NULL;
        if (compile && compile->damaged_file)
            return fail(error, ERROR_INVALID,
                        "%s: it is damaged or cut off, so its kernel's launch is unknown",
                        compile->damaged_file);
        if (!compile)
            continue;
        file->compile = compile->hash;
        for (size_t j = file->first[RECORD_KERNEL]; j < file->end[RECORD_KERNEL]; j++) {
            struct record *kernel = facts_at(found, RECORD_KERNEL, j);
            kernel->source = NULL;
            triton_describe(compile, found, kernel);
        }
    }
    return true;
}

static void note_untargeted(struct binary_reader *reader, struct facts *facts)
{
    if (reader->untargeted_archs->len == 0)
        return;
    g_ptr_array_add(reader->untargeted_archs, NULL);
    g_autofree char *archs = g_strjoinv(", ", (char **)reader->untargeted_archs->pdata);
    facts_note(facts,
               "Some kernels are there only as PTX for %s, which is not assembled unless a GPU "
               "that would run it is named, with `gpus` in the policy or --gpu.",
               archs);
}

bool binary_reader_finish(struct binary_reader *reader, struct facts *facts, GError **error)
{
    struct facts *found = code_collector_wait(reader->collector, error);
    if (!found)
        return false;
    if (reader->waiting->len > 0)
        add_waiting_ptx(reader, facts, found);
    if (!(found = code_collector_finish(reader->collector, facts, error)))
        return false;
    facts_own(facts, found, (GDestroyNotify)facts_free);
    if (!describe_launches(reader, found, error))
        return false;
    if (reader->options->select)
        reader->options->select(reader->files, found, reader->options->selector);
    copies_merge(facts, found, reader->files);
    for (guint i = 0; i < found->notes->len; i++)
        facts_note(facts, "%s", (const char *)found->notes->pdata[i]);
    note_untargeted(reader, facts);
    if (!facts->toolkit)
        facts->toolkit = found->toolkit;
    return true;
}
