/* Finding a GPU by what people and tools call it. */
#include "lib/base/error.h"
#include "lib/base/limits.h"
#include "lib/occupancy/gpu.h"

#include <string.h>

#define SUGGESTIONS_MAX 6

/* A name that was sold with more than one architecture (GT 730, TITAN X) is left out. */
static const struct family {
    int number;
    const char *names;
} families[] = {
    {10, "8800 GTX,8800 Ultra,C870"},
    {11, "8800 GT,9800 GT,9800 GTX,GTS 250"},
    {12, "GT 220,GT 240"},
    {13, "GTX 295,GTX 285,GTX 280,GTX 275,GTX 260,C1060,M1060,S1070"},
    {20, "GTX 480,GTX 470,GTX 465,GTX 580,GTX 590,GTX 570,C2050,C2070,C2075,M2050,M2070,M2090"},
    {21, "GTX 460,GTX 560,GTX 550 Ti,GTS 450"},
    {30, "K10,GTX 680,GTX 690,GTX 670,GTX 660,GTX 660 Ti,GTX 650,GTX 760,GTX 770,GRID K520"},
    {32, "Jetson TK1,Tegra K1"},
    {35, "K40,K40c,K40m,K20,K20c,K20m,K20X,K20Xm,GTX 780,GTX 780 Ti,GTX TITAN,GTX TITAN Black,"
         "GTX TITAN Z,Quadro K6000"},
    {37, "K80"},
    {50, "GTX 750,GTX 750 Ti,M10,Quadro K620,Quadro K2200"},
    {52, "GTX 980,GTX 980 Ti,GTX 970,GTX 960,GTX 950,GTX TITAN X,M40,M60,Quadro M4000,Quadro M5000,"
         "Quadro M6000"},
    {53, "Jetson Nano,Jetson TX1,Tegra X1"},
    {60, "P100,Quadro GP100"},
    {61, "GTX 1080,GTX 1080 Ti,GTX 1070,GTX 1070 Ti,GTX 1060,GTX 1050,GTX 1050 Ti,P4,P40,TITAN Xp,"
         "TITAN X (Pascal),Quadro P1000,Quadro P2000,Quadro P4000,Quadro P5000,Quadro P6000"},
    {62, "Jetson TX2,Tegra X2"},
    {70, "V100,V100S,TITAN V,Quadro GV100"},
    {72, "Jetson AGX Xavier,Jetson Xavier NX,Xavier"},
    {75, "T4,T4G,RTX 2080,RTX 2080 Ti,RTX 2080 Super,RTX 2070,RTX 2070 Super,RTX 2060,"
         "RTX 2060 Super,GTX 1660,GTX 1660 Ti,GTX 1660 Super,GTX 1650,GTX 1650 Ti,GTX 1650 Super,"
         "TITAN RTX,Quadro RTX 3000,Quadro RTX 4000,Quadro RTX 5000,Quadro RTX 6000,"
         "Quadro RTX 8000,T400,T600,T1000"},
    {80, "A100,A30,A800"},
    {86, "A10,A10G,A40,A16,A2,RTX 3090,RTX 3090 Ti,RTX 3080,RTX 3080 Ti,RTX 3070,RTX 3070 Ti,"
         "RTX 3060,RTX 3060 Ti,RTX 3050,RTX 3050 Ti,RTX A6000,RTX A5500,RTX A5000,RTX A4500,"
         "RTX A4000,RTX A3000,RTX A2000,RTX A1000"},
    {87, "Jetson AGX Orin,Jetson Orin NX,Jetson Orin Nano,Orin"},
    {89, "L4,L40,L40S,L20,RTX 4090,RTX 4090 D,RTX 4080,RTX 4080 Super,RTX 4070,RTX 4070 Ti,"
         "RTX 4070 Super,RTX 4070 Ti Super,RTX 4060,RTX 4060 Ti,RTX 4050,RTX 6000 Ada,RTX 5880 Ada,"
         "RTX 5000 Ada,RTX 4500 Ada,RTX 4000 Ada,RTX 3500 Ada,RTX 2000 Ada"},
    {90, "H100,H200,GH200,H800,H20"},
    {100, "B200,GB200"},
    {103, "B300,GB300"},
    {110, "Jetson AGX Thor,Jetson T5000,Jetson T4000,Thor"},
    {120, "RTX 5090,RTX 5090 D,RTX 5080,RTX 5070,RTX 5070 Ti,RTX 5060,RTX 5060 Ti,RTX 5050,"
          "RTX PRO 6000,RTX PRO 5000,RTX PRO 4500,RTX PRO 4000,RTX PRO 2000"},
    {121, "GB10,DGX Spark"},
};

/* Words of a product name that tell its brand, packaging or memory, and not its architecture. */
static const char packaging_words[] =
    "\\b(?:nvidia|geforce|tesla|sxm\\d?|pcie|nvl|dgxs|fhhl|hbm\\de?|\\d+ ?gb?|mig \\d+g\\.\\d+gb|"
    "laptop|gpu|generation|(?:with )?max-q(?: design)?|blackwell|server|workstation|edition|sff|"
    "nvgpu|ac|3e)\\b|[-_ ()]";

