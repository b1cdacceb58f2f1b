#include "lib/report/sarif.h"

#include "lib/base/hash.h"
#include "lib/policy/policy.h"
#include "lib/report/change_parts.h"
#include "lib/report/line_hash.h"

#define FINDINGS_PER_ALERT 20

struct run {
    json_t *results;
    checkout_reader *read_file;
    GHashTable *identity_counts;
    GHashTable *alerts;      /* struct alert, by rule, file and fingerprint */
    GHashTable *line_hashes; /* by file */
};

struct alert {
    json_t *result;
    GString *text;
    int finding_count;
};

static const char *level_of(enum verdict severity)
{
    static const char *const levels[] = {
        [VERDICT_PASS] = "note", [VERDICT_WARN] = "warning", [VERDICT_FAIL] = "error"};
    return levels[severity];
}

static json_t *rules_json(void)
{
    json_t *rules = json_array();
    for (int rule = 0; rule < rule_count(); rule++) {
        const struct rule_info *info = rule_info(rule);
        g_autofree char *help = g_strdup_printf(
            "%s. The report of `ptxtrack check` says what would undo it; the policy file "
            "(" POLICY_FILE_NAME ") holds severities and waivers.",
            info->description);
        json_array_append_new(
            rules,
            json_pack("{ss s{ss} s{ss} s{ss} s{ss} s{s[s]}}", "id", info->name, "shortDescription",
                      "text", info->description, "fullDescription", "text", info->description,
                      "help", "text", help, "defaultConfiguration", "level",
                      level_of(info->severity), "properties", "tags", "performance"));
    }
    return rules;
}

static bool is_in_checkout(const char *file)
{
    return *file && !strchr("/<", *file) && !g_str_has_prefix(file, "../");
}

struct place {
    const char *file;
    int line;
};

/* A pull request shows an alert only on a line that it changes, and new spills are likelier to lie
 * there than the kernel's name is. GitHub refuses a result without a file and a line, so where
 * none is known the policy file stands in, in which the finding can be accepted. */
static struct place choose_place(const struct change_view *subject, const char *rule)
{
    if (!subject)
        return (struct place){POLICY_FILE_NAME, 1};
    const struct lines_view *lines = &subject->lines;
    size_t spill_count = g_str_equal(rule, "spills") ? lines->spill_count : 0;
    for (size_t i = 0; i <= spill_count; i++) {
        const struct place_view *place = i < spill_count ? &lines->spills[i] : &lines->own;
        if (is_in_checkout(place->file))
            return (struct place){place->file, place->line};
    }
    return (struct place){*subject->source ? subject->source : POLICY_FILE_NAME, 1};
}

static json_t *location_json(const struct change_view *subject, struct place place)
{
    g_autofree char *path = g_strdelimit(g_strdup(place.file), "\\", '/');
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat(path[0] == '/' ? "file://" : "", escaped, NULL);
    json_t *location =
        json_pack("{s{s{ss} s{si si si}}}", "physicalLocation", "artifactLocation", "uri", uri,
                  "region", "startLine", place.line, "startColumn", 1, "endLine", place.line);
    if (subject)
        json_put(location, "logicalLocations",
                 json_pack("[{ss ss}]", "name", subject->name, "kind", "function"));
    return location;
}

/* In a SARIF message, braces mark placeholders and "[...](...)" a link. */
static char *message_text(const struct change_view *subject, const struct finding_view *finding)
{
    g_autofree char *title = subject ? change_title(subject) : NULL;
    GString *text = g_string_new(title);
    g_string_append_printf(text, "%s%s", title ? ": " : "", finding->message);
    g_string_replace(text, "{", "{{", 0);
    g_string_replace(text, "}", "}}", 0);
    g_string_replace(text, "](", "] (", 0);
    return g_string_free(text, false);
}

static char *identity_digest(const struct change_view *subject, const struct finding_view *finding)
{
    g_autofree char *identity =
        subject
            ? g_strjoin("\n", finding->rule, subject->key, subject->arch, subject->source, "", NULL)
            : g_strjoin("\n", finding->rule, "", "", "", finding->message, NULL);
    return g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
}

