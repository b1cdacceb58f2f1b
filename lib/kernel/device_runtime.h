/* Dynamic parallelism links in NVIDIA's device runtime, which no project can change. What its
 * functions need counts in their callers. */
#pragma once
#include "lib/kernel/record.h"

/* Whether the record is one of its kernels or functions. */
bool record_is_of_device_runtime(const struct record *record);
