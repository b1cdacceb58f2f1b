#include "lib/input/log/build_step.h"

#include "lib/input/log/prefix.h"

#define MAX_PATH_BYTES 4096
#define MAX_COMPILER_MENTIONS 4 /* in a command's folders, before the compiler itself */
#define MAX_PREFIX_BYTES 256

void build_step_clear(struct build_step *step)
{
    g_clear_pointer(&step->source, g_free);
    g_clear_pointer(&step->target, g_free);
}

static char *path_with_slashes(struct span path)
{
    return g_strdelimit(span_dup(path), "\\", '/');
}

static bool is_absolute(const char *path)
{
    return path[0] == '/' || (path[0] && path[1] == ':');
}

/* Without "." and "..": how far the sources are from the build folder varies between builds. */
static char *tidy_path(const char *path)
{
    g_autofree char *absolute = g_canonicalize_filename(path, "/");
    const char *relative = absolute + strspn(absolute, "/");
    bool elided = strstr(path, "...");
    return *relative && !elided && strlen(relative) <= MAX_PATH_BYTES ? g_strdup(relative) : NULL;
}

/* "src/CMakeFiles/TARGET.dir/[CONFIGURATION/]__/sub/x.cu.o", where "__" stands for "..". */
static bool read_cmake_object(struct span object, struct build_step *step)
{
    g_autofree char *text = path_with_slashes(object);
    struct span rest = span_of(text);
    if (!span_take_end(&rest, ".o") && !span_take_end(&rest, ".obj"))
        return false;
    const char *folder_end = span_find(rest, "CMakeFiles/");
    g_autoptr(GString) path = g_string_new_len(text, folder_end ? folder_end - text : 0);
    if (!span_take_past(&rest, "CMakeFiles/") || is_absolute(text))
        return false;
    struct span target = span_take_field(&rest, '/');
    if (!span_take_end(&target, ".dir"))
        return false;
    step->target = span_dup(target);
    (void)(span_take(&rest, "Debug/") || span_take(&rest, "Release/") ||
           span_take(&rest, "RelWithDebInfo/") || span_take(&rest, "MinSizeRel/"));

    g_autofree char *find_cuda_mark = g_strconcat(step->target, "_generated_", NULL);
    while (!span_empty(rest)) {
        struct span part = span_take_field(&rest, '/');
        span_take(&part, find_cuda_mark);
        g_string_append_c(path, '/');
        span_append(path, span_is(part, "__") ? span_of("..") : part);
    }
    step->source = tidy_path(path->str + strspn(path->str, "/"));
    return true;
}

/* An absolute path varies with the checkout, so the folder shared with the object is dropped. */
static char *stable_source(struct span source, struct span object)
{
    g_autofree char *path = path_with_slashes(source);
    if (!is_absolute(path))
        return tidy_path(path);
    g_autofree char *object_path = path_with_slashes(object);
    const char *below = NULL;
    for (size_t i = 0; path[i] && path[i] == object_path[i]; i++)
        if (path[i] == '/' && i > strlen("C:"))
            below = path + i + 1;
    const char *last_slash = strrchr(path, '/');
    return tidy_path(below ? below : last_slash ? last_slash + 1 : path);
}

static struct span take_argument(struct span *rest)
{
    span_skip_blanks(rest);
    if (span_take(rest, "\""))
        return span_take_field(rest, '"');
    if (span_take(rest, "'"))
        return span_take_field(rest, '\'');
    return span_take_field(rest, ' ');
}

static bool is_host_source(struct span word)
{
    return span_ends(word, ".cpp") || span_ends(word, ".cc") || span_ends(word, ".cxx") ||
           span_ends(word, ".c");
}

static bool read_command(struct span arguments, struct build_step *step)
{
    bool all_is_cuda = span_find(arguments, " -x cu") || span_find(arguments, " --x cu");
    step->is_command = true;
    step->may_be_silent = !span_find(arguments, "ptxas") && !span_find(arguments, "-usage");
    struct span source = span_of(""), object = source;
    int sources = 0;
    bool links = false;
    while (!span_empty(arguments)) {
        struct span word = take_argument(&arguments);
        if (span_is(word, "-o")) {
            object = take_argument(&arguments);
        } else if (span_starts(word, "-") || span_empty(word)) {
            step->relocatable |= span_is(word, "-dc") || span_is(word, "-rdc=true") ||
                                 span_is(word, "-dlink") ||
                                 span_is(word, "--relocatable-device-code=true");
        } else if (span_ends(word, ".cu") || (all_is_cuda && is_host_source(word))) {
            source = word;
            sources++;
        } else {
            links |= span_ends(word, ".o") || span_ends(word, ".obj");
        }
    }
    step->type = sources ? STEP_COMPILE : STEP_DEVICE_LINK;
    if (sources == 1 && !read_cmake_object(object, step))
        step->source = stable_source(source, object);
    return sources || links;
}

