#include "cli/hook/compile_line.h"

#include "cli/hook/paths.h"

#include <string.h>

#define RESPONSE_FILES_MAX 64

/* Each list has a blank before and after every word. */
static const char without_machine_code[] =
    " -E --preprocess -M --generate-dependencies -MM --generate-nonsystem-dependencies -ptx --ptx"
    " -cuda --cuda -optix-ir --optix-ir -ltoir --ltoir -V --version -h --help -dryrun --dryrun"
    " -run --run -clean --clean-targets -fdevice-syntax-only --fdevice-syntax-only -fsyntax-only"
    " -S -emit-llvm -### --cuda-host-only --offload-host-only -cc1 ";
static const char making_objects[] = " -c --compile -dc --device-c -dw --device-w ";
static const char shaping_code[] =
    " -G --device-debug -dopt --dopt -lineinfo --generate-line-info -arch --gpu-architecture -code"
    " --gpu-code -gencode --generate-code -maxrregcount --maxrregcount -rdc -dc --device-c"
    " --relocatable-device-code -use_fast_math --use_fast_math -ftz --ftz -prec-div --prec-div"
    " -prec-sqrt --prec-sqrt -fmad --fmad -Xptxas --ptxas-options -dlto --dlink-time-opt"
    " --cuda-gpu-arch --offload-arch -Xcuda-ptxas -fgpu-rdc -ffast-math ";
/* Options whose value is used here, or could be mistaken for a source or an option. */
static const char taking_values[] =
    " -o --output-file -odir --output-directory -x --x -t --threads -optf --options-file -MF -MT"
    " -keep-dir --keep-dir -fdevice-time-trace --fdevice-time-trace -MJ --serialize-diagnostics"
    " -MQ --dependency-output --dependency-target-name -include --pre-include -imacros -ccbin"
    " --compiler-bindir -arbin --archiver-binary -time --time -Xcompiler --compiler-options"
    " -Xlinker --linker-options -Xarchive --archive-options -Xptxas --ptxas-options -Xnvlink"
    " --nvlink-options -Xcudafe -Xcicc -Xfatbin -Xclang -Xcuda-ptxas -Xcuda-fatbinary -arch"
    " --gpu-architecture -code --gpu-code -gencode --generate-code -maxrregcount --maxrregcount"
    " -rdc --relocatable-device-code -dopt --dopt -ftz --ftz -prec-div --prec-div -prec-sqrt"
    " --prec-sqrt -fmad --fmad ";

/* Options that choose what is made, for which GPUs, and which other files are written. */
static const char choosing_outputs[] =
    " -c --compile -dc --device-c -dw --device-w -cubin --cubin -fatbin --fatbin -dlink"
    " --device-link -lib --lib -link --link -shared --shared -o --output-file -odir"
    " --output-directory -x --x -t --threads -optf --options-file -MD -MMD -MP -MF -MT -MQ -MJ"
    " --generate-dependencies-with-compile --generate-nonsystem-dependencies-with-compile"
    " --generate-dependency-targets --dependency-output --dependency-target-name -time --time"
    " -keep --keep -keep-dir --keep-dir -save-temps --save-temps -objtemp --objdir-as-tempdir"
    " -fdevice-time-trace --fdevice-time-trace -ftime-trace --serialize-diagnostics -arch"
    " --gpu-architecture -code --gpu-code -gencode --generate-code --cuda-gpu-arch --offload-arch"
    " --cuda-device-only --offload-device-only ";

/* What a command makes. Asked for several of these, nvcc stops at the earliest. */
enum product {
    MAKES_CUBIN,
    MAKES_FATBIN,
    MAKES_OBJECT,
    MAKES_ARCHIVE,
    MAKES_PROGRAM,
};

struct parser {
    struct compile_line *line;
    GQueue words;    /* still to be read */
    GPtrArray *kept; /* owns every word */
    int response_files;
    const char *output;
    const char *output_folder;
    const char *language;
    const char *arch; /* the values of -arch and -code */
    GString *codes;
    enum product product;
    GPtrArray *inputs;
    bool device_link;
    bool makes_no_code;
};

static bool among(const char *word, const char *list)
{
    g_autofree char *padded = g_strconcat(" ", word, " ", NULL);
    return !strchr(word, ' ') && strstr(list, padded);
}

