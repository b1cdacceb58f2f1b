/* libcurl, loaded when it is first needed. It brings thirty libraries, and loading those would be
 * most of what the launcher adds to a compile. */
#pragma once
#include <curl/curl.h>
#include <glib.h>
#include <stdbool.h>

struct libcurl {
    __typeof__(curl_easy_init) *easy_init;
    __typeof__(curl_easy_setopt) *easy_setopt;
    __typeof__(curl_easy_perform) *easy_perform;
    __typeof__(curl_easy_getinfo) *easy_getinfo;
    __typeof__(curl_easy_strerror) *easy_strerror;
    __typeof__(curl_easy_cleanup) *easy_cleanup;
    __typeof__(curl_slist_append) *slist_append;
    __typeof__(curl_slist_free_all) *slist_free_all;
};

bool libcurl_load(GError **error);
/* Once libcurl_load has succeeded. */
const struct libcurl *libcurl(void);
