#include "cli/client/remote.h"

#include "cli/client/http.h"
#include "cli/client/reply_reader.h"
#include "lib/base/temporary.h"
#include "lib/input/facts/facts_file.h"

/* Proxies commonly refuse a request line of 8 KB. */
#define LONGEST_TARGET_BYTES 4000

static void append_value(GString *target, const json_t *value)
{
    g_autofree char *literal = json_is_string(value) ? NULL : json_dumps(value, JSON_ENCODE_ANY);
    g_string_append_uri_escaped(target, literal ? literal : json_string_value(value), NULL, false);
}

/* Moves the parameters that the path names out of `params`. */
static bool append_path(GString *target, const char *pattern, json_t *params, GError **error)
{
    g_auto(GStrv) segments = g_strsplit(pattern + 1, "/", -1);
    for (char **segment = segments; *segment; segment++) {
        g_string_append_c(target, '/');
        if (**segment != '{') {
            g_string_append(target, *segment);
            continue;
        }
        g_autofree char *name = g_strndup(*segment + 1, strlen(*segment) - 2);
        const json_t *value = json_object_get(params, name);
        if (!value)
            return fail(error, ERROR_INVALID, "%s is required", name);
        append_value(target, value);
        json_object_del(params, name);
    }
    return true;
}

static void append_pair(GString *query, const char *name, const json_t *value)
{
    g_string_append_printf(query, "%c%s=", query->len ? '&' : '?', name);
    append_value(query, value);
}

/* False, leaving `target` alone, if a query cannot carry these parameters. */
static bool append_query(GString *target, json_t *params)
{
    g_autoptr(GString) query = g_string_new(NULL);
    const char *name;
    json_t *value;
    json_object_foreach(params, name, value)
    {
        if (json_is_array(value) && json_array_size(value) == 0)
            return false;
        for (size_t i = 0; i < json_array_size(value); i++)
            append_pair(query, name, json_array_get(value, i));
        if (!json_is_array(value) && !json_is_null(value))
            append_pair(query, name, value);
    }
    if (target->len + query->len > LONGEST_TARGET_BYTES)
        return false;
    g_string_append(target, query->str);
    return true;
}

static bool write_facts(FILE *body, const struct facts *facts, json_t *params, GError **error)
{
    g_autoptr(json_t) header = json_copy(facts->header);
    json_object_set(header, "params", params);
    struct facts sent = *facts;
    sent.header = header;
    return facts_file_write(fileno(body), &sent, FACTS_FILE_ZSTD, error);
}

json_t *remote_call(const char *server, const char *token, const struct operation *operation,
                    struct api_request call, GError **error)
{
    g_autoptr(json_t) rest = call.params ? json_deep_copy(call.params) : json_object();
    g_autoptr(GString) target = g_string_new(NULL);
    if (!append_path(target, operation->path, rest, error))
        return NULL;
    bool in_query = operation->body == BODY_NONE && append_query(target, rest);
    g_autoptr(FILE) reply = temporary_stream_open(error);
    g_autoptr(FILE) body = reply && !in_query ? temporary_stream_open(error) : NULL;
    if (!reply || (!in_query && !body))
        return NULL;
    bool sends_facts = operation->body == BODY_FACTS;
    if (sends_facts && !write_facts(body, call.facts, rest, error))
        return NULL;
    if (body && !sends_facts && (json_dumpf(rest, body, JSON_COMPACT) != 0 || fflush(body) != 0)) {
        fail_writing(error, "a temporary file");
        return NULL;
    }
    struct http_request request = {
        .server = server,
        .token = token,
        .method = operation->method,
        .target = target->str,
        .content_type = sends_facts ? "application/octet-stream" : "application/json",
        .body = body,
        .reply = reply,
        .as_post = operation->body == BODY_NONE && !in_query,
        /* The same upload twice is one build. */
        .repeatable = sends_facts || g_str_equal(operation->method, "GET"),
    };
    if (!http_send(&request, error))
        return NULL;
    return reply_read(reply, operation, call.sink, error);
}
