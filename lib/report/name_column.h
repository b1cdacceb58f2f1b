/* Shortens the names of one column together, so that each keeps what tells it from its siblings. */
#pragma once
#include <glib.h>

/* Replaces template arguments by an ellipsis in each name that has more than `width` characters,
 * first those that all instantiations of its template share. A name may stay too long. `names`
 * frees its texts with g_free. */
void name_column_shorten(GPtrArray *names, int width);
