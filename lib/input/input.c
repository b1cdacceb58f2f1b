#include "lib/input/input.h"

#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/limits.h"
#include "lib/input/binary/container.h"
#include "lib/input/binary/spool_file.h"
#include "lib/input/content.h"
#include "lib/input/file_name.h"
#include "lib/input/text/notebook.h"
#include "lib/input/text_reader.h"
#include "lib/input/thin_archive.h"
#include "lib/input/unpack.h"
#include "lib/kernel/diagnostic.h"
#include "lib/kernel/gap.h"
#include "lib/kernel/provisional.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#define LOCAL_MAX_BYTES (INT64_C(64) << 30) /* of one input, once expanded */

/* What input_require_kernels says of an input that is no log, kept in the header until then. */
#define HEADER_CAUSE "without_kernels"
#define NO_KERNEL_IN_CODE "it is compiled code, and holds no CUDA kernel with machine code"
#define NOT_TEXT "it is neither a compiler's log, nor a CUDA binary, nor an archive of them"

#define FOR_WINDOWS                                                                                \
    "is compiled for Windows (COFF), which ptxtrack does not read. Give it the log of a build "    \
    "with -Xptxas=-v, or the cubins"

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

struct input {
    struct facts *facts;
    const struct read_options *options;
    struct binary_reader *binaries;
    struct spool_file spool;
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

static bool holds_code(enum content content)
{
    return content == CONTENT_BINARY || content == CONTENT_PTX;
}

static bool add_code(struct input *input, enum content content, struct file_part file,
                     const struct origin *origin, GError **error)
{
    json_put_text(input->facts->header, HEADER_CAUSE, NO_KERNEL_IN_CODE);
    return content == CONTENT_PTX ? binary_reader_add_ptx(input->binaries, file, origin, error)
                                  : binary_reader_add(input->binaries, file, origin, error);
}

static void add_damaged(struct input *input, const struct origin *origin, const GError *damage)
{
    g_autofree char *reason = g_strconcat("cannot be read: ", damage->message, NULL);
    binary_reader_add_unread(input->binaries, origin, reason);
}

/* Why a file that is neither code nor an archive leaves a gap, or NULL if it does not. A compile
 * that is killed leaves an empty object, and a crash of the machine one of zeros. */
static const char *explain_lack_of_code(enum content content, struct span head, const char *name)
{
    bool is_device_code = file_name_is_of_device_code(name);
    if (content == CONTENT_WINDOWS)
        return is_device_code || content_has_windows_code(head) ? FOR_WINDOWS : NULL;
    bool is_blank = span_begins(head, "\177ELF\2") || span_begins(head, "!<arch>") ||
                    (span_length(head) > 8 && memcmp(head.at, head.at + 1, 8) == 0 && !*head.at);
    if (content != CONTENT_OTHER ||
        !(is_device_code || (is_blank && file_name_allows_device_code(name))))
        return NULL;
    return span_empty(head) ? "is empty" : "is damaged, or in a form that ptxtrack does not know";
}

/* Takes note of a file that lies beside device code. Returns whether it leaves a gap. */
static bool add_neighbour(struct input *input, enum content content, struct span head,
                          const struct origin *origin)
{
    const char *reason = explain_lack_of_code(content, head, origin->label);
    if (reason)
        binary_reader_add_unread(input->binaries, origin, reason);
    binary_reader_add_neighbour(input->binaries, origin->label, head);
    return reason;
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
    if (holds_code(stream->content))
        return spool_file_empty(&input->spool, error);
    if (stream->content == CONTENT_THIN_ARCHIVE && !place && !stream->origin->in_folder)
        return fail(error, ERROR_UNUSABLE,
                    "a thin archive holds only the names of its objects: give their folder");

    head.end = head.at + MIN(span_length(head), CONTENT_HEAD_BYTES);
    bool is_named = !place && !stream->origin->in_folder;
    if (is_named && stream->content == CONTENT_WINDOWS)
        return fail(error, ERROR_UNUSABLE, "it " FOR_WINDOWS);
    if ((!is_named && add_neighbour(input, stream->content, head, &stream->file)) ||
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
    if (holds_code(stream->content))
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
    size_t count_before = input_count_binaries(input);
    if (!add_code(input, stream->content, input->spool.contents, &stream->file, error))
        return false;
    if (input_count_binaries(input) > count_before) {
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
    if (holds_code(stream->content))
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
    return file_name_allows_device_code(label) ||
           (stream->code_label && g_str_has_prefix(stream->code_label, label)) ||
           (holds_code(stream->content) && (container_shows_code(stream->input->spool.contents) ||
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
        add_damaged(stream->input, &member, damage);
    else if (!member.in_folder && !stream->text_error)
        g_propagate_prefixed_error(&stream->text_error, g_error_copy(damage), "%s: ", place);
    g_clear_pointer(&stream->text, text_reader_free);
    stream->content = CONTENT_OTHER;
    return true;
}

/* A folder holds all kinds of files, so damage to one of them does not stop the reading. */
static bool take_damage(struct input *input, const struct origin *origin, bool loses_code,
                        GError *damage, GError **error)
{
    if (!origin->in_folder || (damage->code != ERROR_INVALID && damage->code != ERROR_TOO_LARGE)) {
        g_propagate_error(error, damage);
        return false;
    }
    if (loses_code)
        add_damaged(input, origin, damage);
    else
        facts_note(input->facts, "Passed over %s, which shows no device code: %s.", origin->label,
                   damage->message);
    g_error_free(damage);
    return true;
}

static bool read_stream(struct input *input, int fd, int64_t size, const struct origin *origin,
                        GError **error)
{
    struct extent before = extent_of(input->facts);
    size_t binaries_before = input_count_binaries(input);
    struct stream stream = {input, origin, fd, size};
    const struct unpack_visitor visitor = {begin_file, feed_file,   end_file,
                                           &stream,    expect_file, pass_over_member};
    GError *damage = NULL;
    bool done = unpack(fd, input->options->is_local ? LOCAL_MAX_BYTES : LIMIT_INPUT_BYTES, &visitor,
                       &damage) ||
                take_damage(input, origin, may_lose_code(&stream, origin->label), damage, error);
    g_free(stream.code_label);
    g_clear_pointer(&stream.text, text_reader_free);
    g_clear_pointer(&stream.job_forms, g_hash_table_unref);
    g_free(stream.label);
    /* A package's sources and documents may quote a compiler's errors. */
    bool is_package = !origin->in_folder && input_count_binaries(input) > binaries_before &&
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

static bool read_code_file(struct input *input, enum content content, struct file_part file,
                           const struct origin *origin, GError **error)
{
    GError *damage = NULL;
    return add_code(input, content, file, origin, &damage) ||
           take_damage(input, origin,
                       file_name_allows_device_code(origin->label) || container_shows_code(file),
                       damage, error);
}

static bool read_input(struct input *input, int fd, const struct origin *origin, GError **error);

static bool read_thin_member(struct input *input, const char *name, const struct origin *archive,
                             GError **error)
{
    g_autofree char *folder = g_path_get_dirname(archive->path);
    g_autofree char *path =
        g_path_is_absolute(name) ? g_strdup(name) : g_build_filename(folder, name, NULL);
    g_autofree char *label = g_strjoin(": ", archive->label, name, NULL);
    struct origin member = *archive;
    member.label = label;
    member.path = path;
    member.member = name;
    member.in_folder = true;
    int fd = g_file_test(path, G_FILE_TEST_IS_REGULAR) ? open(path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd < 0) {
        if (file_name_allows_device_code(name))
            binary_reader_add_unread(input->binaries, &member,
                                     "is missing: a thin archive holds only its name");
        return true;
    }
    bool done = read_input(input, fd, &member, error);
    close(fd);
    return done;
}

static bool read_thin_archive(struct input *input, struct file_part file,
                              const struct origin *origin, GError **error)
{
    GError *damage = NULL;
    g_autoptr(GPtrArray) names = thin_archive_members(file, &damage);
    if (!names)
        return take_damage(input, origin, true, damage, error);
    json_put_text(input->facts->header, HEADER_CAUSE, NO_KERNEL_IN_CODE);
    for (guint i = 0; i < names->len; i++)
        if (!read_thin_member(input, names->pdata[i], origin, error))
            return false;
    return true;
}

static bool read_input(struct input *input, int fd, const struct origin *origin, GError **error)
{
    struct stat status;
    if (fstat(fd, &status) != 0 || !S_ISREG(status.st_mode) || lseek(fd, 0, SEEK_CUR) != 0)
        return read_stream(input, fd, 0, origin, error);

    char buffer[CONTENT_HEAD_BYTES];
    ssize_t length = pread(fd, buffer, sizeof buffer, 0);
    size_t skipped;
    struct span head = {buffer, buffer + MAX(length, 0)};
    enum content content = content_of(head, &skipped);
    struct file_part file = {fd, skipped, status.st_size - skipped};
    if (holds_code(content))
        return read_code_file(input, content, file, origin, error);
    if (content == CONTENT_THIN_ARCHIVE && input->options->is_local && origin->path &&
        !origin->member)
        return read_thin_archive(input, file, origin, error);
    bool is_packed = content_is_packed(content);
    if (origin->in_folder && !is_packed)
        add_neighbour(input, content, head, origin);
    /* What the launcher saw built is in objects, so packages beside them are not worth opening. */
    if (origin->in_folder && (!is_packed || origin->launcher_built))
        return true;
    return read_stream(input, fd, status.st_size, origin, error);
}

struct input *input_new(struct facts *facts, const struct read_options *options)
{
    struct input *input = g_new(struct input, 1);
    *input = (struct input){facts, options, binary_reader_new(options)};
    return input;
}

void input_free(struct input *input)
{
    binary_reader_free(input->binaries);
    spool_file_close(&input->spool);
    g_free(input);
}

bool input_add(struct input *input, int fd, const struct origin *origin, GError **error)
{
    bool done = read_input(input, fd, origin, error);
    if (!done)
        g_prefix_error(error, "%s: ", origin->label);
    return done;
}

size_t input_count_binaries(const struct input *input)
{
    return binary_reader_count(input->binaries);
}

bool input_end(struct input *input, GError **error)
{
    if (input_count_binaries(input) > 0)
        input_finish(input->facts);
    bool done = binary_reader_finish(input->binaries, input->facts, error);
    if (facts_count(input->facts, RECORD_KERNEL) > 0)
        json_object_del(input->facts->header, HEADER_CAUSE);
    return done;
}

bool input_read(int fd, const char *label, struct facts *facts, GError **error)
{
    const struct read_options options = {0};
    g_autoptr(input_t) input = input_new(facts, &options);
    return input_add(input, fd, &(struct origin){label}, error) && input_end(input, error);
}

void input_finish(struct facts *facts)
{
    provisional_replace(facts);
}

/* A build with -warn-spills alone names only the kernels that spill. */
static bool has_spill_warning(const struct facts *facts)
{
    int32_t stores, loads;
    for (size_t i = 0; i < facts_count(facts, RECORD_DIAGNOSTIC); i++)
        if (diagnostic_read_spills(facts_at(facts, RECORD_DIAGNOSTIC, i)->detail->message, &stores,
                                   &loads))
            return true;
    return false;
}

bool input_require_kernels(const struct facts *facts, const char *label, GError **error)
{
    if (facts_count(facts, RECORD_KERNEL) || facts->failed || has_spill_warning(facts) ||
        facts_count_gaps(facts, GAP_OUT_OF_DATE))
        return true;
    for (size_t i = 0; i < facts->gaps->len; i++)
        if (facts_gap_at(facts, i)->kind == GAP_UNREAD)
            return fail(error, ERROR_UNUSABLE, "%s: no kernels could be read: %s %s", label,
                        facts_gap_at(facts, i)->file, facts_gap_at(facts, i)->reason);
    if (facts->incomplete->len)
        return fail(error, ERROR_UNUSABLE,
                    "%s: no kernels: their lines are cut off, wrapped or torn. Capture the whole "
                    "output of the build as it is printed",
                    label);
    if (facts_count(facts, RECORD_FUNCTION))
        return fail(error, ERROR_UNUSABLE,
                    "%s: no kernels, only device functions. Add the files whose kernels call them",
                    label);
    const char *cause = json_get_text(facts->header, HEADER_CAUSE);
    if (cause)
        return fail(error, ERROR_UNUSABLE, "%s: no kernels: %s%s%s", label, cause,
                    facts->notes->len ? ". " : "",
                    facts->notes->len ? (const char *)facts->notes->pdata[0] : "");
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