/* Puts the words of `text` before those still to be read. */
static void push_words(struct parser *parser, const char *text)
{
    g_autofree char **words = NULL;
    int count;
    if (!text || !g_shell_parse_argv(text, &count, &words, NULL))
        return;
    while (count-- > 0) {
        g_ptr_array_add(parser->kept, words[count]);
        g_queue_push_head(&parser->words, words[count]);
    }
}

static void push_response_file(struct parser *parser, const char *path)
{
    /* Reading a pipe would take its words from the compiler. */
    g_autofree char *text = NULL;
    if (parser->response_files++ < RESPONSE_FILES_MAX &&
        g_file_test(path, G_FILE_TEST_IS_REGULAR) && g_file_get_contents(path, &text, NULL, NULL))
        push_words(parser, g_strdelimit(text, "\r", ' '));
}

static bool asks_for_report(const char *tool_options)
{
    g_auto(GStrv) options = g_strsplit_set(tool_options, ", \"", -1);
    return g_strv_contains((const char *const *)options, "-v") ||
           g_strv_contains((const char *const *)options, "--verbose");
}

static void read_target(struct parser *parser, const char *name, const char *value)
{
    parser->line->link_time_optimised |= strstr(value, "lto_") != NULL;
    if (among(name, " -arch --gpu-architecture "))
        parser->arch = value;
    else if (among(name, " -code --gpu-code "))
        g_string_append_printf(parser->codes, ",%s", value);
    else
        g_ptr_array_add(parser->line->targets, g_strdup(value));
}

static void read_valued_option(struct parser *parser, const char *name, const char *value)
{
    struct compile_line *line = parser->line;
    if (among(name, " -o --output-file "))
        parser->output = value;
    else if (among(name, " -odir --output-directory "))
        parser->output_folder = value;
    else if (among(name, " -x --x "))
        parser->language = value;
    else if (among(name, " -t --threads "))
        line->threaded = !g_str_equal(value, "1");
    else if (among(name, " -Xptxas --ptxas-options -Xcuda-ptxas "))
        line->user_wants_ptxas_report |= asks_for_report(value);
    else if (among(name, " -Xnvlink --nvlink-options "))
        line->user_wants_nvlink_report |= asks_for_report(value);
    else if (among(name, " -arch --gpu-architecture -code --gpu-code -gencode --generate-code "))
        read_target(parser, name, value);
    else if (among(name, " -optf --options-file ")) {
        g_auto(GStrv) paths = g_strsplit(value, ",", -1);
        for (guint i = g_strv_length(paths); i-- > 0;)
            push_response_file(parser, paths[i]);
    }
}

static void read_plain_option(struct parser *parser, const char *name)
{
    struct compile_line *line = parser->line;
    if (among(name, without_machine_code))
        parser->makes_no_code = true;
    else if (among(name, making_objects))
        parser->product = MIN(parser->product, MAKES_OBJECT);
    else if (among(name, " -cubin --cubin "))
        parser->product = MAKES_CUBIN;
    else if (among(name, " -fatbin --fatbin "))
        parser->product = MIN(parser->product, MAKES_FATBIN);
    else if (among(name, " -dlink --device-link "))
        parser->device_link = true;
    else if (among(name, " -lib --lib "))
        parser->product = MIN(parser->product, MAKES_ARCHIVE);
    else if (among(name, " -dlto --dlink-time-opt -lto --lto "))
        line->link_time_optimised = true;
    else if (among(name, " -res-usage --resource-usage "))
        line->user_wants_ptxas_report = line->user_wants_nvlink_report = true;
    else if (name[1] == 't' && g_ascii_isdigit(name[2]))
        line->threaded = !g_str_equal(name, "-t1");
    else if (line->compiler == COMPILER_CLANG && name[1] == 'x')
        parser->language = name + 2;
    else if (line->compiler == COMPILER_CLANG && name[1] == 'o' && !g_str_has_prefix(name, "-obj"))
        parser->output = name + 2;
}

