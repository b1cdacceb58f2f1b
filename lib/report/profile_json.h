/* Which profile an answer rests on, and how well it fits. */
#pragma once
#include "lib/base/json.h"
#include "lib/profile/profile.h"

/* The schema ProfileUse, for a matched profile; JSON null for NULL. */
json_t *profile_use_json(const struct profile *profile);
