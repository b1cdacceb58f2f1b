#include "lib/base/url.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define HIDDEN "***"
#define HOST "(?>\\[[^]]*\\]|[^@:/?#]+)"
/* A shorter piece of a password tells nothing, and hiding it would garble ordinary words. */
#define SHORTEST_SECRET_BYTES 4

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_RAW | G_REGEX_DOTALL, 0);
}

static size_t scheme_length(const char *url)
{
    size_t length = strspn(url, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "+.-");
    return g_str_has_prefix(url + length, "://") ? length + strlen("://") : 0;
}

/* An unescaped password may hold any of @ / ? #, and so may a query. NULL if either reading could
 * give a secret away. */
static const char *skip_credentials(const char *address)
{
    size_t before_query = strcspn(address, "?#");
    const char *at = strrchr(address, '@');
    if (at && at >= address + before_query) {
        if (matches("^[^/?#@]*:[^/?#@]*[^/?#@0-9]", address) && !matches("=.*@", address) &&
            !matches("@.*@", address))
            return at + 1;
        if (!matches("^([^/?#]*@)?" HOST "(:\\d+)?/[^?#]*[?#][^@=]*=", address) ||
            matches("[?#].*@.*\\?", address))
            return NULL;
        at = memrchr(address, '@', before_query);
    }
    bool at_is_in_path = matches("^[\\w-]+(\\.[\\w-]+)+/", address);
    return at && !at_is_in_path ? at + 1 : address;
}

char *url_without_secrets(const char *url)
{
    if (!url || matches("^(file:///|/(?!/)|\\.\\.?/)", url))
        return g_strdup(url);
    size_t scheme = scheme_length(url);
    const char *address = skip_credentials(url + scheme);
    /* What follows the colon is no port, so it is a password whose host was left out. */
    if (!address || (scheme && matches("^" HOST ":(?!\\d*([/?#]|$))", address)))
        address = HIDDEN;
    size_t length = strcspn(address, "?#;&");
    /* A tool that escapes the whole URL leaves its query in the path. */
    const char *escaped_query = strcasestr(address, "%3F");
    if (escaped_query)
        length = MIN(length, (size_t)(escaped_query - address));
    return g_strdup_printf("%.*s%.*s", (int)scheme, url, (int)length, address);
}

char *url_link_without_secrets(const char *url)
{
    g_autofree char *place = url_without_secrets(url);
    const char *rest = place ? g_strrstr(url, place + scheme_length(place)) : NULL;
    if (!rest)
        return g_steal_pointer(&place);
    rest += strlen(place + scheme_length(place));
    GString *link = g_string_new(place);
    for (size_t length; *rest; rest += length) {
        length = 1 + strcspn(rest + 1, "#;&");
        g_autofree char *part = g_strndup(rest, length);
        if (matches("^[?;&](?i:id|buildId|buildTypeId|jobId|view|tab|[ahjp])=[\\w./%-]*$", part))
            g_string_append_printf(link, "%c%s", strchr(link->str, '?') ? *part : '?', part + 1);
        else if (matches("^#[\\w/-]*$", part))
            g_string_append(link, part);
    }
    return g_string_free(link, false);
}

static gboolean append_without_secrets(const GMatchInfo *match, GString *result,
                                       G_GNUC_UNUSED void *data)
{
    g_autofree char *url = g_match_info_fetch(match, 0);
    g_autofree char *shown = url_without_secrets(url);
    g_string_append(result, shown);
    return false;
}

char *url_remove_secrets_from_text(const char *text, const char *url)
{
    g_autoptr(GRegex) urls =
        g_regex_new("\\b[a-z]++://\\S*[^\\s'\":.,)]", G_REGEX_RAW | G_REGEX_CASELESS, 0, NULL);
    g_autofree char *cleaned =
        g_regex_replace_eval(urls, text, -1, 0, 0, append_without_secrets, NULL, NULL);
    GString *result = g_string_new(cleaned);
    g_autofree char *shown = url_without_secrets(url);
    /* The names of a query's parameters are no secret. */
    g_auto(GStrv) pieces =
        g_regex_split_simple("[?&;]\\w+=|[^\\w-]", url ? url : "", G_REGEX_RAW, 0);
    for (char **piece = pieces; *piece; piece++)
        if (strlen(*piece) >= SHORTEST_SECRET_BYTES && !strstr(shown, *piece))
            g_string_replace(result, *piece, HIDDEN, 0);
    return g_string_free(result, false);
}
