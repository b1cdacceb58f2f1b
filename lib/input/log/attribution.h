/* Which kernel a line's numbers belong to.
 *
 * A "Used" line has no name: it closes an open entry of its stream. Where more than one could be
 * meant, or lines are torn, the likeliest is chosen and all concerned are flagged ambiguous. */
#pragma once
#include "lib/input/log/message.h"
#include "lib/input/log/sources.h"

/* Borrows both. */
struct attribution *attribution_new(struct facts *facts, struct sources *sources);
void attribution_free(struct attribution *attribution);

/* Takes any message but a diagnostic. A damaged one is a tear. */
void attribution_add(struct attribution *attribution, const struct message *message);
/* The same for the last line of an input, if no line break ends it. */
void attribution_add_unterminated(struct attribution *attribution, const struct message *message);

/* Reports the remains of a message. From then on, whatever is unusual counts as damage. */
void attribution_tear(struct attribution *attribution);
bool attribution_is_torn(const struct attribution *attribution);
bool attribution_has_open_entry(const struct attribution *attribution);

/* Reports that the stream's compilers have ended, so its open entries will get no numbers. */
void attribution_end_stream(struct attribution *attribution, uint64_t tag);

/* Moves kernels that got no numbers to facts->incomplete, and adds notes. */
void attribution_finish(struct attribution *attribution);
