/* The sentences and groupings that the reports of a comparison share. Free every `char *`. */
#pragma once
#include "lib/base/json.h"

#define COMMANDS_HEADING "To see the lines, and to try launch bounds:"

/* "" for a member that is not text. */
const char *text_of(const json_t *object, const char *key);
/* Of a change or a finding. */
bool has_severity(const json_t *object, const char *severity);

/* A member of the summary, and the number of changes whether or not they are all listed. */
int verdict_count(const json_t *comparison, const char *key);
int verdict_change_count(const json_t *comparison);

/* "2 kernels fail, 1 warning". */
char *verdict_headline(const json_t *comparison);
/* "12 changed, 3 added, 0 removed, 140 unchanged". */
char *verdict_counts(const json_t *comparison);
/* Which builds were compared and why; NULL if they are not stored builds. */
char *verdict_basis(const json_t *comparison);
/* The sentences that a report begins with: architectures that came or went, the basis, the other
 * variants and the profile. The array frees them. */
GPtrArray *verdict_opening(const json_t *comparison);
/* Which profile, how old, and how well it fits; NULL unless `use` is an object. */
char *profile_use_describe(const json_t *use);

/* The dashboard's pages, or NULL. */
char *verdict_link(const json_t *comparison);
char *change_link(const json_t *comparison, const json_t *change);

/* Whether it fails or warns, in the template and architecture of `first`. */
bool change_is_in_group(const json_t *change, const json_t *first);

/* The order in which a report for people lists changes. */
enum interest {
    INTEREST_FAILS,
    INTEREST_WARNS,
    INTEREST_WAIVED,
    INTEREST_TIME_MOVED,
    INTEREST_LAUNCHED,      /* either of the next two, in a kernel that a profile saw */
    INTEREST_FIGURES_MOVED, /* those that can cost speed */
    INTEREST_CAME_OR_WENT,
    INTEREST_LEAST,
    INTEREST_COUNT,
};

enum interest change_interest(const json_t *change);

/* Its file and GPU time, and how it was matched if not by symbol: "norm.cu; was f<1>, matched by
 * template". Empty if there is nothing to say. */
char *change_origin(const json_t *change);
/* Every finding on one line, or what became of a kernel without any. */
char *change_outcome(const json_t *change);
/* "NAME on ARCH". */
char *change_title(const json_t *change);

void waiver_append_printable(GString *out, const char *waiver);
