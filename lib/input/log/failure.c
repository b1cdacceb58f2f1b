#include "lib/input/log/failure.h"

static struct span last_word(struct span text)
{
    const char *at = text.end;
    while (at > text.at && at[-1] != ' ' && at[-1] != '>')
        at--;
    return (struct span){at, text.end};
}

static bool take_last_number(struct span *text, int32_t *number)
{
    struct span digits = {text->end, text->end};
    while (digits.at > text->at && g_ascii_isdigit(digits.at[-1]))
        digits.at--;
    text->end = digits.at;
    return span_take_number(&digits, number);
}

/* Reads "FILE(LINE[,COLUMN]):" or "FILE:LINE[:COLUMN]:" at the end of `before`. */
static bool read_place(struct span before, struct failure *failure)
{
    if (!span_take_end(&before, ":"))
        return false;
    before = span_trim(before);
    bool in_brackets = span_take_end(&before, ")");
    if (!take_last_number(&before, &failure->line))
        return false;
    bool has_column = span_take_end(&before, in_brackets ? "," : ":");
    if ((has_column && !take_last_number(&before, &failure->line)) ||
        !span_take_end(&before, in_brackets ? "(" : ":"))
        return false;
    failure->file = last_word(before);
    return !span_empty(failure->file);
}

static bool has_extension(struct span file, const char *const *extensions)
{
    for (; *extensions; extensions++)
        if (span_ends(file, *extensions))
            return true;
    return false;
}

static bool is_compiled(struct span file)
{
    static const char *const extensions[] = {".cu", ".cuh", ".c",   ".cc",  ".cpp", ".cxx", ".h",
                                             ".hh", ".hpp", ".hxx", ".inl", ".inc", ".ii",  NULL};
    /* What configuration steps compile is often meant to fail. */
    return has_extension(file, extensions) && !span_find(file, "conftest.") &&
           !span_find(file, "CMakeTmp") && !span_find(file, "CMakeScratch") &&
           !span_find(file, "CompilerId");
}

/* clang-tidy and Boost.Test report in a compiler's form. */
static bool imitates_compiler(struct span message)
{
    return span_ends(message, "-warnings-as-errors]") || span_starts(message, "in \"");
}

/* `rest` starts at "error". */
static bool read_compiler_error(struct span before, struct span rest, struct failure *failure)
{
    failure->type = FAILURE_COMPILER_ERROR;
    span_take(&rest, "error");
    struct span code = span_take_field(&rest, ':');
    failure->message = span_trim(rest);
    if (span_length(code) > strlen(" #20014-D ") || span_empty(failure->message))
        return false;
    (void)(span_take_end(&before, "fatal ") || span_take_end(&before, "catastrophic ") ||
           span_take_end(&before, "internal compiler "));
    before = span_trim(before);
    if (read_place(before, failure))
        return is_compiled(failure->file) && !imitates_compiler(failure->message);
    failure->line = UNKNOWN;
    return span_ends(before, "collect2:");
}

/* "make[2]: *** ..." for anything but the goals that come before or after a build. */
static bool make_stopped(struct span before, struct span rest)
{
    struct span program = last_word(span_trim(before));
    if (!(span_find(program, "make") || span_is(program, "scons:")) || !span_ends(program, ":"))
        return false;
    static const char *const other_goals[] = {"clean]", "clean'", "test]", "check]", "lint]"};
    for (size_t i = 0; i < G_N_ELEMENTS(other_goals); i++)
        if (span_find(rest, other_goals[i]))
            return false;
    return true;
}

/* The words with which a build tool gives up. */
static bool is_farewell(struct span rest)
{
    static const char *const farewells[] = {
        "ninja: build stopped: ",
        "Build FAILED.",
        "Build did NOT complete successfully",
        "error MSB3721",
        "*** CMake build failed",
        "RuntimeError: Error compiling objects for extension",
        "RuntimeError: Error building extension",
        "ERROR: Failed building wheel for ",
        "ERROR: Failed building editable for ",
        "error: failed to run custom build command for ",
    };
    for (size_t i = 0; i < G_N_ELEMENTS(farewells); i++)
        if (span_starts(rest, farewells[i]))
            return true;
    bool of_setuptools = span_starts(rest, "error: command ") && span_find(rest, " failed");
    bool of_ninja =
        span_starts(rest, "FAILED: ") && (span_ends(rest, ".o") || span_ends(rest, ".obj"));
    return of_setuptools || of_ninja;
}

/* nvcc's last line: "2 errors detected in the compilation of "k.cu"." */
static bool is_error_count(struct span before, struct span rest)
{
    struct span file = rest;
    return span_at_digit(last_word(span_trim(before))) &&
           span_take_past(&file, " detected in the compilation of \"") &&
           is_compiled(span_take_field(&file, '"'));
}

static bool is_word_start(struct span before)
{
    return span_empty(before) || strchr(" >/", before.end[-1]);
}

static bool read_nvcc_error(struct span rest, struct failure *failure)
{
    if (!span_take(&rest, "nvcc fatal") && !span_take(&rest, "nvcc error"))
        return false;
    span_skip_blanks(&rest);
    failure->type = FAILURE_COMPILER_ERROR;
    bool is_error = span_take(&rest, ": ");
    failure->message = rest;
    /* Scripts run nvcc without arguments to see whether it is there. */
    return is_error && !span_starts(rest, "No input files");
}

/* "error   : 'ptxas' died with status 0xC00000FD". On Windows, nvcc leaves its own name out. */
static bool read_death(struct span rest, struct failure *failure)
{
    if (!span_take(&rest, "error"))
        return false;
    span_skip_blanks(&rest);
    if (!span_take(&rest, ": ") || !span_starts(rest, "'") || !span_find(rest, "' died "))
        return false;
    failure->type = FAILURE_COMPILER_ERROR;
    failure->message = rest;
    return true;
}

bool failure_read(struct span line, const char *cue, struct failure *failure)
{
    struct span before = {line.at, cue}, rest = span_trim((struct span){cue, line.end});
    *failure = (struct failure){FAILURE_STOPPED, SEVERITY_ERROR, rest, {cue, cue}, UNKNOWN};
    if (!is_word_start(before))
        return false;
    if (is_farewell(rest))
        return true;
    if (span_starts(rest, "*** "))
        return make_stopped(before, rest);
    if (span_starts(rest, "error") && is_error_count(before, rest)) {
        failure->type = FAILURE_ERROR_COUNT;
        return true;
    }
    if (read_death(rest, failure))
        return true;
    if (span_starts(rest, "error"))
        return read_compiler_error(before, rest, failure);
    if (span_is(rest, "(ignored)")) {
        failure->type = FAILURE_IGNORED;
        return span_find(before, "make");
    }
    if (read_nvcc_error(rest, failure))
        return true;

    failure->type = FAILURE_OPEN64;
    if (span_take(&failure->message, "Advisory: ")) {
        failure->severity = SEVERITY_WARNING;
        return read_place(span_trim(before), failure);
    }
    return span_starts(rest, "nvopencc INTERNAL ERROR") ||
           (span_starts(rest, "ran out of registers") && span_ends(before, "### "));
}
