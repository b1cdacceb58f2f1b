/* The values that a policy file can hold. A reader's error says what was expected. */
#pragma once
#include "lib/policy/section.h"

#define BLOCK_SIZE_MAX 1024

typedef bool value_reader(const char *text, int32_t *value, GError **error);

value_reader policy_read_count;
value_reader policy_read_bytes;
/* In parts of OCCUPANCY_FULL. */
value_reader policy_read_percent;
value_reader policy_read_switch;
value_reader policy_read_severity;

/* "256", "argument 2" or "32 * argument 2". */
bool policy_read_block_size(const char *text, struct settings *settings, GError **error);

/* The items between commas; free them with g_strfreev. */
char **policy_read_list(const char *text, GError **error);
bool policy_check_date(const char *text, GError **error);