/* Built once and never changed. */
struct catalog {
    GRegex *packaging;
    GTree *gpus; /* by key_of their name */
};

static const struct gpu *find_number(guint64 number)
{
    for (const struct gpu *gpu = gpu_architectures(); gpu->name; gpu++)
        if ((guint64)gpu->number == number)
            return gpu;
    return NULL;
}

/* Reads "sm_90", "sm90a", "9.0" and "90". */
static const struct gpu *find_architecture(const char *name)
{
    if (g_ascii_strncasecmp(name, "sm", 2) == 0)
        name += name[2] == '_' ? 3 : 2;
    if (!g_ascii_isdigit(*name) || strlen(name) > strlen("12.0a"))
        return NULL;
    char *end;
    guint64 number = g_ascii_strtoull(name, &end, 10);
    if (end[0] == '.' && g_ascii_isdigit(end[1])) {
        number = number * 10 + g_ascii_digit_value(end[1]);
        end += 2;
    }
    if (number >= 90 && (*end == 'a' || *end == 'f'))
        end++;
    return *end ? NULL : find_number(number);
}

static char *key_of(const struct catalog *catalog, const char *name)
{
    g_autofree char *lower = g_ascii_strdown(name, -1);
    return g_regex_replace_literal(catalog->packaging, lower, -1, 0, "", 0, NULL);
}

static gpointer catalog_build(G_GNUC_UNUSED gpointer unused)
{
    struct catalog *catalog = g_new(struct catalog, 1);
    catalog->packaging = g_regex_new(packaging_words, G_REGEX_RAW, 0, NULL);
    catalog->gpus = g_tree_new((GCompareFunc)strcmp);
    for (const struct family *family = families; family < families + G_N_ELEMENTS(families);
         family++) {
        g_autofree char **names = g_strsplit(family->names, ",", -1);
        for (char **name = names; *name; name++) {
            struct gpu *gpu = g_memdup2(find_number(family->number), sizeof *gpu);
            gpu->name = *name;
            g_tree_insert(catalog->gpus, key_of(catalog, *name), gpu);
        }
    }
    return catalog;
}

/* " (did you mean A, B?)" for the names that contain `key`, or nothing. */
static char *suggest(const struct catalog *catalog, const char *key)
{
    GString *text = g_string_new(NULL);
    int count = 0;
    for (GTreeNode *node = g_tree_node_first(catalog->gpus); node && count < SUGGESTIONS_MAX;
         node = g_tree_node_next(node)) {
        const struct gpu *gpu = g_tree_node_value(node);
        if (strlen(key) > 2 && strstr(g_tree_node_key(node), key))
            g_string_append_printf(text, "%s%s", count++ ? " or " : " (did you mean ", gpu->name);
    }
    return g_string_free(g_string_append(text, count ? "?)" : ""), FALSE);
}

const struct gpu *gpu_find(const char *name, GError **error)
{
    static GOnce once = G_ONCE_INIT;
    if (!name || strlen(name) > LIMIT_LABEL_BYTES)
        return fail_null(error, ERROR_INVALID, "name a GPU, such as sm_90 or H100");
    const struct gpu *gpu = find_architecture(name);
    if (gpu)
        return gpu;

    const struct catalog *catalog = g_once(&once, catalog_build, NULL);
    g_autofree char *key = key_of(catalog, name);
    gpu = g_tree_lookup(catalog->gpus, key);
    if (gpu || !error)
        return gpu;
    g_autofree char *suggestions = suggest(catalog, key);
    return fail_null(error, ERROR_INVALID,
                     "unknown GPU \"%s\"%s: give its architecture, such as sm_90, or a name that "
                     "`ptxtrack gpus` lists",
                     name, suggestions);
}

char **gpu_names(const struct gpu *architecture)
{
    for (size_t index = 0; index < G_N_ELEMENTS(families); index++)
        if (families[index].number == architecture->number)
            return g_strsplit(families[index].names, ",", -1);
    return g_new0(char *, 1);
}

int gpu_fewest_sms(const struct gpu *gpu)
{
    /* Of the smallest version of each: the H100 with PCIe, the A30 for sm_80. */
    static const struct {
        const char *name;
        int sms;
    } counts[] = {{"sm_60", 56}, {"sm_70", 80}, {"T4", 40},    {"sm_80", 56},  {"A100", 108},
                  {"A10", 72},   {"A40", 84},   {"L4", 58},    {"L40", 142},   {"L40S", 142},
                  {"sm_90", 78}, {"H100", 114}, {"H200", 132}, {"GH200", 132}, {"sm_100", 148}};
    int fewest = 1;
    for (size_t i = 0; i < G_N_ELEMENTS(counts); i++)
        if (g_str_equal(counts[i].name, gpu->name) || g_str_equal(counts[i].name, gpu->arch))
            fewest = MAX(fewest, counts[i].sms);
    return fewest;
}
