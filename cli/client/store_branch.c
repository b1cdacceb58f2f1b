#include "cli/client/store_branch.h"

#include "cli/files.h"
#include "cli/output.h"
#include "cli/vcs/git.h"
#include "lib/base/error.h"
#include "lib/base/hash.h"
#include "lib/base/system.h"
#include "lib/store/triage.h"

#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define DATABASE "history.db"
/* Says which entries DATABASE holds. It is absent while that is being changed. */
#define STAMP "history.json"
/* DATABASE with a pull request's uploads, each of which is in a file UNSTORED-COMMIT-TIME. */
#define TRIAL_DATABASE "trial.db"
#define UNSTORED "unstored"
#define UNSTORED_KEPT_SECONDS (24 * 60 * 60)
#define RACE_PATIENCE_SECONDS 300
#define LONGEST_PAUSE_SECONDS 5.0

struct store_branch {
    char *name;
    bool is_restoring; /* changes are committed, but not yet pushed */
    struct mirror *mirror;
    struct journal *journal;
    struct api *api; /* NULL until it is needed; then as of the journal's end */
};

static char *cache_path(const struct store_branch *branch, const char *name)
{
    return g_build_filename(mirror_folder(branch->mirror), name, NULL);
}

static void remove_file(const struct store_branch *branch, const char *name)
{
    g_autofree char *path = cache_path(branch, name);
    unlink(path);
}

static bool write_file(const struct store_branch *branch, const char *name, GBytes *contents,
                       GError **error)
{
    g_autofree char *path = cache_path(branch, name);
    return g_file_set_contents(path, g_bytes_get_data(contents, NULL),
                               (gssize)g_bytes_get_size(contents), error);
}

static GBytes *read_file(const struct store_branch *branch, const char *name, GError **error)
{
    g_autofree char *path = cache_path(branch, name);
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, error);
    return file ? g_mapped_file_get_bytes(file) : NULL;
}

/* With NULL `contents` there is no database afterwards. */
static bool reset_database(const struct store_branch *branch, const char *name, GBytes *contents,
                           GError **error)
{
    static const char *const endings[] = {"", "-wal", "-shm"};
    for (size_t i = 0; i < G_N_ELEMENTS(endings); i++) {
        g_autofree char *each = g_strconcat(name, endings[i], NULL);
        remove_file(branch, each);
    }
    return !contents || write_file(branch, name, contents, error);
}

static struct api *open_database(const struct store_branch *branch, const char *name,
                                 GError **error)
{
    g_autofree char *path = cache_path(branch, name);
    return api_open(path, (struct api_options){.create = true}, error);
}

/* How many of the journal's entries the database holds, or 0 if it is of no use. */
static size_t read_stamp(const struct store_branch *branch)
{
    g_autofree char *path = cache_path(branch, STAMP);
    g_autofree char *database = cache_path(branch, DATABASE);
    g_autoptr(json_t) stamp = json_load_file(path, 0, NULL);
    size_t length = (size_t)json_get_int(stamp, "entries", 0);
    if (length > journal_length(branch->journal) ||
        length < journal_checkpoint_length(branch->journal) ||
        g_strcmp0(json_get_text(stamp, "program"), PACKAGE_STRING) != 0 ||
        !g_file_test(database, G_FILE_TEST_EXISTS))
        return 0;
    g_autofree char *digest = journal_digest(branch->journal, length);
    return g_strcmp0(json_get_text(stamp, "digest"), digest) == 0 ? length : 0;
}

/* Without a stamp the next command only takes longer. */
static void write_stamp(const struct store_branch *branch)
{
    size_t length = journal_length(branch->journal);
    g_autofree char *path = cache_path(branch, STAMP);
    g_autofree char *digest = journal_digest(branch->journal, length);
    g_autoptr(json_t) stamp = json_pack("{sI ss ss}", "entries", (json_int_t)length, "digest",
                                        digest, "program", PACKAGE_STRING);
    json_dump_file(stamp, path, 0);
}

