/* Numbers as a profiler prints them in any locale: "61,002.5", "61.002,5", "61 002,5". */
#pragma once
#include "lib/base/span.h"

enum number_kind {
    NUMBER_WHOLE,  /* a count: "1.024" can only be 1024 */
    NUMBER_SCALED, /* "1.024" is read by the file's decimal mark */
};

/* `decimal_mark` is the file's, '.' or ',', and is updated by a number that shows it. False for
 * anything but a number without a sign. */
bool local_number_read(struct span text, enum number_kind kind, char *decimal_mark, double *number);
