#include "cli/advice/subjects.h"

#include "cli/client/client.h"
#include "cli/client/inputs.h"
#include "cli/client/profile_option.h"
#include "cli/client/query.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/temporary.h"
#include "lib/input/input.h"
#include "lib/input/profile/profile_file.h"
#include "lib/kernel/name.h"
#include "lib/match/match.h"

#include <errno.h>

const struct option_spec subject_options[] = {
    {"arch", PARAMETER_LABEL, "ARCH", "Only this architecture"},
    {"source", PARAMETER_TEXT, "FILE", "Only kernels of this source file"},
    {"against", PARAMETER_TEXT, "OLD", "An earlier build to compare with, as `diff` takes it"},
    {"all", PARAMETER_FLAG, NULL, "Leave nothing out of the text"},
    {0},
};

/* With --against, each side is read as `diff` reads it. */
static struct facts *read_named(const struct invocation *invocation, const char *const *paths,
                                enum compared_side side, GError **error)
{
    bool is_compared = json_object_get(invocation->options, "against") && !paths[1];
    g_autoptr(facts_t) facts = is_compared ? inputs_load_compared(invocation, paths[0], side, error)
                                           : inputs_load(invocation, paths, error);
    if (!facts || !input_require_kernels(facts, paths[0], error))
        return NULL;
    facts_drop_repeats(facts);
    return kernel_names_assign(facts, error) ? g_steal_pointer(&facts) : NULL;
}

/* Either path may have more folders in front than the other. */
static bool is_from_file(const struct record *record, const char *file)
{
    if (!record->source)
        return false;
    bool is_longer = strlen(file) > strlen(record->source);
    struct span longer = span_of(is_longer ? file : record->source);
    return span_take_end(&longer, is_longer ? record->source : file) &&
           (span_empty(longer) || span_ends(longer, "/"));
}

static void select_records(struct subjects *subjects, enum record_kind kind, const char *pattern,
                           const json_t *options)
{
    const char *arch = json_get_text(options, "arch"), *file = json_get_text(options, "source");
    for (size_t i = 0; i < facts_count(subjects->facts, kind); i++) {
        struct record *record = facts_at(subjects->facts, kind, i);
        if ((record->arch ? !arch || g_str_equal(record->arch, arch) : kind == RECORD_FUNCTION) &&
            (!file || is_from_file(record, file)) && kernel_name_matches(record, pattern))
            g_ptr_array_add(subjects->records, record);
    }
}

static bool select_subjects(struct subjects *subjects, const struct invocation *invocation,
                            bool functions_too, GError **error)
{
    const char *pattern = invocation->arguments[0];
    const char *arch = json_get_text(invocation->options, "arch");
    const char *file = json_get_text(invocation->options, "source");
    g_autofree char *anywhere = g_strconcat("*", pattern, "*", NULL);
    select_records(subjects, RECORD_KERNEL, pattern, invocation->options);
    if (subjects->records->len == 0 && functions_too)
        select_records(subjects, RECORD_FUNCTION, pattern, invocation->options);
    if (subjects->records->len == 0)
        select_records(subjects, RECORD_KERNEL, anywhere, invocation->options);
    return subjects->records->len > 0 ||
           fail(error, ERROR_NOT_FOUND,
                "none of the %zu kernels of %s matches '%s'%s%s%s%s; `ptxtrack parse` lists them",
                facts_count(subjects->facts, RECORD_KERNEL), subjects->inputs[0], pattern,
                arch ? " on " : "", arch ? arch : "", file ? " in " : "", file ? file : "");
}

static bool match_older(struct subjects *subjects, const struct invocation *invocation,
                        const char *path, GError **error)
{
    if (!(subjects->older =
              read_named(invocation, (const char *[]){path, NULL}, COMPARED_OLD, error)))
        return false;
    for (int kind = RECORD_KERNEL; kind <= RECORD_FUNCTION; kind++) {
        g_autoptr(GPtrArray) before = facts_list(subjects->older, kind);
        g_autoptr(GPtrArray) after = facts_list(subjects->facts, kind);
        g_autoptr(GArray) matches = match_records(before, after, subjects->policy);
        for (guint i = 0; i < matches->len; i++) {
            const struct match *match = &g_array_index(matches, struct match, i);
            g_hash_table_insert(subjects->earlier, (void *)match->after, (void *)match->before);
        }
    }
    return true;
}

static char *identity_of(const char *symbol, const char *arch, const char *source)
{
    return g_strjoin("\n", symbol ? symbol : "", arch ? arch : "", source, NULL);
}

/* `text` is a profile in ptxtrack's own form, or NULL. `earlier` may be NULL. */
static bool use_profile(struct subjects *subjects, const char *text, const struct facts *earlier,
                        GError **error)
{
    if (!text)
        return true;
    g_autoptr(GPtrArray) kernels = facts_list(subjects->facts, RECORD_KERNEL);
    g_autoptr(GPtrArray) earlier_kernels = earlier ? facts_list(earlier, RECORD_KERNEL) : NULL;
    subjects->profile = profile_parse(text, "the profile", error);
    return subjects->profile && profile_match(subjects->profile, kernels, earlier_kernels, error);
}

