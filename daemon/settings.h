/* What the command line and the environment ask of the daemon. */
#pragma once
#include <glib.h>
#include <stdbool.h>

#define DEFAULT_LISTEN "127.0.0.1:7432"

struct settings {
    char *database;
    char *listen;
    char *public_url;      /* without a trailing slash; NULL if not set */
    char *tls_certificate; /* PEM text; NULL for plain HTTP */
    char *tls_key;
    char *webhook_url; /* NULL for no webhook */
    char *webhook_secret;
    int max_connections;
    int max_uploads;
    int upload_workers;
    int upload_timeout_seconds;
    gboolean public_read;
    gboolean always_needs_token;
    gboolean quiet;
    gboolean show_version;
};

/* Prints the help and exits on --help. Clear `settings` whatever the outcome. */
bool settings_read(struct settings *settings, char **arguments, GError **error);
void settings_clear(struct settings *settings);
typedef struct settings settings_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(settings_t, settings_clear)