static json_t *call_api(void *api, const struct operation *operation, const json_t *params,
                        struct facts *facts, GError **error)
{
    return api_call(api, operation, params, facts, error);
}

struct api *store_branch_api(struct store_branch *branch, GError **error)
{
    if (branch->api)
        return branch->api;
    size_t applied = read_stamp(branch);
    remove_file(branch, STAMP);
    if (applied == 0) {
        applied = journal_checkpoint_length(branch->journal);
        g_autoptr(GBytes) checkpoint =
            applied ? journal_read_checkpoint(branch->journal, error) : NULL;
        if ((applied && !checkpoint) || !reset_database(branch, DATABASE, checkpoint, error))
            return NULL;
    }
    g_autoptr(api_t) api = open_database(branch, DATABASE, error);
    for (; api && applied < journal_length(branch->journal); applied++) {
        g_auto(journal_entry_t) entry = {0};
        if (!journal_read(branch->journal, applied, &entry, error))
            return NULL;
        if (!journal_entry_replay(&entry, call_api, api, error)) {
            g_prefix_error(error,
                           "cannot repeat entry %zu of %s; was it written by a newer "
                           "ptxtrack? ",
                           applied, mirror_label(branch->mirror));
            return NULL;
        }
        if (entry.is_of_format_2 && !store_keep_format_2_triages(api_store(api), error))
            return NULL;
    }
    if (api)
        write_stamp(branch);
    return branch->api = g_steal_pointer(&api);
}

static bool reopen_journal(struct store_branch *branch, GError **error)
{
    journal_close(branch->journal);
    branch->journal = journal_open(branch->mirror, mirror_tip(branch->mirror), error);
    return branch->journal != NULL;
}

/* Counts the entries that this machine has seen, and that the branch no longer has. */
static bool fetch_journal(struct store_branch *branch, size_t *lost, GError **error)
{
    *lost = 0;
    if (!mirror_fetch(branch->mirror, error) || !reopen_journal(branch, error))
        return false;
    const char *kept = mirror_kept_tip(branch->mirror);
    if (!kept || g_strcmp0(kept, mirror_tip(branch->mirror)) == 0)
        return true;
    g_autoptr(journal_t) earlier = journal_open(branch->mirror, kept, NULL);
    *lost = earlier ? journal_count_lost(earlier, branch->journal) : 0;
    return true;
}

/* A clone that once fetched the branch still has it, even where no command ever ran. */
static bool require_none_in_clone(const struct store_branch *branch, GError **error)
{
    const char *named = environment_get("PTXTRACK_STORE_REMOTE");
    const char *remote = named ? named : "origin";
    g_autofree char *ref = g_strdup_printf("refs/remotes/%s/%s", remote, branch->name);
    g_autofree char *layout = g_strconcat(ref, ":" JOURNAL_MANIFEST, NULL);
    g_autofree char *found = git_run(".", NULL, "cat-file", "-e", layout, NULL);
    if (!found)
        return true;
    g_autofree char *refspec = g_strdup_printf("%s:refs/heads/%s", ref, branch->name);
    g_autofree char *quoted_remote = g_shell_quote(remote);
    g_autofree char *quoted_refspec = g_shell_quote(refspec);
    g_autofree char *quoted_ref = g_shell_quote(ref);
    return fail(error, ERROR_CONFLICT,
                "%s was deleted, and this clone still has it. To restore it, run `git push %s %s`. "
                "To go on without, run `git update-ref -d %s`",
                mirror_label(branch->mirror), quoted_remote, quoted_refspec, quoted_ref);
}

