#include "lib/report/sarif.h"

#include "lib/base/hash.h"
#include "lib/policy/policy.h"
#include "lib/report/line_hash.h"
#include "lib/report/verdict.h"
#include "lib/report/verdict_parts.h"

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

static const char *level_of(const char *severity)
{
    return g_str_equal(severity, "fail")   ? "error"
           : g_str_equal(severity, "warn") ? "warning"
                                           : "note";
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
                      level_of(verdict_name(info->severity)), "properties", "tags", "performance"));
    }
    return rules;
}

json_t *sarif_subject_lines(const json_t *subject)
{
    json_t *lines = json_object_get(subject, "lines");
    if (!json_is_object(lines))
        lines = json_object_get(json_object_get(subject, "after"), "lines");
    return json_is_object(lines) ? lines : NULL;
}

static bool is_in_checkout(const json_t *place)
{
    const char *file = text_of(place, "file");
    return *file && !strchr("/<", *file) && !g_str_has_prefix(file, "../");
}

struct place {
    const char *file;
    int line;
};

/* A pull request shows an alert only on a line that it changes, and new spills are likelier to lie
 * there than the kernel's name is. GitHub refuses a result without a file and a line, so where
 * none is known the policy file stands in, in which the finding can be accepted. */
static struct place choose_place(const json_t *subject, const char *rule)
{
    const json_t *lines = sarif_subject_lines(subject);
    const json_t *spills = g_str_equal(rule, "spills") ? json_object_get(lines, "spills") : NULL;
    for (size_t i = 0; i <= json_array_size(spills); i++) {
        const json_t *place = i < json_array_size(spills) ? json_array_get(spills, i) : lines;
        if (is_in_checkout(place))
            return (struct place){text_of(place, "file"), (int)json_get_int(place, "line", 1)};
    }
    return (struct place){
        *text_of(subject, "source") ? text_of(subject, "source") : POLICY_FILE_NAME, 1};
}

static json_t *location_json(const json_t *subject, struct place place)
{
    g_autofree char *path = g_strdelimit(g_strdup(place.file), "\\", '/');
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat(path[0] == '/' ? "file://" : "", escaped, NULL);
    json_t *location =
        json_pack("{s{s{ss} s{si si si}}}", "physicalLocation", "artifactLocation", "uri", uri,
                  "region", "startLine", place.line, "startColumn", 1, "endLine", place.line);
    if (subject)
        json_put(location, "logicalLocations",
                 json_pack("[{ss ss}]", "name", text_of(subject, "name"), "kind", "function"));
    return location;
}

/* In a SARIF message, braces mark placeholders and "[...](...)" a link. */
static char *message_text(const json_t *subject, const json_t *finding)
{
    g_autofree char *title = subject ? change_title(subject) : NULL;
    GString *text = g_string_new(title);
    g_string_append_printf(text, "%s%s", title ? ": " : "", text_of(finding, "message"));
    g_string_replace(text, "{", "{{", 0);
    g_string_replace(text, "}", "}}", 0);
    g_string_replace(text, "](", "] (", 0);
    return g_string_free(text, false);
}

static char *identity_digest(const json_t *subject, const json_t *finding)
{
    g_autofree char *identity =
        g_strjoin("\n", text_of(finding, "rule"), text_of(subject, "key"), text_of(subject, "arch"),
                  text_of(subject, "source"), subject ? "" : text_of(finding, "message"), NULL);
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
static void add_result(struct run *run, const json_t *subject, const json_t *finding, bool is_new)
{
    const char *rule = text_of(finding, "rule");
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
        alert->result = json_pack("{ss ss s[o] s{ss}}", "ruleId", rule, "level",
                                  level_of(text_of(finding, "severity")), "locations",
                                  location_json(subject, place), "partialFingerprints",
                                  "primaryLocationLineHash", print);
        json_array_append_new(run->results, alert->result);
        g_hash_table_insert(run->alerts, g_steal_pointer(&key), alert);
    }
    g_autofree char *message = message_text(subject, finding);
    add_to_alert(alert, message);
}

static void add_results(struct run *run, const json_t *subject, const json_t *findings,
                        const char *severity, bool is_new)
{
    for (size_t i = 0; i < json_array_size(findings); i++)
        if (has_severity(json_array_get(findings, i), severity))
            add_result(run, subject, json_array_get(findings, i), is_new);
}

json_t *sarif_of_comparison(const json_t *comparison, const json_t *open_regressions,
                            checkout_reader *read_file)
{
    static const char *const severities[] = {"fail", "warn"};
    g_autoptr(GHashTable) identity_counts = hash_table_of_text(g_free, NULL);
    g_autoptr(GHashTable) alerts = hash_table_of_text(g_free, alert_free);
    g_autoptr(GHashTable) hashes = hash_table_of_text(NULL, (GDestroyNotify)g_ptr_array_unref);
    struct run run = {json_array(), read_file, identity_counts, alerts, hashes};
    const json_t *changes = json_object_get(comparison, "changes");
    for (size_t s = 0; s < G_N_ELEMENTS(severities); s++) {
        add_results(&run, NULL, json_object_get(comparison, "findings"), severities[s], true);
        for (size_t i = 0; i < json_array_size(changes); i++) {
            const json_t *change = json_array_get(changes, i);
            add_results(&run, change, json_object_get(change, "findings"), severities[s], true);
        }
        for (size_t i = 0; i < json_array_size(open_regressions); i++) {
            const json_t *row = json_array_get(open_regressions, i);
            if (json_object_get(row, "findings"))
                add_results(&run, row, json_object_get(row, "findings"), severities[s], false);
            else if (has_severity(row, severities[s]))
                add_result(&run, row, row, false);
        }
    }
    return json_pack("{ss ss s[{s{s{ss ss so}} so}]}", "$schema",
                     "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs",
                     "tool", "driver", "name", "ptxtrack", "version", PACKAGE_VERSION, "rules",
                     rules_json(), "results", run.results);
}
