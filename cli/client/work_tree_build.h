/* A build of uncommitted changes to device code. It is stored under a label of its own, as a child
 * of HEAD that no commit descends from, so it is judged and is never a baseline. */
#pragma once
#include "cli/command.h"
#include "cli/vcs/uncommitted.h"
#include "lib/kernel/facts.h"

/* A file that makes the build of `facts` something other than HEAD's, or NULL. */
const char *work_tree_changed_file(const struct uncommitted *work, const struct facts *facts);

/* Takes the described `params` of an upload. If `options` name no commit and the build is not
 * HEAD's, it says so and describes that build in their place. */
void work_tree_describe(json_t *params, const json_t *options, const struct facts *facts);

/* Takes the parameters that ask for HEAD's build. If the work tree's own build is stored, they ask
 * for that instead. */
void work_tree_prefer_stored(const struct invocation *invocation, json_t *params);