static bool fetch_whole_journal(struct store_branch *branch, GError **error)
{
    size_t lost;
    if (!fetch_journal(branch, &lost, error))
        return false;
    if (!lost)
        return (mirror_tip(branch->mirror) || require_none_in_clone(branch, error)) &&
               mirror_keep_tip(branch->mirror, error);
    g_autofree char *name = g_shell_quote(branch->name);
    g_autofree char *folder = g_shell_quote(mirror_folder(branch->mirror));
    return fail(error, ERROR_CONFLICT,
                "%s was %s, and has lost %zu upload%s or other change%s that this machine still "
                "has. To restore it, run `ptxtrack import --restore --store-branch %s`. To go on "
                "without, run `rm -r %s`",
                mirror_label(branch->mirror),
                mirror_tip(branch->mirror) ? "rewound or started again" : "deleted", lost,
                lost == 1 ? "" : "s", lost == 1 ? "" : "s", name, folder);
}

static struct store_branch *open_mirror(const char *name, GError **error)
{
    g_autoptr(store_branch_t) branch = g_new0(struct store_branch, 1);
    branch->name = g_strdup(name);
    branch->mirror = mirror_open(environment_get("PTXTRACK_STORE_REMOTE"), name, error);
    return branch->mirror ? g_steal_pointer(&branch) : NULL;
}

struct store_branch *store_branch_open(const char *name, GError **error)
{
    g_autoptr(store_branch_t) branch = open_mirror(name, error);
    return branch && fetch_whole_journal(branch, error) ? g_steal_pointer(&branch) : NULL;
}

struct store_branch *store_branch_begin_restoring(const char *name, struct journal **replaced,
                                                  GError **error)
{
    g_autoptr(store_branch_t) branch = open_mirror(name, error);
    size_t lost;
    if (!branch || !fetch_journal(branch, &lost, error))
        return NULL;
    if (!lost)
        return fail_null(error, ERROR_NOT_FOUND,
                         "this machine has nothing that %s lacks: restore it where the loss was "
                         "reported, as the same user",
                         mirror_label(branch->mirror));
    *replaced = g_steal_pointer(&branch->journal);
    branch->is_restoring = true;
    return mirror_commit_kept_files(branch->mirror, error) && reopen_journal(branch, error)
               ? g_steal_pointer(&branch)
               : NULL;
}

bool store_branch_finish_restoring(struct store_branch *branch, GError **error)
{
    branch->is_restoring = false;
    return mirror_push(branch->mirror, error);
}

void store_branch_close(struct store_branch *branch)
{
    if (!branch)
        return;
    api_close(branch->api);
    journal_close(branch->journal);
    mirror_close(branch->mirror);
    g_free(branch->name);
    g_free(branch);
}

struct journal *store_branch_journal(const struct store_branch *branch)
{
    return branch->journal;
}

const char *store_branch_label(const struct store_branch *branch)
{
    return mirror_label(branch->mirror);
}

/* Runs the operation on what its file says, exactly as a later replay will, and pushes the file.
 * `text` is that of an upload; the file of any other operation holds its answer too. */
static json_t *try_change(struct store_branch *branch, const struct operation *operation,
                          json_t *params, GBytes *upload, GError **error)
{
    struct api *api = store_branch_api(branch, error);
    g_auto(journal_entry_t) entry = {operation, upload ? NULL : json_incref(params)};
    if (!api || (upload && !journal_entry_decode(upload, &entry, error)))
        return NULL;
    remove_file(branch, STAMP);
    entry.result = api_call(api, operation, entry.params, entry.facts, error);
    g_clear_pointer(&branch->api, api_close);
    if (!entry.result)
        return NULL;
    g_autoptr(GBytes) text = upload ? g_bytes_ref(upload) : journal_entry_encode(&entry, error);
    g_autofree char *database = cache_path(branch, DATABASE);
    g_autofree char *parent = g_strdup(mirror_tip(branch->mirror));
    if (!journal_append(branch->journal, &entry, text, database, error))
        return NULL;
    bool must_push = !branch->is_restoring && g_strcmp0(parent, mirror_tip(branch->mirror)) != 0;
    if (must_push && !mirror_push(branch->mirror, error)) {
        g_prefix_error(error, "nothing was stored: ");
        return NULL;
    }
    if (!reopen_journal(branch, error))
        return NULL;
    if (!parent)
        output_message("there was no %s, so a new history starts there",
                       mirror_label(branch->mirror));
    write_stamp(branch);
    return json_incref(entry.result);
}