static bool read_given_profile(struct subjects *subjects, const struct invocation *invocation,
                               GError **error)
{
    g_autoptr(json_t) params = json_copy(invocation->options);
    return params_add_profile(params, "profile", error) &&
           use_profile(subjects, json_get_text(params, "profile"), subjects->older, error);
}

static struct facts *read_facts_text(const char *text, GError **error)
{
    g_autoptr(facts_t) facts = facts_new();
    FILE *stream = temporary_stream_open(error);
    if (!stream)
        return NULL;
    bool is_written = fputs(text ? text : "", stream) >= 0 && fseek(stream, 0, SEEK_SET) == 0;
    bool is_read = is_written ? input_read(fileno(stream), "the stored build", facts, error)
                              : fail(error, ERROR_UNUSABLE, "cannot write a temporary file: %s",
                                     g_strerror(errno));
    (void)fclose(stream);
    return is_read && kernel_names_assign(facts, error) ? g_steal_pointer(&facts) : NULL;
}

/* A kernel that is not among the successors is unchanged, and so its own predecessor. */
static bool take_predecessors(struct subjects *subjects, const json_t *predecessors, GError **error)
{
    if (!(subjects->older = read_facts_text(json_get_text(predecessors, "facts"), error)))
        return false;
    g_autoptr(GHashTable) changed = hash_table_of_text(g_free, NULL);
    const json_t *successors = json_object_get(predecessors, "successors");
    for (size_t i = 0; i < json_array_size(successors); i++) {
        const json_t *now = json_array_get(successors, i);
        bool is_new = i >= facts_count(subjects->older, RECORD_KERNEL);
        g_hash_table_insert(changed,
                            identity_of(json_get_text(now, "symbol"), json_get_text(now, "arch"),
                                        json_get_text(now, "source")),
                            is_new ? NULL : facts_at(subjects->older, RECORD_KERNEL, i));
    }
    for (size_t i = 0; i < facts_count(subjects->facts, RECORD_KERNEL); i++) {
        struct record *now = facts_at(subjects->facts, RECORD_KERNEL, i);
        g_autofree char *identity = identity_of(now->symbol, now->arch, now->source);
        bool has_changed = g_hash_table_contains(changed, identity);
        g_hash_table_insert(subjects->earlier, now,
                            has_changed ? g_hash_table_lookup(changed, identity) : now);
    }
    return true;
}

/* The store matches the kernels, exactly as it does for `check`. */
static bool match_stored(struct subjects *subjects, const struct invocation *invocation,
                         GError **error)
{
    g_autoptr(json_t) params = invocation_params(invocation, "check_log", error);
    if (!params || !params_add_checked_in_policy(params, ".", error) ||
        !params_add_profile(params, "profile", error))
        return false;
    json_put_bool(params, "with_launches", true);
    json_put_bool(params, "with_predecessors", true);
    query_resolve_commit(params, "base");
    json_object_clear(subjects->facts->header);
    g_autoptr(json_t) comparison =
        client_call(invocation, "check_log", params, subjects->facts, error);
    return comparison &&
           take_predecessors(subjects, json_object_get(comparison, "predecessors"), error) &&
           use_profile(subjects, json_get_text(comparison, "launches"), NULL, error);
}

struct subjects *subjects_read(const struct invocation *invocation, bool functions_too,
                               GError **error)
{
    const char *against = json_get_text(invocation->options, "against");
    bool has_base = json_object_get(invocation->options, "base");
    if (against && has_base)
        return fail_null(error, ERROR_INVALID, "give --against or --base, not both");
    g_autoptr(subjects_t) subjects = g_new0(struct subjects, 1);
    subjects->inputs = (const char *const *)invocation->arguments + 1;
    subjects->records = g_ptr_array_new();
    subjects->earlier = g_hash_table_new(NULL, NULL);
    if (g_strv_contains(subjects->inputs, "-"))
        return fail_null(error, ERROR_INVALID, "%s needs files, and cannot read standard input",
                         invocation->command->name);
    if (!(subjects->policy = invocation_policy(invocation, false, error)) ||
        !(subjects->facts = read_named(invocation, subjects->inputs, COMPARED_NEW, error)) ||
        (against && !match_older(subjects, invocation, against, error)) ||
        !(has_base ? match_stored : read_given_profile)(subjects, invocation, error) ||
        !select_subjects(subjects, invocation, functions_too, error))
        return NULL;
    return g_steal_pointer(&subjects);
}

void subjects_free(struct subjects *subjects)
{
    if (!subjects)
        return;
    policy_free(subjects->policy);
    g_clear_pointer(&subjects->profile, profile_free);
    facts_free(subjects->facts);
    facts_free(subjects->older);
    g_ptr_array_unref(subjects->records);
    g_hash_table_unref(subjects->earlier);
    g_free(subjects);
}
