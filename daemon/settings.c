#include "daemon/settings.h"

#include "lib/api/lock.h"
#include "lib/base/error.h"
#include "lib/base/system.h"
#include "lib/base/url.h"

/* Files that the command line names. */
struct secret_files {
    char *certificate;
    char *key;
    char *webhook_secret;
};

static bool parse_arguments(struct settings *settings, struct secret_files *files, char **arguments,
                            GError **error)
{
    const GOptionEntry entries[] = {
        {"db", 0, 0, G_OPTION_ARG_FILENAME, &settings->database,
         "The database; created if missing (PTXTRACK_DB, else the user's default)", "FILE"},
        {"listen", 0, 0, G_OPTION_ARG_STRING, &settings->listen,
         "Where to listen; port 0 takes any free one (" DEFAULT_LISTEN ")", "HOST:PORT"},
        {"public-url", 0, 0, G_OPTION_ARG_STRING, &settings->public_url,
         "The address users see, as behind a proxy; your own user then needs a token too", "URL"},
        {"public-read", 0, 0, G_OPTION_ARG_NONE, &settings->public_read,
         "Let anyone who can reach it read without a token", NULL},
        {"private", 0, 0, G_OPTION_ARG_NONE, &settings->always_needs_token,
         "Your own user needs a token too, even on loopback", NULL},
        {"tls-cert", 0, 0, G_OPTION_ARG_FILENAME, &files->certificate,
         "Serve HTTPS with this PEM certificate chain", "FILE"},
        {"tls-key", 0, 0, G_OPTION_ARG_FILENAME, &files->key, "The certificate's PEM key", "FILE"},
        {"webhook-url", 0, 0, G_OPTION_ARG_STRING, &settings->webhook_url,
         "Post new regressions here (PTXTRACK_WEBHOOK_URL)", "URL"},
        {"webhook-secret-file", 0, 0, G_OPTION_ARG_FILENAME, &files->webhook_secret,
         "The key that signs them (or set PTXTRACK_WEBHOOK_SECRET)", "FILE"},
        {"max-connections", 0, 0, G_OPTION_ARG_INT, &settings->max_connections,
         "Open connections (512)", "N"},
        {"max-uploads", 0, 0, G_OPTION_ARG_INT, &settings->max_uploads,
         "Uploads arriving or waiting; more are told to retry (64)", "N"},
        {"upload-workers", 0, 0, G_OPTION_ARG_INT, &settings->upload_workers,
         "Uploads held in memory at once (2)", "N"},
        {"upload-timeout", 0, 0, G_OPTION_ARG_INT, &settings->upload_timeout_seconds,
         "Time for an upload to arrive (900)", "SECONDS"},
        {"quiet", 0, 0, G_OPTION_ARG_NONE, &settings->quiet,
         "Log only the requests that fail on the server's side", NULL},
        {"version", 0, 0, G_OPTION_ARG_NONE, &settings->show_version, "Print the version", NULL},
        {0},
    };
    g_autoptr(GOptionContext) context = g_option_context_new(NULL);
    g_option_context_set_summary(context, "Serves ptxtrack's dashboard and HTTP API.");
    g_option_context_set_description(
        context, "On loopback, the user that it runs as needs no token. Everyone else\n"
                 "does: see 'ptxtrack token --help'.\n");
    g_option_context_add_main_entries(context, entries, NULL);
    g_auto(GStrv) rest = g_strdupv(arguments);
    if (!g_option_context_parse_strv(context, &rest, error))
        return false;
    if (settings->public_read && settings->always_needs_token)
        return fail(error, ERROR_INVALID, "give --public-read or --private, not both");
    g_autofree char *extra = url_without_secrets(rest[1]);
    return !extra || fail(error, ERROR_INVALID, "unexpected argument '%s'", extra);
}

