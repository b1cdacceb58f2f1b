#include "lib/input/stream.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/input/binary/container.h"
#include "lib/input/file_name.h"
#include "lib/input/text/notebook.h"
#include "lib/input/text_reader.h"
#include "lib/input/unpack.h"

#include <unistd.h>

#define LOCAL_MAX_BYTES (INT64_C(64) << 30) /* of one input, once expanded */

enum job_log_form {
    JOB_LOG_WHOLE = 1,
    JOB_LOG_BY_STEP
};

/* How much `facts` held at some point. */
struct extent {
    size_t records[RECORD_KIND_COUNT];
    size_t incomplete, notes, gaps;
    const char *toolkit;
    bool failed;
};

/* The reading of one input that is not a binary on disk. */
struct stream {
    struct input *input;
    const struct origin *origin;
    int fd;
    int64_t size;          /* 0 for a pipe */
    GError *text_error;    /* of a member, which does not matter if this is a package */
    GHashTable *job_forms; /* a CI job's name to the enum job_log_form in which it was read */
    char *code_label;      /* of the last file that had device code */

    /* The current file within it. */
    struct origin file;
    char *label;
    enum content content;
    size_t unskipped;
    int64_t text_bytes;
    bool is_notebook;
    struct text_reader *text; /* NULL unless it is read as text */
    struct extent before_file;
};

static struct extent extent_of(const struct facts *facts)
{
    struct extent extent = {.incomplete = facts->incomplete->len,
                            .notes = facts->notes->len,
                            .gaps = facts->gaps->len,
                            .toolkit = facts->toolkit,
                            .failed = facts->failed};
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        extent.records[kind] = facts_count(facts, kind);
    return extent;
}

static bool has_new_kernels(const struct facts *facts, const struct extent *before)
{
    return facts_count(facts, RECORD_KERNEL) > before->records[RECORD_KERNEL];
}

static void roll_back(struct facts *facts, const struct extent *extent)
{
    for (int kind = 0; kind < RECORD_KIND_COUNT; kind++)
        g_array_set_size(facts->records[kind], extent->records[kind]);
    g_ptr_array_set_size(facts->incomplete, extent->incomplete);
    g_ptr_array_set_size(facts->notes, extent->notes);
    g_array_set_size(facts->gaps, extent->gaps);
    facts->toolkit = extent->toolkit;
    facts->failed = extent->failed;
}

static bool take_numbered_log(struct span *name)
{
    int32_t number;
    return span_take_number(name, &number) && span_take(name, "_") && span_take_end(name, ".txt");
}

/* GitHub's archive of a run has each job's log twice: as "N_JOB.txt" and as "JOB/N_STEP.txt". */
static bool repeats_job(struct stream *stream)
{
    struct span file = span_of(stream->file.member), job = span_take_field(&file, '/');
    enum job_log_form form = span_empty(file) ? JOB_LOG_WHOLE : JOB_LOG_BY_STEP;
    if (!take_numbered_log(form == JOB_LOG_WHOLE ? &job : &file))
        return false;
    if (!stream->job_forms)
        stream->job_forms = hash_table_of_text(g_free, NULL);
    g_autofree char *name = span_dup(job);
    void *first_form = g_hash_table_lookup(stream->job_forms, name);
    if (!first_form)
        g_hash_table_insert(stream->job_forms, g_steal_pointer(&name), GUINT_TO_POINTER(form));
    return first_form && GPOINTER_TO_UINT(first_form) != form;
}

static bool begin_file(void *context, const char *path, const char *place, struct span head,
                       GError **error)
{
    struct stream *stream = context;
    struct input *input = stream->input;
    g_free(stream->label);
    stream->label = g_strjoin(": ", stream->origin->label, place, NULL);
    stream->file = *stream->origin;
    stream->file.label = stream->label;
    stream->file.member = path;
    stream->content = content_of(head, &stream->unskipped);
    if (content_is_code(stream->content))
        return spool_file_empty(&input->spool, error);
    if (stream->content == CONTENT_THIN_ARCHIVE && !place && !stream->origin->in_folder)
        return fail(error, ERROR_UNUSABLE,
                    "a thin archive holds only the names of its objects: give their folder");

    head.end = head.at + MIN(span_length(head), CONTENT_HEAD_BYTES);
    bool is_named = !place && !stream->origin->in_folder;
    if (is_named && stream->content == CONTENT_WINDOWS)
        return fail(error, ERROR_UNUSABLE, "it " FOR_WINDOWS);
    if ((!is_named && intake_add_neighbour(input, stream->content, head, &stream->file)) ||
        stream->origin->in_folder || input->options->visit)
        return true;
    if (is_named)
        binary_reader_add_neighbour(input->binaries, stream->label, head);
    if (!place && content_is_foreign(head))
        json_put_text(input->facts->header, HEADER_CAUSE, NOT_TEXT);
    stream->text_bytes = 0;
    stream->is_notebook = notebook_starts(head);
    stream->before_file = extent_of(input->facts);
    stream->text = text_reader_new(input->facts);
    return true;
}

static void report_progress(struct stream *stream)
{
    const struct read_options *options = stream->input->options;
    if (!options->report_progress)
        return;
    if (stream->size > 0)
        stream->file.position = (double)lseek(stream->fd, 0, SEEK_CUR) / (double)stream->size;
    options->report_progress(stream->label, stream->file.position, options->progress);
}

