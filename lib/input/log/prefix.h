/* What wrappers put before each line: times, which mean nothing, and tags, which say which of
 * several streams the line is from ("12>", "#14", "web-1 |", "[linux]"), in any order. */
#pragma once
#include "lib/base/span.h"

/* Equal for the prefixes of one stream; 0 for a prefix without tags. */
uint64_t prefix_tag(struct span prefix);

/* The prefix of a line whose own text is a shell command, and so has no known start. */
struct span prefix_of_command(struct span before_program);
