/* What a message offers in place of a name that was not found. */
#pragma once
#include <glib.h>

/* The first few of `texts` with commas between them, or "none". Takes over `texts`. */
char *list_choices(GPtrArray *texts);
