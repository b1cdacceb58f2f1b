#include "cli/client/branch_move.h"

#include "cli/output.h"
#include "lib/base/error.h"
#include "lib/store/triage.h"

#include <string.h>

/* A regression's id starts with its build's number, and the destination numbers builds its own way.
 * The answer to `triage` names each regression's build by its commit. */
static bool renumber_regressions(struct client *destination, struct journal_entry *entry,
                                 GError **error)
{
    const json_t *regressions = json_object_get(entry->result, "regressions");
    json_t *ids = json_array();
    json_put(entry->params, "ids", ids);
    /* These guarded the decision where it was made, and mean nothing in another database. */
    json_object_del(entry->params, "revisions");
    for (size_t i = 0; i < json_array_size(regressions); i++) {
        const json_t *regression = json_array_get(regressions, i);
        const json_t *introduced = json_object_get(regression, "introduced");
        g_autoptr(json_t) question = json_pack("{sb}", "brief", true);
        json_put_text(question, "project", json_get_text(entry->params, "project"));
        json_put_text(question, "commit", json_get_text(introduced, "commit"));
        json_put_text(question, "variant", json_get_text(introduced, "variant"));
        g_autoptr(json_t) build = client_ask(destination, api_find("build"),
                                             (struct api_request){.params = question}, error);
        if (!build)
            return false;
        const char *id = json_get_text_or(regression, "id", "");
        json_array_append_new(
            ids, json_sprintf("%lld%s", json_get_int(build, "build", 0), id + strcspn(id, "-")));
    }
    return true;
}

static json_t *send(void *destination, const struct operation *operation, const json_t *params,
                    struct facts *facts, GError **error)
{
    return client_ask(destination, operation,
                      (struct api_request){.params = params, .facts = facts}, error);
}

static bool move_entry(struct client *destination, struct journal_entry *entry, GError **error)
{
    return (!g_str_equal(entry->operation->name, "triage") ||
            renumber_regressions(destination, entry, error)) &&
           journal_entry_replay(entry, send, destination, error) &&
           (!entry->is_of_format_2 || !destination->api ||
            store_keep_format_2_triages(api_store(destination->api), error));
}

static bool is_about_one_entry(const GError *error)
{
    return error->domain == PTX_ERROR &&
           (error->code == ERROR_CONFLICT || error->code == ERROR_NOT_FOUND ||
            error->code == ERROR_UNUSABLE || error->code == ERROR_TOO_LARGE);
}

static bool move_entries(struct journal *journal, size_t first, struct client *client,
                         struct branch_move_counts *counts, GError **error)
{
    for (size_t i = first; i < journal_length(journal); i++) {
        g_auto(journal_entry_t) entry = {0};
        g_autoptr(GError) cause = NULL;
        if (!journal_read(journal, i, &entry, error))
            return false;
        if (move_entry(client, &entry, &cause)) {
            counts->sent++;
        } else if (is_about_one_entry(cause)) {
            counts->refused++;
            output_message("entry %zu (%s) was refused: %s", i, entry.operation->name,
                           cause->message);
        } else {
            g_propagate_prefixed_error(error, g_steal_pointer(&cause),
                                       "stopped at entry %zu of %zu (%s): ", i,
                                       journal_length(journal), entry.operation->name);
            return false;
        }
    }
    return true;
}

bool branch_move(struct store_branch *branch, const struct invocation *destination,
                 struct branch_move_counts *counts, GError **error)
{
    struct journal *journal = store_branch_journal(branch);
    if (journal_length(journal) == 0)
        return fail(error, ERROR_NOT_FOUND, "there is no %s", store_branch_label(branch));
    g_autoptr(client_t) client = client_open(destination, true, error);
    return client && move_entries(journal, 0, client, counts, error);
}

struct store_branch *branch_restore(const char *name, struct branch_move_counts *counts,
                                    GError **error)
{
    g_autoptr(journal_t) replaced = NULL;
    g_autoptr(store_branch_t) branch = store_branch_begin_restoring(name, &replaced, error);
    if (!branch)
        return NULL;
    size_t first_new = journal_count_common(replaced, store_branch_journal(branch));
    counts->sent = journal_length(store_branch_journal(branch));
    return move_entries(replaced, first_new, &(struct client){.branch = branch}, counts, error) &&
                   store_branch_finish_restoring(branch, error)
               ? g_steal_pointer(&branch)
               : NULL;
}
