#include "lib/store/integrity.h"
#include "lib/api/api.h"
#include "lib/report/record_json.h"

static json_t *run(const struct api_request *request, G_GNUC_UNUSED GError **error)
{
    g_autoptr(GPtrArray) faults = integrity_faults(request->session);
    return json_pack("{sb so}", "sound", faults->len == 0, "faults", texts_json(faults));
}

const struct operation integrity_operation = {
    .name = "integrity",
    .method = "GET",
    .path = "/api/v1/integrity",
    .summary = "Check the whole database for damage",
    .access = ACCESS_ADMIN,
    .transaction = TRANSACTION_READ,
    .run = run,
};
