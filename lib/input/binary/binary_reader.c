#include "lib/input/binary/binary_reader.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/input/binary/code_collector.h"
#include "lib/input/binary/container.h"
#include "lib/input/binary/ptx.h"
#include "lib/input/binary/spool_file.h"
#include "lib/input/binary/triton.h"
#include "lib/kernel/source_name.h"

#define UPLOAD_MAX_PTX_BYTES (UINT64_C(256) << 20)
#define MAX_ARCHS_NOTED 8
#define MAX_ENTRIES_COMPARED 1000

#define PTX_WITHOUT_TARGET                                                                         \
    "has kernels only as PTX, which is assembled once a GPU is named, with `gpus` in the policy "  \
    "or --gpu"
#define PTX_FOR_NO_TARGET "has kernels only as PTX that none of the named GPUs can run"
#define ONLY_LTO "holds LTO IR, which has no figures until it is linked"
#define HOST_LTO "has its kernels inside GCC's -flto bytecode. Add -Xcompiler=-ffat-lto-objects"
#define ONLY_FOREIGN "holds device code that is damaged, or in a form that ptxtrack does not know"

/* A PTX file waits until all cubins are known, since it is often only their source. */
struct waiting_ptx {
    struct code_task task;
    const char *first_kernel;
};

struct binary_reader {
    const struct read_options *options;
    struct code_collector *collector;
    struct unread_list *unread;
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
    g_clear_pointer(&file->link.modules, g_ptr_array_unref);
    g_byte_array_unref(file->relocatable_kernels);
    g_free(file->library);
    g_free(file->label);
    g_free(file);
}

struct binary_reader *binary_reader_new(const struct read_options *options)
{
    struct binary_reader *reader = g_new0(struct binary_reader, 1);
    reader->options = options;
    reader->unread = unread_list_new();
    reader->collector = code_collector_new(options, reader->unread);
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
    unread_list_free(reader->unread);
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
    file->link = (struct link_file){file->label, .is_program = role == ROLE_PROGRAM};
    file->relocatable_kernels = g_byte_array_new();
    if (origin->member)
        file->library = source_of_library(origin->member);
    if (!file->library && origin->in_folder && origin->path)
        file->library = source_of_library(origin->path);
    file->needs_source = origin->launcher_built && (role == ROLE_PROGRAM || origin->member);
    g_ptr_array_add(reader->files, file);
    return file;
}

/* The folders in a name that the compiler saw differ from one checkout to the next. */
static const char *name_source(struct binary_reader *reader, struct code_file *file,
                               const struct origin *origin, const char *name)
{
    g_autofree char *source = origin->find_source ? origin->find_source(origin, name) : NULL;
    file->has_own_source |= source != NULL;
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

/* Adds a task for each architecture of target that would run PTX among these entries. False if
 * there is none. */
static bool assemble_for_targets(struct binary_reader *reader, struct code_task task,
                                 const struct code_entry *entries, size_t count)
{
    const struct gpu *const *targets = reader->options->targets;
    bool is_run = false;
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
        is_run = true;
    }
    return is_run;
}

static bool has_cubin_for(const struct code_entry *ptx, const struct code_entry *entries,
                          size_t count)
{
    g_autofree char *own = ptx_machine_arch(ptx->arch, NULL);
    for (size_t i = 0; i < count; i++)
        if (entries[i].kind == CODE_CUBIN && arch_number(entries[i].arch) == arch_number(own))
            return true;
    return false;
}

static void remember_untargeted(struct binary_reader *reader, const struct code_entry *entries,
                                size_t count)
{
    for (size_t i = 0; i < count && reader->untargeted_archs->len < MAX_ARCHS_NOTED; i++) {
        if (entries[i].kind != CODE_PTX || has_cubin_for(&entries[i], entries, count))
            continue;
        const char *arch = keep(reader, entries[i].arch);
        if (!g_ptr_array_find(reader->untargeted_archs, arch, NULL))
            g_ptr_array_add(reader->untargeted_archs, (char *)arch);
    }
}

static const struct code_entry *find_kind(const struct code_entry *entries, size_t count,
                                          enum code_kind kind)
{
    for (size_t i = 0; i < count; i++)
        if (entries[i].kind == kind)
            return &entries[i];
    return NULL;
}

/* Accounts for a fat binary of which nothing is read or assembled. */
static void leave_unread(struct binary_reader *reader, struct code_task task,
                         const struct code_entry *entries, size_t count)
{
    const struct code_entry *ptx = find_kind(entries, count, CODE_PTX);
    if (ptx) {
        task.entry = *ptx;
        task.why_unassembled = has_targets(reader) ? PTX_FOR_NO_TARGET : PTX_WITHOUT_TARGET;
        code_collector_add(reader->collector, &task);
        return;
    }
    bool is_lto = find_kind(entries, count, CODE_LTO);
    unread_list_add(reader->unread,
                    (struct unread_code){task.file, is_lto ? ONLY_LTO : ONLY_FOREIGN, task.source,
                                         .awaits_link = is_lto});
}

