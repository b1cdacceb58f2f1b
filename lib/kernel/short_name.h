/* The forms of a signature that people read. */
#pragma once
#include "lib/kernel/signature.h"

#define SHORT_NAME_BYTES_MAX 100
#define SHORT_NAME_DIGEST_BYTES 7

/* The name alone: no template arguments, anonymous namespaces or line number. */
void short_name_append_family(GString *out, const struct signature_parts *parts);

/* The name and template arguments. Where only their highlights fit, a digest of the whole follows
 * ("~3fa2c1"), so that siblings still differ. */
void short_name_append(GString *out, const struct signature_parts *parts);