/* NULL if the checkout has no such line. */
static const char *hash_of_line(struct run *run, struct place place)
{
    GPtrArray *hashes = g_hash_table_lookup(run->line_hashes, place.file);
    if (!hashes) {
        g_autoptr(GBytes) text = run->read_file(place.file);
        hashes = text ? line_hashes(text) : g_ptr_array_new();
        g_hash_table_insert(run->line_hashes, (char *)place.file, hashes);
    }
    return place.line > 0 && (guint)place.line <= hashes->len ? hashes->pdata[place.line - 1]
                                                              : NULL;
}

static void add_to_alert(struct alert *alert, const char *message)
{
    if (++alert->finding_count <= FINDINGS_PER_ALERT)
        g_string_append_printf(alert->text, "%s%s", alert->text->len ? "\n" : "", message);
    g_autofree char *text = alert->finding_count <= FINDINGS_PER_ALERT
                                ? g_strdup(alert->text->str)
                                : g_strdup_printf("%s\nand %d more", alert->text->str,
                                                  alert->finding_count - FINDINGS_PER_ALERT);
    json_put(alert->result, "message", json_pack("{so}", "text", json_text(text)));
}

static void alert_free(void *data)
{
    struct alert *alert = data;
    g_string_free(alert->text, true);
    g_free(alert);
}

/* GitHub takes results with one rule, file and fingerprint for one alert. The fingerprint of a line
 * that it can read is not ours to choose, so the findings there share a result. */
static void add_result(struct run *run, const struct change_view *subject,
                       const struct finding_view *finding, bool is_new)
{
    const char *rule = finding->rule;
    char *digest = identity_digest(subject, finding);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(run->identity_counts, digest)) + 1;
    g_autofree char *own_print = g_strdup_printf("%.16s:%d", digest, count);
    g_hash_table_replace(run->identity_counts, digest, GINT_TO_POINTER(count));
    if (!is_new && count > 1)
        return;
    struct place place = choose_place(subject, rule);
    const char *line_hash = hash_of_line(run, place);
    const char *print = line_hash ? line_hash : own_print;
    g_autofree char *key = g_strjoin("\n", rule, place.file, print, NULL);
    struct alert *alert = g_hash_table_lookup(run->alerts, key);
    if (!alert && json_array_size(run->results) == SARIF_RESULTS_MAX)
        return;
    if (!alert) {
        alert = g_new0(struct alert, 1);
        alert->text = g_string_new(NULL);
        alert->result = json_pack(
            "{ss ss s[o] s{ss}}", "ruleId", rule, "level", level_of(finding->severity), "locations",
            location_json(subject, place), "partialFingerprints", "primaryLocationLineHash", print);
        json_array_append_new(run->results, alert->result);
        g_hash_table_insert(run->alerts, g_steal_pointer(&key), alert);
    }
    g_autofree char *message = message_text(subject, finding);
    add_to_alert(alert, message);
}

static void add_results(struct run *run, const struct change_view *subject, const GArray *findings,
                        enum verdict severity, bool is_new)
{
    for (size_t i = 0; i < findings->len; i++)
        if (finding_view_at(findings, i)->severity == severity)
            add_result(run, subject, finding_view_at(findings, i), is_new);
}

static void add_changes(struct run *run, const GPtrArray *changes, enum verdict severity,
                        bool is_new)
{
    for (size_t i = 0; i < changes->len; i++) {
        const struct change_view *change = changes->pdata[i];
        add_results(run, change, change->findings, severity, is_new);
    }
}

json_t *sarif_of_comparison(const struct verdict_view *view, const GPtrArray *changes,
                            const GPtrArray *open_regressions, checkout_reader *read_file)
{
    g_autoptr(GHashTable) identity_counts = hash_table_of_text(g_free, NULL);
    g_autoptr(GHashTable) alerts = hash_table_of_text(g_free, alert_free);
    g_autoptr(GHashTable) hashes = hash_table_of_text(NULL, (GDestroyNotify)g_ptr_array_unref);
    struct run run = {json_array(), read_file, identity_counts, alerts, hashes};
    for (enum verdict severity = VERDICT_FAIL; severity > VERDICT_PASS; severity--) {
        add_results(&run, NULL, view->findings, severity, true);
        add_changes(&run, changes, severity, true);
        add_changes(&run, open_regressions, severity, false);
    }
    return json_pack("{ss ss s[{s{s{ss ss so}} so}]}", "$schema",
                     "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs",
                     "tool", "driver", "name", "ptxtrack", "version", PACKAGE_VERSION, "rules",
                     rules_json(), "results", run.results);
}
