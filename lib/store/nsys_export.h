/* The queries on a database from `nsys export --type sqlite`. */
#pragma once
#include "lib/profile/profile.h"

/* Adds its kernel launches to `profile`. The file is not trusted, and not changed. */
bool nsys_export_read(const char *path, struct profile *profile, GError **error);
