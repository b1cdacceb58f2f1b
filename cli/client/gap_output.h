/* Tells the user of an upload's gaps. */
#pragma once
#include "lib/kernel/facts.h"

/* The first few of each kind, as messages. */
void gap_output(const struct facts *facts);
