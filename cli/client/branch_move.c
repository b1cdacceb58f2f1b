#include "cli/client/branch_move.h"

#include "cli/output.h"
#include "lib/base/error.h"

#include <string.h>

struct move {
    struct store_branch *branch;
    struct client *destination;
};

/* A regression's id starts with its build's number, and the destination numbers builds its own way.
 * The answer to `accept` names that build by its commit. */
static bool renumber_regression(const struct move *move, struct journal_entry *entry,
                                GError **error)
{
    const json_t *introduced = json_object_get(entry->result, "introduced");
    g_autoptr(json_t) question = json_pack("{sb}", "brief", true);
    json_put_text(question, "project", json_get_text(entry->params, "project"));
    json_put_text(question, "commit", json_get_text(introduced, "commit"));
    json_put_text(question, "variant", json_get_text(introduced, "variant"));
    g_autoptr(json_t) build = client_ask(move->destination, api_find("build"),
                                         (struct api_request){.params = question}, error);
    const char *rest = strchr(json_get_text_or(entry->params, "id", ""), '-');
    g_autofree char *id =
        g_strdup_printf("%lld%s", json_get_int(build, "build", 0), rest ? rest : "");
    json_put_text(entry->params, "id", id);
    return build != NULL;
}

static json_t *send(void *destination, const struct operation *operation, const json_t *params,
                    struct facts *facts, GError **error)
{
    return client_ask(destination, operation,
                      (struct api_request){.params = params, .facts = facts}, error);
}

static bool move_entry(const struct move *move, struct journal_entry *entry, GError **error)
{
    if (g_str_equal(entry->operation->name, "accept") && !renumber_regression(move, entry, error))
        return false;
    return journal_entry_replay(entry, send, move->destination, error);
}

static bool is_about_one_entry(const GError *error)
{
    return error->domain == PTX_ERROR &&
           (error->code == ERROR_CONFLICT || error->code == ERROR_NOT_FOUND ||
            error->code == ERROR_UNUSABLE || error->code == ERROR_TOO_LARGE);
}

bool branch_move(struct store_branch *branch, const struct invocation *destination,
                 struct branch_move_counts *counts, GError **error)
{
    struct journal *journal = store_branch_journal(branch);
    if (journal_length(journal) == 0)
        return fail(error, ERROR_NOT_FOUND, "there is no %s", store_branch_label(branch));
    g_autoptr(client_t) client = client_open(destination, true, error);
    struct move move = {branch, client};
    for (size_t i = 0; client && i < journal_length(journal); i++) {
        g_auto(journal_entry_t) entry = {0};
        g_autoptr(GError) cause = NULL;
        if (!journal_read(journal, i, &entry, error))
            return false;
        if (move_entry(&move, &entry, &cause)) {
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
    return client != NULL;
}
