/* What a request is about: its project, build, branch and policy. */
#pragma once
#include "lib/api/api.h"
#include "lib/api/parameters.h"
#include "lib/history/ancestry.h"
#include "lib/history/branch_history.h"
#include "lib/kernel/source_versions.h"

// clang-format off
#define PROJECT_PARAMETER {"project", PARAMETER_LABEL, "The project's name", true}
#define BUILD_PARAMETERS \
    PROJECT_PARAMETER, \
    {"commit", PARAMETER_LABEL, "A commit, its first digits or a tag (default: the branch's newest)"}, \
    {"branch", PARAMETER_LABEL, "The branch, where no commit is given (default: the project's)"}, \
    {"variant", PARAMETER_LABEL, "The build configuration"}
#define BRANCH_PARAMETERS \
    PROJECT_PARAMETER, \
    {"branch", PARAMETER_LABEL, "The branch (default: the project's)"}, \
    {"variant", PARAMETER_LABEL, "The build configuration"}
#define CHECKED_OUT_PARAMETER \
    {"checked_out", PARAMETER_LABEL, "The branch to take if none is named and this one has builds"}
#define ANCESTRY_PARAMETERS \
    {"parent", PARAMETER_LIST, "The commit's parents, first parent first"}, \
    {"ancestry", PARAMETER_LIST, "Lines as from 'git rev-list --parents'"}, \
    {"known_ancestor", PARAMETER_LABEL, "An ancestor, for where the ancestry runs out"}, \
    TARGET_PARAMETERS
#define TARGET_PARAMETERS \
    {"target_branch", PARAMETER_LABEL, "The branch that this one is merged into"}, \
    {"merge_base", PARAMETER_LIST, "'BRANCH COMMIT': git's merge base with that branch"}
#define SOURCE_VERSIONS_PARAMETER \
    {"source_versions", PARAMETER_LIST, "'HASH PATH' for each .cu file of the commit, which shows a partial build what changed"}
#define ARCH_PARAMETER {"arch", PARAMETER_LABEL, "Only this architecture, such as sm_90"}
#define POLICY_PARAMETER {"policy", PARAMETER_TEXT, "The text of a policy file, in place of the stored one"}
#define PAGE_PARAMETERS \
    {"limit", PARAMETER_NUMBER, "At most this many rows"}, \
    {"offset", PARAMETER_NUMBER, "Rows to skip first"}
// clang-format on

/* 0 if the "project" parameter names none. */
int64_t scope_project(const struct api_request *request, GError **error);

/* The build that BUILD_PARAMETERS name. */
struct build *scope_build(const struct api_request *request, GError **error);

/* The builds, of all variants, of the commit that BUILD_PARAMETERS name. */
GPtrArray *scope_commit_builds(const struct api_request *request, GError **error);

/* The branch that is named, or else by CHECKED_OUT_PARAMETER; NULL for the default one. */
const char *scope_branch(const struct api_request *request, int64_t project_id);
/* The branch and variant that BRANCH_PARAMETERS name. */
struct branch_history *scope_branch_history(const struct api_request *request, GError **error);
/* The stored ancestry with what ANCESTRY_PARAMETERS add to it. "parent" is of the build's commit.
 */
struct ancestry *scope_ancestry(const struct api_request *request, const struct build *build,
                                GError **error);
/* What SOURCE_VERSIONS_PARAMETER gives, which may be nothing. */
struct source_versions *scope_source_versions(const struct api_request *request, GError **error);
/* The "policy" parameter's if there is one, else the stored one. */
struct policy *scope_policy(const struct api_request *request, int64_t policy_id, GError **error);

/* Checks the "arch" parameter against those that the project has. */
bool scope_check_arch(const struct api_request *request, int64_t project_id, GError **error);

/* The texts of a list parameter, ended by NULL. Free the array alone. */
const char **scope_list(const struct api_request *request, const char *name);
/* Splits "NAME COMMIT", an item of the list parameter `name`, into two labels. */
char **scope_split_ref(const char *name, const char *item, GError **error);
