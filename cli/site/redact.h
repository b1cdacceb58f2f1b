/* Takes out of an answer what a public site must not hold. */
#pragma once
#include "lib/base/json.h"

/* Keeps figures, and the text of listed members alone. From that it removes the compiler's own
 * words, which may quote source, and the folders of files outside the project. Each such folder
 * becomes a label that is the same in every answer. */
void site_redact(json_t *answer);