/* The loser of a race starts again from the winner's commit, so it meets the same conflicts as it
 * would on a server. */
static json_t *change(struct store_branch *branch, const struct operation *operation,
                      json_t *params, GBytes *upload, GError **error)
{
    g_autoptr(GTimer) timer = g_timer_new();
    for (int attempt = 1;; attempt++) {
        g_autoptr(GError) cause = NULL;
        json_t *result = try_change(branch, operation, params, upload, &cause);
        if (result)
            return result;
        if (!g_error_matches(cause, PTX_ERROR, ERROR_BUSY) ||
            g_timer_elapsed(timer, NULL) > RACE_PATIENCE_SECONDS) {
            g_propagate_error(error, g_steal_pointer(&cause));
            return NULL;
        }
        double pause =
            g_random_double_range(0, MIN(0.1 * attempt * attempt, LONGEST_PAUSE_SECONDS));
        g_usleep((gulong)(pause * G_USEC_PER_SEC));
        if (!fetch_whole_journal(branch, error))
            return NULL;
    }
}

static char *unstored_prefix(const json_t *params)
{
    uint64_t digest = digest_text(json_get_text(params, "commit"),
                                  digest_text(json_get_text(params, "project"), 0));
    return g_strdup_printf(UNSTORED "-%016" G_GINT64_MODIFIER "x-", digest);
}

/* The names of the files that hold the unstored uploads of the commit in `params`, oldest first.
 * Clears away those of any commit that are too old to be asked about. */
static GPtrArray *list_unstored(const struct store_branch *branch, const json_t *params,
                                GError **error)
{
    g_autofree char *prefix = unstored_prefix(params);
    GPtrArray *names = files_list(mirror_folder(branch->mirror), error);
    for (guint i = names ? names->len : 0; i-- > 0;) {
        g_autofree char *path = cache_path(branch, names->pdata[i]);
        struct stat status;
        bool expired = g_str_has_prefix(names->pdata[i], UNSTORED) && stat(path, &status) == 0 &&
                       status.st_mtime < time_now() - UNSTORED_KEPT_SECONDS && unlink(path) == 0;
        if (expired || !g_str_has_prefix(names->pdata[i], prefix))
            g_ptr_array_remove_index(names, i);
    }
    return names;
}

/* A later run of the job takes the place of an earlier one. */
static json_t *apply_unstored(struct api *trial, GBytes *text, GError **error)
{
    g_auto(journal_entry_t) entry = {0};
    if (!journal_entry_decode(text, &entry, error))
        return NULL;
    if (api_find_parameter(entry.operation, "replace"))
        json_put_bool(entry.params, "replace", true);
    return api_call(trial, entry.operation, entry.params, entry.facts, error);
}

static struct api *open_trial(struct store_branch *branch, const GPtrArray *unstored,
                              GError **error)
{
    if (!store_branch_api(branch, error))
        return NULL;
    g_clear_pointer(&branch->api, api_close);
    g_autoptr(GBytes) database = read_file(branch, DATABASE, error);
    g_autoptr(api_t) trial = database && reset_database(branch, TRIAL_DATABASE, database, error)
                                 ? open_database(branch, TRIAL_DATABASE, error)
                                 : NULL;
    for (guint i = 0; trial && i < unstored->len; i++) {
        g_autoptr(GBytes) text = read_file(branch, unstored->pdata[i], error);
        g_autoptr(json_t) result = text ? apply_unstored(trial, text, error) : NULL;
        if (!result)
            return NULL;
    }
    return g_steal_pointer(&trial);
}