/* `rest` starts at the compiler's name; the result starts at its arguments. */
static bool take_compiler(struct span line, struct span *rest)
{
    bool is_clang = span_take(rest, "clang");
    const char *name = is_clang ? rest->at - strlen("clang") : rest->at;
    if ((name > line.at && !strchr(" /\\\">", name[-1])) || !(is_clang || span_take(rest, "nvcc")))
        return false;
    while (!span_empty(*rest) && strchr("+-.0123456789", *rest->at))
        rest->at++;
    span_take(rest, "exe");
    span_take(rest, "\"");
    return span_starts(*rest, " ") && !span_starts(*rest, " :") && span_find(*rest, " -") &&
           (!is_clang || span_find(*rest, "cuda"));
}

static bool read_description(struct span rest, struct build_step *step)
{
    if (span_take(&rest, "Building CUDA object ") ||
        span_take(&rest, "Building NVCC (Device) object ")) {
        step->type = STEP_COMPILE;
        read_cmake_object(rest, step);
    } else if (span_take(&rest, "Compiling CUDA source file ") && span_take_end(&rest, "...")) {
        step->type = STEP_COMPILE;
        step->source = stable_source(rest, span_of(""));
    } else if (span_take(&rest, "INFO: From ") && span_take_end(&rest, ":")) {
        step->output_follows = true;
        step->type = span_take(&rest, "Compiling ") ? STEP_COMPILE : STEP_OTHER;
        const char *remark = span_find(rest, " [");
        if (step->type == STEP_COMPILE)
            step->source =
                stable_source((struct span){rest.at, remark ? remark : rest.end}, span_of(""));
    } else if (span_take(&rest, "Built target ")) {
        step->type = STEP_TARGET_BUILT;
        step->target = span_dup(rest);
    } else {
        return false;
    }
    return true;
}

bool build_step_read(struct span line, const char *cue, struct build_step *step)
{
    struct span before = {line.at, cue}, rest = span_trim((struct span){cue, line.end});
    if (read_description(rest, step)) {
        step->tag = prefix_tag(before);
        return true;
    }
    if (!take_compiler(line, &rest) || !read_command(rest, step))
        return false;
    step->tag = prefix_tag(prefix_of_command(before));
    return true;
}

/* Consumes the inside and end of a progress mark. Bazel's is "[1,024 / 2,048]". */
static bool take_progress(struct span *rest, bool *is_ratio)
{
    const char *start = rest->at;
    while (!span_empty(*rest) && (span_at_digit(*rest) || strchr(" ,/%", *rest->at)))
        rest->at++;
    struct span inside = {start, rest->at};
    const char *slash = span_find(inside, "/");
    *is_ratio = slash && slash == memrchr(start, '/', span_length(inside)); /* not a date */
    return (*is_ratio || span_ends(inside, "%")) && span_take(rest, "] ");
}

static void read_progress_text(struct span text, struct build_step *step)
{
    if (read_description(text, step))
        return;
    struct span command = text;
    for (int tries = 0; tries < MAX_COMPILER_MENTIONS && span_take_past(&command, "nvcc");
         tries++) {
        struct span rest = {command.at - strlen("nvcc"), text.end};
        if (take_compiler(text, &rest) && read_command(rest, step))
            return;
    }
    step->relocatable = span_starts(text, "Linking CUDA device code");
    step->type = span_starts(text, "Linking CUDA ") ? STEP_DEVICE_LINK : STEP_OTHER;
}

bool build_step_read_progress(struct span line, struct build_step *step)
{
    struct span near = {line.at, line.at + MIN(span_length(line), MAX_PREFIX_BYTES)};
    while (span_take_past(&near, "[")) {
        const char *mark = near.at - 1;
        struct span rest = {near.at, line.end};
        bool is_ratio;
        if ((mark > line.at && g_ascii_isalnum(mark[-1])) || !take_progress(&rest, &is_ratio))
            continue;
        read_progress_text(span_trim(rest), step);
        step->output_follows = is_ratio;
        step->tag = prefix_tag((struct span){line.at, mark});
        return true;
    }
    return false;
}
