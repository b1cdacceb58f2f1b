#include "lib/report/badge.h"

#define LABEL "CUDA kernels"
#define CHARACTER_PIXELS 6.5
#define PADDING_PIXELS 6

/* Each has a contrast of 4.5 or more with white text. */
#define GREEN "#1a7f37"
#define AMBER "#9a6700"
#define RED "#cf222e"
#define GREY "#6e7781"
#define DARK "#444c56"

/* Green only where there is a verdict: having nothing to judge is not a pass. */
static const char *describe(const json_t *overview, GString *message)
{
    json_int_t open =
        json_get_int(overview, "all_open_count", 0) + json_get_int(overview, "inherited_count", 0);
    if (open > 0) {
        g_string_printf(message, "%" JSON_INTEGER_FORMAT " regression%s", open,
                        open == 1 ? "" : "s");
        return RED;
    }
    const char *verdict = json_get_text(overview, "verdict");
    if (!verdict) {
        g_string_assign(message, "no verdict");
        return GREY;
    }
    if (json_get_bool(overview, "deriving") && !g_str_equal(verdict, "fail")) {
        g_string_assign(message, "updating");
        return GREY;
    }
    if (g_str_equal(verdict, "pass")) {
        g_string_assign(message, "passing");
        return GREEN;
    }
    bool warns = g_str_equal(verdict, "warn");
    g_string_assign(message, warns ? "warnings" : "failing");
    return warns ? AMBER : RED;
}

static int width_of(const char *text)
{
    return (int)((double)strlen(text) * CHARACTER_PIXELS) + 2 * PADDING_PIXELS;
}

/* textLength makes the text fit whichever font the viewer has. */
static void append_field(GString *svg, int left, const char *text, const char *colour)
{
    int width = width_of(text);
    g_string_append_printf(svg,
                           "<rect x=\"%d\" width=\"%d\" height=\"20\" fill=\"%s\"/>"
                           "<text x=\"%d\" y=\"14\" textLength=\"%d\" fill=\"#fff\" "
                           "lengthAdjust=\"spacingAndGlyphs\">%s</text>",
                           left, width, colour, left + PADDING_PIXELS, width - 2 * PADDING_PIXELS,
                           text);
}

/* No user's text goes into it, so nothing needs escaping. */
GString *badge_render(const json_t *overview)
{
    g_autoptr(GString) message = g_string_new(NULL);
    const char *colour = describe(overview, message);
    int width = width_of(LABEL) + width_of(message->str);
    GString *svg = g_string_new(NULL);
    g_string_printf(svg,
                    "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"20\" "
                    "role=\"img\" font-family=\"Verdana,DejaVu Sans,sans-serif\" font-size=\"11\">"
                    "<title>" LABEL ": %s</title>"
                    "<clipPath id=\"round\"><rect width=\"%d\" height=\"20\" rx=\"3\"/></clipPath>"
                    "<g clip-path=\"url(#round)\">",
                    width, message->str, width);
    append_field(svg, 0, LABEL, DARK);
    append_field(svg, width_of(LABEL), message->str, colour);
    return g_string_append(svg, "</g></svg>\n");
}
