#include "cli/vcs/remote_failure.h"

#define HTTP(statuses) "(error:|HTTP) (" statuses ")\\b"

/* The first that matches counts: a host's own trouble also ends in "remote rejected". */
static const struct cause {
    const char *pattern;
    enum error_code code;
    const char *explanation;
} causes[] = {
    {"\\.lock': File exists", ERROR_UNREACHABLE,
     "the branch is locked on the remote. If that lasts, a git that was killed there left its lock "
     "file, which must be removed"},
    {HTTP("5\\d\\d|408|429") "|internal (server|api)|try again|temporar(il)?y (unav|fail)|"
                             "unavailable|unreachable|rate limit",
     ERROR_UNREACHABLE, "the host is down or failing"},
    {"no space left|quota|size limit|too large|exceeds|" HTTP("413"), ERROR_TOO_LARGE,
     "there is no room for it"},
    {"could not read (Username|Password)|Authentication failed|\\(publickey|" HTTP("401"),
     ERROR_UNAUTHORIZED,
     "git has no credentials that the host takes, as after a checkout with 'persist-credentials: "
     "false'"},
    {"protected branch|rule violation|GH006|GH013", ERROR_FORBIDDEN,
     "a rule protects the branch, so exempt it"},
    {"hook declined", ERROR_FORBIDDEN, "a hook on the host rejected it"},
    {"permission|denied|not allowed to|read.only|" HTTP("403"), ERROR_FORBIDDEN,
     "access was denied. A push needs write access: on GitHub, 'contents: write'"},
    {"not found|not be found|not appear to be a git repo|" HTTP("404"), ERROR_IO,
     "there is no such repository, or the credentials may not see it"},
    {"certificate|Host key verification", ERROR_IO, "git does not trust the host"},
    {"transport '.*' not allowed|remote helper|not a git command|bad/illegal|URL rejected|Port "
     "number",
     ERROR_INVALID, "git cannot use the remote's URL"},
    {"", ERROR_UNREACHABLE, "the connection or the host failed"},
};

bool remote_failure_explain(const char *what, const char *git_message, GError **error)
{
    const struct cause *cause = causes;
    while (!g_regex_match_simple(cause->pattern, git_message, G_REGEX_RAW | G_REGEX_CASELESS, 0))
        cause++;
    return fail(error, cause->code, "%s: %s. git said: %s", what, cause->explanation, git_message);
}
