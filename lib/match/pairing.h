/* What the tiers of matching share: records in waiting, and ways to pair up a group of them. */
#pragma once
#include "lib/kernel/signature.h"
#include "lib/match/pair.h"

/* A record that has no equal in the other build. Identities are hashes. */
struct candidate {
    const struct record *record;
    size_t rank; /* settles ties the same way whatever the order of the input */
    struct signature_parts parts;
    uint64_t file; /* 0 if unknown */
    uint64_t family;
    uint64_t instance;   /* the family and template arguments */
    uint64_t unnumbered; /* the instance without lambda or line numbers; 0 if it has none */
    uint64_t position;   /* grows with those numbers */
    uint64_t weight;     /* see candidate_weight */
    GArray *elements;    /* uint64_t: the template arguments, while they are being aligned */
    bool paired;
    struct match match; /* of a record of the later build */
};

enum side {
    SIDE_BEFORE,
    SIDE_AFTER,
};

struct group {
    struct candidate **members[2]; /* by side */
    size_t count[2];
    enum match_tier tier; /* for pairs whose signatures differ */
    bool unproven;        /* a pair whose numbers differ is doubtful */
};

struct candidate candidate_make(const struct record *record, size_t rank, GString *scratch);

/* A candidate for each record of two arrays, and the group of them all. */
struct candidates {
    struct candidate *all; /* those of the earlier side first */
    struct group group;
};

struct candidates candidates_make(const GPtrArray *before, const GPtrArray *after);
void candidates_clear(struct candidates *candidates);
typedef struct candidates candidates_t;
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(candidates_t, candidates_clear)

/* Whether it is known that no other file can define the same kernel. */
bool candidate_is_file_local(const struct candidate *candidate);
/* A hash for each template argument; if `nested`, for each of the arguments within those. */
GArray *candidate_list_arguments(const struct candidate *candidate, bool nested, GString *scratch);

/* The length of what two texts share at their two ends. */
size_t shared_at_ends(struct span first, struct span second);

/* Orders records by spills, then registers, then local memory. */
uint64_t candidate_weight(const struct record *record);

/* 0 leaves the candidate out. */
typedef uint64_t identity_func(const struct candidate *candidate, enum side side, void *data);
typedef void group_func(struct group group, void *data);

/* Calls `visit` for each set of unpaired members, from both sides, that share an identity. Members
 * keep their order. */
void group_divide(struct group group, identity_func *identify, group_func *visit, void *data);

void group_sort_by_weight(struct group group);

/* How unlike the numbers of two records are. */
uint64_t candidate_distance(const struct candidate *left, const struct candidate *right);

/* Records that their names do not tell apart: static kernels, or a JIT kernel's configurations,
 * which go by their settings. */
group_func pair_namesakes;
/* Records of one name and template arguments, whose parameters may differ. */
group_func pair_overloads;
/* Records whose names differ at most in lambda or line numbers. */
group_func pair_renumbered;
/* Gives every later record the earlier one that is fairest to it; that may serve several. */
group_func pair_successors;
/* Instantiations of one template that gained or lost arguments. */
group_func pair_instantiations;
/* The same where the arguments are those of an argument: Tile<128> becomes Tile<128, true>. */
group_func pair_nested_instantiations;

/* Records that have the same machine code under other names. */
group_func pair_renamed;

/* Whether one side's members all have the same signature. */
bool group_is_uniform(struct group group, enum side side);