static bool is_web_url(const char *url, bool may_have_query)
{
    g_autoptr(GUri) uri = g_uri_parse(url, G_URI_FLAGS_ENCODED, NULL);
    if (!uri || !g_uri_get_host(uri) || !*g_uri_get_host(uri) || g_uri_get_fragment(uri))
        return false;
    const char *scheme = g_uri_get_scheme(uri);
    return (g_str_equal(scheme, "http") || g_str_equal(scheme, "https")) &&
           (may_have_query || (!g_uri_get_query(uri) && !g_uri_get_userinfo(uri)));
}

static bool read_public_url(struct settings *settings, GError **error)
{
    char *url = settings->public_url;
    if (!url)
        return true;
    while (g_str_has_suffix(url, "/"))
        url[strlen(url) - 1] = '\0';
    return is_web_url(url, false) ||
           fail(error, ERROR_INVALID, "--public-url must look like https://HOST[:PORT][/PREFIX]");
}

static bool read_tls(struct settings *settings, const struct secret_files *files, GError **error)
{
    if (!files->certificate != !files->key)
        return fail(error, ERROR_INVALID, "--tls-cert and --tls-key go together");
    return !files->key ||
           (g_file_get_contents(files->certificate, &settings->tls_certificate, NULL, error) &&
            g_file_get_contents(files->key, &settings->tls_key, NULL, error));
}

static bool read_webhook(struct settings *settings, const char *secret_file, GError **error)
{
    if (!settings->webhook_url)
        settings->webhook_url = g_strdup(environment_get("PTXTRACK_WEBHOOK_URL"));
    if (!settings->webhook_url)
        return !secret_file || fail(error, ERROR_INVALID, "--webhook-secret-file needs a URL too");
    if (!is_web_url(settings->webhook_url, true))
        return fail(error, ERROR_INVALID, "the webhook's URL must start with http:// or https://");
    if (!secret_file)
        settings->webhook_secret = g_strdup(environment_get("PTXTRACK_WEBHOOK_SECRET"));
    else if (!g_file_get_contents(secret_file, &settings->webhook_secret, NULL, error))
        return false;
    return (settings->webhook_secret && *g_strstrip(settings->webhook_secret)) ||
           fail(error, ERROR_INVALID,
                "a webhook needs a secret: give --webhook-secret-file or PTXTRACK_WEBHOOK_SECRET");
}

static bool require_positive(const char *flag, int value, GError **error)
{
    return value > 0 || fail(error, ERROR_INVALID, "%s must be at least 1", flag);
}

bool settings_read(struct settings *settings, char **arguments, GError **error)
{
    *settings = (struct settings){
        .max_connections = 512,
        .max_uploads = 64,
        .upload_workers = 2,
        .upload_timeout_seconds = 900,
    };
    struct secret_files files = {0};
    bool valid = parse_arguments(settings, &files, arguments, error) &&
                 require_positive("--max-connections", settings->max_connections, error) &&
                 require_positive("--max-uploads", settings->max_uploads, error) &&
                 require_positive("--upload-workers", settings->upload_workers, error) &&
                 require_positive("--upload-timeout", settings->upload_timeout_seconds, error) &&
                 read_public_url(settings, error) && read_tls(settings, &files, error) &&
                 read_webhook(settings, files.webhook_secret, error);
    g_free(files.certificate);
    g_free(files.key);
    g_free(files.webhook_secret);

    if (!settings->database)
        settings->database = g_strdup(environment_get("PTXTRACK_DB"));
    if (!settings->database)
        settings->database = database_default_path();
    if (!settings->listen)
        settings->listen = g_strdup(DEFAULT_LISTEN);
    return valid;
}

void settings_clear(struct settings *settings)
{
    g_free(settings->database);
    g_free(settings->listen);
    g_free(settings->public_url);
    g_free(settings->tls_certificate);
    g_free(settings->tls_key);
    g_free(settings->webhook_url);
    g_free(settings->webhook_secret);
}
