/* Mends messages whose line breaks were moved by a console or an editor. */
#pragma once
#include "lib/input/log/message.h"

/* `unterminated`: the input ended within the message's last line. */
typedef void message_sink(void *context, const struct message *message, bool unterminated);

struct rejoiner {
    message_sink *sink;
    void *context;

    GString *held;   /* a message, from its head, that the next line may continue */
    GString *prefix; /* what stood before it */
    size_t margin;   /* how much of that every line has */
    bool held_unterminated;
    int joined_lines;
    uint64_t reread_bytes;
    bool wraps; /* a wrapped line was found, so even a message that looks whole may continue */
};

/* Holds `text`, which starts with a message, and passes on any that end within it. */
void rejoiner_hold(struct rejoiner *rejoiner, struct span prefix, struct span text,
                   bool unterminated);
/* Whether `line` continues what is held. If not, that is passed on as it is. */
bool rejoiner_continue(struct rejoiner *rejoiner, struct span line, bool unterminated);
void rejoiner_flush(struct rejoiner *rejoiner);
