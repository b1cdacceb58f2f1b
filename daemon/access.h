/* Who sent a request, and whether they may. */
#pragma once
#include "daemon/request.h"

/* Refuses a request that another site's page made a browser send. */
bool access_check_origin(const struct request *request, GError **error);
/* Whether the user that the daemon runs as is an administrator there without a token. */
bool access_trusts_own_user(const struct settings *settings, const struct listener *listener);
/* Sets the request's caller. Fails for a token that is not known. */
bool access_identify(struct request *request, GError **error);
/* Holds the caller to the route and the parameters so far: call it again when a body adds some. */
bool access_check(const struct request *request, GError **error);
