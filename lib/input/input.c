#include "lib/input/input.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/input/text_reader.h"
#include "lib/input/unpack.h"
#include "lib/kernel/provisional.h"

enum job_log_form {
    JOB_LOG_WHOLE = 1,
    JOB_LOG_BY_STEP
};

/* How much `facts` held at some point. */
struct extent {
    size_t records[RECORD_KIND_COUNT];
    size_t incomplete, notes;
    const char *toolkit;
    bool failed;
};

struct input {
    struct facts *facts;
    struct text_reader *reader;
    char *member; /* the current file's path in its archive, or NULL */
    struct extent before_member;
    GHashTable *job_forms; /* a CI job's name to the enum job_log_form in which it was read */
};

static struct extent extent_of(const struct facts *facts)
{
    struct extent extent = {.incomplete = facts->incomplete->len,
                            .notes = facts->notes->len,
                            .toolkit = facts->toolkit,
                            .failed = facts->failed};
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        extent.records[kind] = facts_count(facts, kind);
    return extent;
}

static void roll_back(struct facts *facts, const struct extent *extent)
{
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        g_array_set_size(facts->records[kind], extent->records[kind]);
    g_ptr_array_set_size(facts->incomplete, extent->incomplete);
    g_ptr_array_set_size(facts->notes, extent->notes);
    facts->toolkit = extent->toolkit;
    facts->failed = extent->failed;
}

static bool take_numbered_log(struct span *name)
{
    int32_t number;
    return span_take_number(name, &number) && span_take(name, "_") && span_take_end(name, ".txt");
}

/* GitHub's archive of a run has each job's log twice: as "N_JOB.txt" and as "JOB/N_STEP.txt". */
static bool repeats_job(struct input *input)
{
    struct span file = span_of(input->member), job = span_take_field(&file, '/');
    enum job_log_form form = span_empty(file) ? JOB_LOG_WHOLE : JOB_LOG_BY_STEP;
    if (!take_numbered_log(form == JOB_LOG_WHOLE ? &job : &file))
        return false;
    if (!input->job_forms)
        input->job_forms = hash_table_of_text(g_free, NULL);
    g_autofree char *name = span_dup(job);
    void *first_form = g_hash_table_lookup(input->job_forms, name);
    if (!first_form)
        g_hash_table_insert(input->job_forms, g_steal_pointer(&name), GUINT_TO_POINTER(form));
    return first_form && GPOINTER_TO_UINT(first_form) != form;
}

static void begin_file(void *context, const char *path)
{
    struct input *input = context;
    input->member = path ? g_utf8_make_valid(path, -1) : NULL;
    input->before_member = extent_of(input->facts);
    input->reader = text_reader_new(input->facts);
}

static bool feed_file(void *context, struct span piece, GError **error)
{
    struct input *input = context;
    return text_reader_feed(input->reader, piece, error);
}

static bool end_file(void *context, GError **error)
{
    struct input *input = context;
    if (!text_reader_finish(input->reader, error))
        return false;
    bool has_kernels =
        facts_count(input->facts, RECORD_KERNEL) > input->before_member.records[RECORD_KERNEL];
    if (input->member && has_kernels && repeats_job(input))
        roll_back(input->facts, &input->before_member);
    g_clear_pointer(&input->reader, text_reader_free);
    g_clear_pointer(&input->member, g_free);
    return true;
}

bool input_read(int fd, const char *label, struct facts *facts, GError **error)
{
    struct extent before = extent_of(facts);
    struct input input = {.facts = facts};
    const struct unpack_visitor visitor = {begin_file, feed_file, end_file, &input};
    bool done = unpack(fd, &visitor, error);
    if (!done) {
        roll_back(facts, &before);
        if (input.member)
            g_prefix_error(error, "%s: ", input.member);
        g_prefix_error(error, "%s: ", label);
    }
    g_clear_pointer(&input.reader, text_reader_free);
    g_clear_pointer(&input.job_forms, g_hash_table_unref);
    g_free(input.member);
    return done;
}

void input_finish(struct facts *facts)
{
    provisional_replace(facts);
}

bool input_require_kernels(const struct facts *facts, const char *label, GError **error)
{
    if (facts_count(facts, RECORD_KERNEL) || facts->failed)
        return true;
    if (facts->incomplete->len)
        return fail(error, ERROR_UNUSABLE,
                    "%s: no kernels: their lines are cut off, wrapped or torn. Capture the whole "
                    "output of the build as it is printed",
                    label);
    if (facts_count(facts, RECORD_MODULE))
        return fail(error, ERROR_UNUSABLE,
                    "%s: no kernels: the files compiled with -Xptxas=-v define none. After an "
                    "incremental build, use the launcher (ptxtrack cc)",
                    label);
    return fail(error, ERROR_UNUSABLE,
                "%s: no kernels or compiler errors found. Add -Xptxas -v (or --resource-usage) to "
                "nvcc's flags, capture stderr (2>&1), and check that the build compiled something",
                label);
}
