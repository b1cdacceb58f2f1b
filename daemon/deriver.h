/* A thread that finishes the regression indexes which requests left half derived. */
#pragma once
#include "lib/store/store.h"

struct deriver *deriver_start(struct store *store);
/* Waits for the transaction in hand. The rest is taken up after the next start. */
void deriver_stop(struct deriver *deriver);