/* What is to be done with the entries of one file. */
struct reading {
    struct code_task task;
    const struct origin *origin;
    bool has_cubins;
    bool cubins_known;
    bool is_embedded;
};

/* With no GPU named, PTX is assembled only if its file has nothing else to read. */
static void add_fatbin(struct binary_reader *reader, const struct reading *reading,
                       const struct code_entry *entries, size_t count)
{
    bool visits = reader->options->visit, is_covered = false;
    struct code_task task = reading->task;
    for (size_t i = 0; i < count; i++) {
        bool is_cubin = entries[i].kind == CODE_CUBIN, is_ptx = entries[i].kind == CODE_PTX;
        bool is_wanted = is_cubin
                             ? visits || !reading->cubins_known
                             : is_ptx && (visits || !(has_targets(reader) || reading->has_cubins));
        task.entry = entries[i];
        task.is_optional = reading->task.is_optional || is_ptx;
        if (is_wanted)
            code_collector_add(reader->collector, &task);
        is_covered |= is_cubin || is_wanted;
    }
    if (visits)
        return;
    task.is_optional = true;
    if (has_targets(reader))
        is_covered |= assemble_for_targets(reader, task, entries, count);
    else if (reading->has_cubins && is_covered)
        remember_untargeted(reader, entries, MIN(count, MAX_ENTRIES_COMPARED));
    if (!is_covered)
        leave_unread(reader, task, entries, count);
}

static void add_entries(struct binary_reader *reader, struct reading reading, const GArray *list)
{
    const struct code_entry *entries = (const void *)list->data;
    for (size_t first = 0, end = 0; first < list->len; first = end) {
        while (end < list->len && entries[end].fatbin == entries[first].fatbin)
            end++;
        /* Embedded code was not compiled from the source of the object around it. */
        if (entries[first].source || !reading.is_embedded)
            reading.task.source =
                name_source(reader, reading.task.file, reading.origin, entries[first].source);
        else
            reading.task.source = NULL;
        if (!reading.origin->member)
            reading.task.position = (double)first / (double)list->len;
        add_fatbin(reader, &reading, &entries[first], end - first);
    }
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
    g_autoptr(GArray) embedded = container ? container_find_embedded(container, error) : NULL;
    if (!embedded)
        return false;
    const GArray *entries = container->entries;
    struct reading reading = {
        .task = {.path = origin->path,
                 .position = origin->position,
                 .is_optional = origin->in_folder},
        .origin = origin,
        .has_cubins = find_kind((const void *)entries->data, entries->len, CODE_CUBIN) ||
                      find_kind((const void *)embedded->data, embedded->len, CODE_CUBIN),
        .cubins_known = origin->cubins_known};
    if (entries->len > 0) {
        struct code_file *own = reading.task.file =
            add_file(reader, origin, role_of(container, origin));
        own->link.relocatable = container->relocatable;
        own->link.links = container->links;
        own->link.has_lto = find_kind((const void *)entries->data, entries->len, CODE_LTO);
        own->compile_id = container->compile_id;
        link_file_set_modules(&own->link, container->modules);
        add_entries(reader, reading, entries);
    } else if (container->has_host_lto && !origin->cubins_known) {
        binary_reader_add_unread(reader, origin, HOST_LTO);
    }
    /* Such code is a copy of what was compiled elsewhere, and the launcher does not record it. */
    if (embedded->len > 0) {
        reading.task.file = add_file(reader, origin, ROLE_PROGRAM);
        reading.task.file->needs_source &= container->is_host_program || origin->member;
        reading.task.is_optional = reading.is_embedded = true;
        reading.cubins_known = false;
        add_entries(reader, reading, embedded);
    }
    return true;
}

void binary_reader_add_unread(struct binary_reader *reader, const struct origin *origin,
                              const char *reason)
{
    struct code_file *file =
        add_file(reader, origin, origin->member ? ROLE_ARCHIVED_OBJECT : ROLE_OBJECT);
    g_autofree char *source = origin->find_source ? origin->find_source(origin, NULL) : NULL;
    unread_list_add(reader->unread, (struct unread_code){file, reason, source});
}

bool binary_reader_add_ptx(struct binary_reader *reader, struct file_part file,
                           const struct origin *origin, GError **error)
{
    struct code_entry entry = {CODE_PTX, .stored = file, .expanded_bytes = file.length};
    g_autoptr(GBytes) bytes =
        code_load(&entry, reader->options->is_local ? INT32_MAX : UPLOAD_MAX_PTX_BYTES, error);
    if (!bytes)
        return false;
    struct span text = span_of_bytes(bytes);
    /* There it is a source, whose compile the launcher has recorded, unless a target may need it.
     */
    if (origin->launcher_built && !ptx_is_generated(text) && !has_targets(reader) &&
        !reader->options->visit)
        return true;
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
            if (!assemble_for_targets(reader, task, (const void *)entries->data, entries->len))
                leave_unread(reader, task, &task.entry, 1);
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
    unread_list_report(reader->unread, reader->files, facts);
    if (!facts->toolkit)
        facts->toolkit = copies_toolkit(reader->files);
    return true;
}