/* Takes the failure to read a file as text. A wheel may hold any data beside its libraries. */
static bool give_up_text(struct stream *stream, GError *cause, GError **error)
{
    g_clear_pointer(&stream->text, text_reader_free);
    if (!stream->file.member) {
        g_propagate_error(error, cause);
        return false;
    }
    if (stream->text_error)
        g_error_free(cause);
    else
        g_propagate_prefixed_error(&stream->text_error, cause, "%s: ",
                                   stream->label + strlen(stream->origin->label) + strlen(": "));
    return true;
}

static bool check_text_size(const struct stream *stream, int64_t bytes, GError **error)
{
    if (bytes > LIMIT_INPUT_BYTES)
        return fail(error, ERROR_TOO_LARGE,
                    "too large: the limit for a log is 1 GB, once expanded");
    return !stream->is_notebook || notebook_check_size(bytes, error);
}

static bool expect_file(void *context, int64_t bytes, GError **error)
{
    struct stream *stream = context;
    GError *cause = NULL;
    return !stream->text || check_text_size(stream, bytes, &cause) ||
           give_up_text(stream, cause, error);
}

static bool feed_file(void *context, struct span piece, GError **error)
{
    struct stream *stream = context;
    report_progress(stream);
    piece.at += stream->unskipped;
    stream->unskipped = 0;
    if (content_is_code(stream->content))
        return spool_file_append(&stream->input->spool, piece, NULL, error);
    GError *cause = NULL;
    if (stream->text &&
        check_text_size(stream, stream->text_bytes += (int64_t)span_length(piece), &cause))
        text_reader_feed(stream->text, piece, &cause);
    return !cause || give_up_text(stream, cause, error);
}

static bool end_code(struct stream *stream, GError **error)
{
    struct input *input = stream->input;
    size_t count_before = binary_reader_count(input->binaries);
    if (!intake_add_code(input, stream->content, input->spool.contents, &stream->file, error))
        return false;
    if (binary_reader_count(input->binaries) > count_before) {
        g_free(stream->code_label);
        stream->code_label = g_strdup(stream->label);
    }
    stream->content = CONTENT_OTHER;
    return true;
}

static bool end_file(void *context, GError **error)
{
    struct stream *stream = context;
    struct facts *facts = stream->input->facts;
    if (content_is_code(stream->content))
        return end_code(stream, error);
    g_autoptr(text_reader_t) text = g_steal_pointer(&stream->text);
    if (!text)
        return true;
    GError *cause = NULL;
    if (!text_reader_finish(text, &cause))
        return give_up_text(stream, cause, error);
    if (stream->file.member && has_new_kernels(facts, &stream->before_file) && repeats_job(stream))
        roll_back(facts, &stream->before_file);
    return true;
}

/* Whether device code may be lost with the rest of the damaged file or archive of this label. */
static bool may_lose_code(const struct stream *stream, const char *label)
{
    bool showed_a_file = stream->label && g_str_has_prefix(stream->label, label);
    return file_name_allows_device_code(label) ||
           (stream->origin->in_folder && !showed_a_file && file_name_is_of_archive(label)) ||
           (stream->code_label && g_str_has_prefix(stream->code_label, label)) ||
           (content_is_code(stream->content) &&
            (container_shows_code(stream->input->spool.contents) ||
             file_name_allows_device_code(stream->label)));
}

/* A named archive with damaged code is refused. Other damage is as a text that cannot be read. */
static bool pass_over_member(void *context, const char *path, const char *place,
                             const GError *damage)
{
    struct stream *stream = context;
    g_autofree char *label = g_strjoin(": ", stream->origin->label, place, NULL);
    struct origin member = *stream->origin;
    member.label = label;
    member.member = path;
    bool loses_code = may_lose_code(stream, label);
    if (loses_code && !member.in_folder)
        return false;
    if (loses_code)
        intake_add_damaged(stream->input, &member, damage);
    else if (!member.in_folder && !stream->text_error)
        g_propagate_prefixed_error(&stream->text_error, g_error_copy(damage), "%s: ", place);
    g_clear_pointer(&stream->text, text_reader_free);
    stream->content = CONTENT_OTHER;
    return true;
}

bool stream_read(struct input *input, int fd, int64_t size, const struct origin *origin,
                 GError **error)
{
    struct extent before = extent_of(input->facts);
    size_t binaries_before = binary_reader_count(input->binaries);
    struct stream stream = {input, origin, fd, size};
    const struct unpack_visitor visitor = {begin_file, feed_file,   end_file,
                                           &stream,    expect_file, pass_over_member};
    GError *damage = NULL;
    bool done =
        unpack(fd, input->options->is_local ? LOCAL_MAX_BYTES : LIMIT_INPUT_BYTES, &visitor,
               &damage) ||
        intake_take_damage(input, origin, may_lose_code(&stream, origin->label), damage, error);
    g_free(stream.code_label);
    g_clear_pointer(&stream.text, text_reader_free);
    g_clear_pointer(&stream.job_forms, g_hash_table_unref);
    g_free(stream.label);
    /* A package's sources and documents may quote a compiler's errors. */
    bool is_package = !origin->in_folder &&
                      binary_reader_count(input->binaries) > binaries_before &&
                      !has_new_kernels(input->facts, &before);
    if (done && !is_package && stream.text_error) {
        g_propagate_error(error, g_steal_pointer(&stream.text_error));
        done = false;
    }
    g_clear_error(&stream.text_error);
    if (!done || is_package)
        roll_back(input->facts, &before);
    return done;
}
