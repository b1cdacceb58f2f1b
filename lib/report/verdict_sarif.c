/* A comparison as SARIF 2.1.0, in the form that GitHub code scanning takes. */
#include "lib/base/hash.h"
#include "lib/policy/policy.h"
#include "lib/report/verdict.h"
#include "lib/report/verdict_parts.h"

/* GitHub shows no more than this, and refuses a file with far more. */
#define RESULTS_MAX 5000

struct run {
    json_t *results;
    GHashTable *identity_counts;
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
    for (int rule = 0; rule < RULE_COUNT; rule++) {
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

/* GitHub refuses a result without a file and a line. The compiler gives no line, and a log often no
 * file: the policy file, where the finding can be accepted, stands in. */
static json_t *location_json(const json_t *change)
{
    const char *source = *text_of(change, "source") ? text_of(change, "source") : POLICY_FILE_NAME;
    g_autofree char *path = g_strdelimit(g_strdup(source), "\\", '/');
    g_autofree char *escaped = g_uri_escape_string(path, "/", false);
    g_autofree char *uri = g_strconcat(path[0] == '/' ? "file://" : "", escaped, NULL);
    json_t *location =
        json_pack("{s{s{ss} s{si si si si}}}", "physicalLocation", "artifactLocation", "uri", uri,
                  "region", "startLine", 1, "startColumn", 1, "endLine", 1, "endColumn", 1);
    if (change)
        json_put(location, "logicalLocations",
                 json_pack("[{ss ss}]", "name", text_of(change, "name"), "kind", "function"));
    return location;
}

/* In a SARIF message, braces mark placeholders and "[...](...)" a link. */
static json_t *message_json(const json_t *change, const json_t *finding)
{
    g_autofree char *title = change ? change_title(change) : NULL;
    g_autoptr(GString) text = g_string_new(title);
    g_string_append_printf(text, "%s%s", title ? ": " : "", text_of(finding, "message"));
    g_string_replace(text, "{", "{{", 0);
    g_string_replace(text, "}", "}}", 0);
    g_string_replace(text, "](", "] (", 0);
    return json_pack("{so}", "text", json_text(text->str));
}

/* Without its own fingerprint, every result in a file would be taken for one alert on line 1. */
static char *fingerprint(struct run *run, const json_t *change, const json_t *finding)
{
    g_autofree char *identity =
        g_strjoin("\n", text_of(finding, "rule"), text_of(change, "key"), text_of(change, "arch"),
                  text_of(change, "source"), change ? "" : text_of(finding, "message"), NULL);
    g_autofree char *digest = g_compute_checksum_for_string(G_CHECKSUM_SHA256, identity, -1);
    int count = GPOINTER_TO_INT(g_hash_table_lookup(run->identity_counts, digest)) + 1;
    g_hash_table_insert(run->identity_counts, g_strdup(digest), GINT_TO_POINTER(count));
    return g_strdup_printf("%.16s:%d", digest, count);
}

static void add_results(struct run *run, const json_t *change, const json_t *findings,
                        const char *severity)
{
    for (size_t i = 0; i < json_array_size(findings); i++) {
        const json_t *finding = json_array_get(findings, i);
        if (!has_severity(finding, severity) || json_array_size(run->results) == RESULTS_MAX)
            continue;
        g_autofree char *print = fingerprint(run, change, finding);
        json_array_append_new(run->results,
                              json_pack("{ss ss so s[o] s{ss}}", "ruleId", text_of(finding, "rule"),
                                        "level", level_of(severity), "message",
                                        message_json(change, finding), "locations",
                                        location_json(change), "partialFingerprints",
                                        "primaryLocationLineHash", print));
    }
}

json_t *verdict_sarif(const json_t *comparison)
{
    static const char *const severities[] = {"fail", "warn"};
    g_autoptr(GHashTable) identity_counts = hash_table_of_text(g_free, NULL);
    struct run run = {json_array(), identity_counts};
    const json_t *changes = json_object_get(comparison, "changes");
    for (size_t s = 0; s < G_N_ELEMENTS(severities); s++) {
        add_results(&run, NULL, json_object_get(comparison, "findings"), severities[s]);
        for (size_t i = 0; i < json_array_size(changes); i++) {
            const json_t *change = json_array_get(changes, i);
            add_results(&run, change, json_object_get(change, "findings"), severities[s]);
        }
    }
    return json_pack("{ss ss s[{s{s{ss ss so}} so}]}", "$schema",
                     "https://json.schemastore.org/sarif-2.1.0.json", "version", "2.1.0", "runs",
                     "tool", "driver", "name", "ptxtrack", "version", PACKAGE_VERSION, "rules",
                     rules_json(), "results", run.results);
}