static json_t *keep_unstored(struct store_branch *branch, const json_t *params, GBytes *upload,
                             GError **error)
{
    g_autoptr(GPtrArray) earlier = list_unstored(branch, params, error);
    g_autoptr(api_t) trial = earlier ? open_trial(branch, earlier, error) : NULL;
    g_autoptr(json_t) result = trial ? apply_unstored(trial, upload, error) : NULL;
    g_autofree char *prefix = unstored_prefix(params);
    g_autofree char *name = g_strdup_printf("%s%" G_GINT64_FORMAT, prefix, g_get_real_time());
    if (!result || !write_file(branch, name, upload, error))
        return NULL;
    json_put_text(result, "stored", "unstored");
    output_message("a pull request is not stored in the branch: `ptxtrack check` on this machine "
                   "judges it");
    return g_steal_pointer(&result);
}

static json_t *ask(struct store_branch *branch, const struct operation *operation,
                   struct api_request call, GError **error)
{
    bool about_one_build =
        g_str_equal(operation->name, "check") || g_str_equal(operation->name, "build");
    g_autoptr(GPtrArray) unstored =
        about_one_build ? list_unstored(branch, call.params, NULL) : NULL;
    bool on_trial = unstored && unstored->len > 0;
    g_autoptr(api_t) trial = on_trial ? open_trial(branch, unstored, error) : NULL;
    call.api = on_trial ? trial : store_branch_api(branch, error);
    json_t *result = call.api ? api_stream(operation, call, error) : NULL;
    if (call.api && !result && !mirror_tip(branch->mirror))
        g_prefix_error(error, "there is no %s yet: ", mirror_label(branch->mirror));
    return result;
}

/* A pull request's profile goes where its build went. */
static bool adds_to_unstored(const struct store_branch *branch, const struct operation *operation,
                             const json_t *params)
{
    g_autoptr(GPtrArray) unstored =
        g_str_equal(operation->name, "add_profile") ? list_unstored(branch, params, NULL) : NULL;
    return unstored && unstored->len > 0;
}

static void fix_time(json_t *params)
{
    g_autoptr(GDateTime) now = g_date_time_new_from_unix_utc(time_now());
    g_autofree char *text = g_date_time_format_iso8601(now);
    if (!json_object_get(params, "time"))
        json_put_text(params, "time", text);
}

json_t *store_branch_call(struct store_branch *branch, const struct operation *operation,
                          struct api_request call, GError **error)
{
    const json_t *params = call.params;
    if (g_str_has_prefix(operation->path, "/api/v1/tokens"))
        return fail_null(error, ERROR_INVALID,
                         "a store branch has no tokens: whoever may fetch or push it has access");
    if (operation->access == ACCESS_READ || g_str_equal(operation->method, "GET") ||
        json_get_bool(params, "dry_run"))
        return ask(branch, operation, call, error);

    g_autoptr(json_t) recorded = json_deep_copy(params);
    bool is_upload = operation->body == BODY_FACTS;
    if (!is_upload && !adds_to_unstored(branch, operation, params))
        return change(branch, operation, recorded, NULL, error);
    if (api_find_parameter(operation, "time"))
        fix_time(recorded);
    g_autoptr(GBytes) upload =
        journal_entry_encode(&(struct journal_entry){operation, recorded, call.facts}, error);
    if (!upload)
        return NULL;
    if (!is_upload || json_object_get(params, "pull_request"))
        return keep_unstored(branch, params, upload, error);
    json_t *result = change(branch, operation, recorded, upload, error);
    /* The commit is in the branch now, as after a fast-forward merge. */
    g_autoptr(GPtrArray) unstored = result ? list_unstored(branch, params, NULL) : NULL;
    for (guint i = 0; unstored && i < unstored->len; i++)
        remove_file(branch, unstored->pdata[i]);
    return result;
}