static void keep_for_device(const struct parser *parser, const char *word, const char *name,
                            const char *value)
{
    const struct compile_line *line = parser->line;
    bool is_for_host =
        among(name, " -Xcompiler --compiler-options ") || g_str_has_prefix(name, "-Wp,");
    bool writes_dependencies =
        is_for_host && (strstr(word, "-M") || (value && strstr(value, "-M")));
    bool is_joined = line->compiler == COMPILER_CLANG
                         ? name[1] == 'x' || (name[1] == 'o' && !g_str_has_prefix(name, "-obj"))
                         : name[1] == 't' && g_ascii_isdigit(name[2]);
    if (among(name, " -dc --device-c "))
        g_ptr_array_add(line->device_words, g_strdup("-rdc=true"));
    if (among(name, choosing_outputs) || writes_dependencies || is_joined)
        return;
    g_ptr_array_add(line->device_words, g_strdup(word));
    if (value && !strchr(word, '='))
        g_ptr_array_add(line->device_words, g_strdup(value));
}

static void read_option(struct parser *parser, const char *word)
{
    const char *equals = strchr(word, '=');
    g_autofree char *name = equals ? g_strndup(word, equals - word) : g_strdup(word);
    const char *value = equals ? equals + 1 : NULL;
    bool takes_value = among(name, taking_values);
    if (takes_value && !value)
        value = g_queue_pop_head(&parser->words);
    if (among(name, shaping_code) || g_str_has_prefix(name, "-O"))
        g_ptr_array_add(parser->line->flags, g_strjoin("=", name, value, NULL));
    keep_for_device(parser, word, name, value);
    if (takes_value && value)
        read_valued_option(parser, name, value);
    else if (word[1])
        read_plain_option(parser, word);
}

static bool is_source(const struct parser *parser, const char *path)
{
    const char *extension = strrchr(path, '.');
    if (parser->language && !among(parser->language, " cu cuda none "))
        return false;
    if (extension && among(extension, " .cu .ptx "))
        return true;
    return parser->language && among(parser->language, " cu cuda ") &&
           !(extension && among(extension, " .o .obj .a .so ")) &&
           g_file_test(path, G_FILE_TEST_IS_REGULAR);
}

static void read_words(struct parser *parser)
{
    for (char *word; (word = g_queue_pop_head(&parser->words));) {
        if (word[0] == '@')
            push_response_file(parser, word + 1);
        else if (word[0] == '-')
            read_option(parser, word);
        else
            g_ptr_array_add(parser->inputs, word);
        /* A word that is no file is the value of some option, as in `-I include`. */
        if (word[0] != '@' && word[0] != '-' && !g_file_test(word, G_FILE_TEST_IS_REGULAR) &&
            !is_source(parser, word))
            g_ptr_array_add(parser->line->device_words, g_strdup(word));
    }
}

static void add_default_output(const struct parser *parser, const char *stem, enum product product)
{
    static const char *const suffixes[] = {".cubin", ".fatbin", ".o", ".a", ".out"};
    const char *folder = parser->output_folder;
    g_ptr_array_add(parser->line->outputs, g_strconcat(folder ? folder : "", folder ? "/" : "",
                                                       stem, suffixes[product], NULL));
}

/* -odir holds only the outputs that -o does not name. */
static void add_outputs(const struct parser *parser)
{
    const GPtrArray *sources = parser->line->sources;
    if (parser->output) {
        g_ptr_array_add(parser->line->outputs, g_strdup(parser->output));
    } else if (parser->device_link) {
        add_default_output(parser, "a_dlink", MIN(parser->product, MAKES_OBJECT));
    } else if (parser->product >= MAKES_ARCHIVE) {
        add_default_output(parser, "a", parser->product);
    } else {
        for (guint i = 0; i < sources->len; i++) {
            g_autofree char *stem = g_path_get_basename(sources->pdata[i]);
            if (strrchr(stem, '.'))
                *strrchr(stem, '.') = '\0';
            add_default_output(parser, stem, parser->product);
        }
    }
}

static void find_compiler(struct compile_line *line)
{
    for (int i = 0; line->argv[i] && line->argv[i][0] != '-'; i++) {
        g_autofree char *name = g_path_get_basename(line->argv[i]);
        if (g_str_has_suffix(name, ".cu") || g_str_has_suffix(name, ".o"))
            return;
        if (strstr(name, "nvcc") || g_str_has_prefix(name, "clang")) {
            line->compiler = strstr(name, "nvcc") ? COMPILER_NVCC : COMPILER_CLANG;
            line->compiler_index = i;
            return;
        }
    }
}

