/* Which kernel a line's numbers belong to.
 *
 * A "Used" line has no name: it closes an open entry of its stream. Where more than one could be
 * meant, or lines are torn, the likeliest is chosen and all concerned are flagged ambiguous. */
#pragma once
#include "lib/input/log/message.h"
#include "lib/input/log/sources.h"

/* Borrows both. */
struct pairing *pairing_new(struct facts *facts, struct sources *sources);
void pairing_free(struct pairing *pairing);

/* Takes any message but a diagnostic. A damaged one is a tear. */
void pairing_add(struct pairing *pairing, const struct message *message);
/* The same for the last line of an input, if no line break ends it. */
void pairing_add_unterminated(struct pairing *pairing, const struct message *message);

/* Reports the remains of a message. From then on, whatever is unusual counts as damage. */
void pairing_tear(struct pairing *pairing);
bool pairing_is_torn(const struct pairing *pairing);
bool pairing_has_open_entry(const struct pairing *pairing);

/* Reports that the stream's compilers have ended, so its open entries will get no numbers. */
void pairing_end_stream(struct pairing *pairing, uint64_t tag);

/* Moves kernels that got no numbers to facts->incomplete, and adds notes. */
void pairing_finish(struct pairing *pairing);
