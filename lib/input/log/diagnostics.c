#include "lib/input/log/diagnostics.h"

#include "lib/base/hash.h"

#define MAX_COMPILER_ERRORS 100

struct diagnostics {
    struct facts *facts;
    size_t first, first_kernel; /* the log's own */
    GArray *compiler_errors;    /* of struct record; they count unless make ignores them */
    int64_t compiler_errors_seen;
    bool has_compiler_error;
};

struct diagnostics *diagnostics_new(struct facts *facts)
{
    struct diagnostics *diagnostics = g_new0(struct diagnostics, 1);
    diagnostics->facts = facts;
    diagnostics->first = facts_count(facts, RECORD_DIAGNOSTIC);
    diagnostics->first_kernel = facts_count(facts, RECORD_KERNEL);
    diagnostics->compiler_errors = g_array_new(false, false, sizeof(struct record));
    return diagnostics;
}

void diagnostics_free(struct diagnostics *diagnostics)
{
    g_array_unref(diagnostics->compiler_errors);
    g_free(diagnostics);
}

static struct record make_diagnostic(struct facts *facts, enum severity severity,
                                     struct span message, struct span file, int32_t line)
{
    g_autofree char *message_text = span_dup(message);
    g_autofree char *file_text = span_empty(file) ? NULL : span_dup(file);
    struct record_detail detail = record_detail_blank();
    detail.severity = severity;
    detail.message = message_text;
    detail.file = file_text;
    detail.line = line;
    struct record record = record_blank(RECORD_DIAGNOSTIC);
    record.detail = facts_detail(facts, &detail);
    return record;
}

void diagnostics_add_message(struct diagnostics *diagnostics, const struct message *message,
                             const char *source)
{
    struct facts *facts = diagnostics->facts;
    struct record record =
        make_diagnostic(facts, message->severity, message->text, message->file, message->line);
    record.tool = message->tool;
    record.source = source;
    if (!span_empty(message->name))
        record.symbol = facts_text(facts, message->name.at, span_length(message->name));
    if (!span_empty(message->arch))
        record.arch = facts_text(facts, message->arch.at, span_length(message->arch));
    facts_add(facts, &record);
    facts->failed |= message->severity == SEVERITY_ERROR;
}

static struct record record_failure(struct facts *facts, const struct failure *failure)
{
    return make_diagnostic(facts, failure->severity, failure->message, failure->file,
                           failure->line);
}

static void settle_compiler_errors(struct diagnostics *diagnostics, bool ignored)
{
    GArray *errors = diagnostics->compiler_errors;
    for (size_t i = 0; !ignored && i < errors->len; i++)
        facts_add(diagnostics->facts, &g_array_index(errors, struct record, i));
    diagnostics->facts->failed |= !ignored && diagnostics->has_compiler_error;
    diagnostics->has_compiler_error = false;
    g_array_set_size(errors, 0);
}

void diagnostics_add_failure(struct diagnostics *diagnostics, const struct failure *failure)
{
    struct facts *facts = diagnostics->facts;
    struct record record;
    switch (failure->type) {
    case FAILURE_COMPILER_ERROR:
        diagnostics->has_compiler_error = true;
        if (diagnostics->compiler_errors_seen++ < MAX_COMPILER_ERRORS) {
            record = record_failure(facts, failure);
            g_array_append_val(diagnostics->compiler_errors, record);
        }
        break;
    case FAILURE_ERROR_COUNT:
        diagnostics->has_compiler_error = true;
        break;
    case FAILURE_IGNORED:
    case FAILURE_STOPPED:
        settle_compiler_errors(diagnostics, failure->type == FAILURE_IGNORED);
        facts->failed |= failure->type == FAILURE_STOPPED;
        break;
    case FAILURE_OPEN64:
        record = record_failure(facts, failure);
        facts_add(facts, &record);
        facts->failed |= failure->severity == SEVERITY_ERROR;
        break;
    }
}

/* "(0xA bytes + 0xB bytes system, ..." */
static bool read_overflow_total(const char *message, int64_t *total)
{
    const char *first = strstr(message, "too much shared data (0x");
    const char *second = first ? strstr(first, " bytes + 0x") : NULL;
    if (!second)
        return false;
    uint64_t declared = g_ascii_strtoull(strchr(first, '(') + 1, NULL, 16);
    uint64_t system = g_ascii_strtoull(strchr(second, '+') + 1, NULL, 16);
    *total = (int64_t)(declared + system);
    return true;
}

/* Whether "a+b bytes smem" is a or a+b depends on the version; an overflow error tells. */
static void settle_old_smem(struct diagnostics *diagnostics)
{
    struct facts *facts = diagnostics->facts;
    g_autoptr(GHashTable) totals = hash_table_of_text(NULL, NULL);
    for (size_t i = diagnostics->first; i < facts_count(facts, RECORD_DIAGNOSTIC); i++) {
        const struct record *error = facts_at(facts, RECORD_DIAGNOSTIC, i);
        int64_t total;
        if (error->symbol && read_overflow_total(error->detail->message, &total) && total > 0 &&
            total <= INT32_MAX)
            g_hash_table_insert(totals, (char *)error->symbol, GINT_TO_POINTER(total));
    }
    for (size_t i = diagnostics->first_kernel;
         g_hash_table_size(totals) && i < facts_count(facts, RECORD_KERNEL); i++) {
        struct record *kernel = facts_at(facts, RECORD_KERNEL, i);
        if (!kernel->symbol || !kernel->detail || kernel->detail->smem_parts[0] == UNKNOWN)
            continue;
        const int32_t *parts = kernel->detail->smem_parts;
        int32_t total = GPOINTER_TO_INT(g_hash_table_lookup(totals, kernel->symbol));
        if (total && (total == parts[0] || total == (int64_t)parts[0] + parts[1]))
            kernel->metrics[METRIC_SMEM] = total;
    }
}

void diagnostics_finish(struct diagnostics *diagnostics)
{
    settle_compiler_errors(diagnostics, false);
    settle_old_smem(diagnostics);
}