static bool is_worth_recording(const struct parser *parser)
{
    const struct compile_line *line = parser->line;
    const char *output = parser->output;
    bool discarded =
        output && (g_str_equal(output, "-") || (g_file_test(output, G_FILE_TEST_EXISTS) &&
                                                !g_file_test(output, G_FILE_TEST_IS_REGULAR)));
    /* To learn where the toolkit is, CMake has nvcc link a file that does not exist. */
    bool has_input = false;
    for (guint i = 0; i < parser->inputs->len && !has_input; i++)
        has_input = g_file_test(parser->inputs->pdata[i], G_FILE_TEST_IS_REGULAR);
    bool links_device_code = line->compiler == COMPILER_NVCC && line->links && has_input;
    return !parser->makes_no_code && !discarded && (line->sources->len > 0 || links_device_code);
}

struct compile_line *compile_line_parse(char **argv)
{
    g_autoptr(compile_line_t) line = g_new0(struct compile_line, 1);
    line->argv = argv;
    line->sources = g_ptr_array_new_with_free_func(g_free);
    line->outputs = g_ptr_array_new_with_free_func(g_free);
    line->flags = g_ptr_array_new_with_free_func(g_free);
    line->device_words = g_ptr_array_new_with_free_func(g_free);
    line->targets = g_ptr_array_new_with_free_func(g_free);
    find_compiler(line);
    g_ptr_array_add(line->device_words, g_strdup(argv[line->compiler_index]));

    g_autoptr(GPtrArray) kept = g_ptr_array_new_with_free_func(g_free);
    g_autoptr(GPtrArray) inputs = g_ptr_array_new();
    g_autoptr(GString) codes = g_string_new(NULL);
    struct parser parser = {
        .line = line, .kept = kept, .codes = codes, .product = MAKES_PROGRAM, .inputs = inputs};
    if (line->compiler == COMPILER_NVCC)
        push_words(&parser, g_getenv("NVCC_APPEND_FLAGS"));
    for (guint i = g_strv_length(argv); --i > (guint)line->compiler_index;)
        g_queue_push_head(&parser.words, argv[i]);
    if (line->compiler == COMPILER_NVCC)
        push_words(&parser, g_getenv("NVCC_PREPEND_FLAGS"));
    read_words(&parser);
    if (parser.arch)
        g_ptr_array_add(line->targets, g_strdup_printf("arch=%s,code=%s", parser.arch,
                                                       codes->len ? codes->str + 1 : parser.arch));

    for (guint i = 0; i < inputs->len; i++)
        if (is_source(&parser, inputs->pdata[i]))
            g_ptr_array_add(line->sources, g_strdup(inputs->pdata[i]));
    parser.device_link &= parser.product != MAKES_OBJECT || line->sources->len == 0;
    line->links = parser.device_link || parser.product == MAKES_PROGRAM;
    if (!is_worth_recording(&parser))
        return NULL;
    add_outputs(&parser);
    g_autofree char *output = path_resolve(line->outputs->pdata[0]);
    return path_is_probe(output) ? NULL : g_steal_pointer(&line);
}

void compile_line_free(struct compile_line *line)
{
    if (!line)
        return;
    g_ptr_array_unref(line->sources);
    g_ptr_array_unref(line->outputs);
    g_ptr_array_unref(line->flags);
    g_ptr_array_unref(line->device_words);
    g_ptr_array_unref(line->targets);
    g_free(line);
}

char **compile_line_reporting(const struct compile_line *line)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (int i = 0; line->argv[i]; i++) {
        g_strv_builder_add(builder, line->argv[i]);
        if (i != line->compiler_index)
            continue;
        /* As one word: ccache gives up on `-Xptxas -v`. It is added even if the user asked, as a
         * flag from NVCC_APPEND_FLAGS is no part of ccache's key. */
        if (line->compiler == COMPILER_NVCC)
            g_strv_builder_add(builder, "-Xptxas=-v");
        if (line->compiler == COMPILER_NVCC && line->links)
            g_strv_builder_add(builder, "-Xnvlink=-v");
        if (line->compiler == COMPILER_CLANG)
            g_strv_builder_add_many(builder, "-Xcuda-ptxas", "-v", NULL);
    }
    return g_strv_builder_end(builder);
}
