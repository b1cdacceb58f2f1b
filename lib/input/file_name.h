/* What a name says of a file whose content says nothing, because it is empty or damaged. */
#pragma once
#include <stdbool.h>

/* "k.cu.o" or "k.cubin". */
bool file_name_is_of_device_code(const char *path);
/* Also any object, library or Python package, unless it is named after a host source. */
bool file_name_allows_device_code(const char *path);
/* "data.zip" or "data.tar.zst". */
bool file_name_is_of_archive(const char *path);
