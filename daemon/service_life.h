/* Starts and stops the parts of the service. */
#pragma once
#include "daemon/service.h"

/* `base_url` is where users find the dashboard. The caller holds the database's lock. */
struct service *service_open(const struct settings *settings, const char *base_url, GError **error);
void service_close(struct service *service);
typedef struct service service_t;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(service_t, service_close)
