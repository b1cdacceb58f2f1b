#include "lib/base/commit.h"

#include <glib.h>
#include <stdbool.h>
#include <string.h>

#define COMMIT_WIDTH 10

int commit_shown_length(const char *commit)
{
    size_t length = strlen(commit);
    bool is_hash = strspn(commit, "0123456789abcdef") == length;
    return (int)(is_hash ? MIN(length, COMMIT_WIDTH) : length);
}
