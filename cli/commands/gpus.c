#include "cli/client/client.h"
#include "cli/output.h"
#include "lib/occupancy/probe.h"

static const struct column card_columns[] = {
    {"index", "#", COLUMN_NUMBER},
    {"name", "CARD", COLUMN_NAME},
    {"arch", "ARCH", COLUMN_TEXT},
    {"target", "TARGET", COLUMN_TEXT},
    {"multiprocessors", "SMS", COLUMN_NUMBER},
    {"threads_per_sm", "THREADS/SM", COLUMN_NUMBER, 1},
    {"blocks_per_sm", "BLOCKS/SM", COLUMN_NUMBER, 3},
    {"registers_per_sm", "REGISTERS/SM", COLUMN_NUMBER, 4},
    {"registers_per_block", NULL, COLUMN_NUMBER},
    {"smem_per_sm", "SMEM/SM", COLUMN_NUMBER, 2},
    {"matches_target", NULL, COLUMN_TEXT},
    {0},
};

static json_t *card_json(const struct card *card, guint index)
{
    json_t *row = json_object();
    json_put_int(row, "index", index);
    json_put_text(row, "name", card->name);
    json_put_text(row, "arch", card->arch);
    json_put_text(row, "target", card->target ? card->target->name : NULL);
    json_put_int(row, "multiprocessors", card->multiprocessors);
    json_put_int(row, "threads_per_sm", card->threads_per_sm);
    json_put_int(row, "blocks_per_sm", card->blocks_per_sm);
    json_put_int(row, "registers_per_sm", card->registers_per_sm);
    json_put_int(row, "registers_per_block", card->registers_per_block);
    json_put_int(row, "smem_per_sm", card->smem_bytes_per_sm);
    json_put_bool(row, "matches_target", card_matches_target(card));
    return row;
}

static int probe(const struct invocation *invocation, GError **error)
{
    g_autoptr(GArray) cards = probe_cards(error);
    if (!cards)
        return EXIT_ERROR;
    json_t *rows = json_array();
    g_autoptr(json_t) result = json_pack("{so}", "gpus", rows);
    for (guint index = 0; index < cards->len; index++) {
        const struct card *card = &g_array_index(cards, struct card, index);
        json_array_append_new(rows, card_json(card, index));
        if (!card->target)
            output_message("%s is %s, which this ptxtrack does not know", card->name, card->arch);
        else if (!card_matches_target(card))
            output_message("%s reports other limits than ptxtrack has for %s: its occupancy "
                           "figures may be wrong",
                           card->name, card->target->name);
    }
    if (g_str_equal(invocation->format, "csv")) {
        output_csv(rows, card_columns);
    } else if (!output_data(invocation, NULL, result)) {
        output_table(rows, card_columns);
        output_line("%s", "");
        output_line("Use a TARGET with --gpu, or on the policy file's \"gpus =\" line.");
    }
    return EXIT_DONE;
}

static int list(const struct invocation *invocation, GError **error)
{
    g_autoptr(json_t) params = json_object();
    g_autoptr(json_t) result = client_call(invocation, "gpus", params, NULL, error);
    if (!result)
        return EXIT_ERROR;
    if (output_data(invocation, "gpus", result))
        return EXIT_DONE;
    const json_t *rows = json_object_get(result, "gpus");
    output_table(rows, api_find("gpus")->columns);
    for (size_t i = 0; i < json_array_size(rows); i++)
        if (!json_get_bool(json_array_get(rows, i), "supported"))
            output_message("%s needs a ptxtrack built with a newer cuda_occupancy.h",
                           json_get_text(json_array_get(rows, i), "arch"));
    return EXIT_DONE;
}

static int run(struct invocation *invocation, GError **error)
{
    return json_get_bool(invocation->options, "probe") ? probe(invocation, error)
                                                       : list(invocation, error);
}

static const struct option_spec options[] = {
    {"probe", PARAMETER_FLAG, NULL, "List this machine's cards instead, by asking the driver"},
    {0},
};

const struct command gpus_command = {
    .name = "gpus",
    .summary = "List the GPUs that occupancy can be computed for",
    .description = "--gpu and the policy file take an architecture or any of these names, also as "
                   "nvidia-smi prints them. \"--gpu local\" means this machine's first card, and "
                   "\"--gpu local:1\" its second.\n\n"
                   "  ptxtrack gpus | grep 4090\n"
                   "  ptxtrack gpus --probe",
    .options = {options},
    .formats = "text,json,csv",
    .run = run,
};
