#include "lib/base/authorities.h"

#include <glib.h>
#include <unistd.h>

const char *authorities_in_place_of(const char *built_in)
{
    static const char *const usual[] = {"/etc/ssl/certs/ca-certificates.crt",
                                        "/etc/pki/tls/certs/ca-bundle.crt",
                                        "/etc/ssl/ca-bundle.pem"};
    for (size_t i = 0; built_in && access(built_in, R_OK) != 0 && i < G_N_ELEMENTS(usual); i++)
        if (access(usual[i], R_OK) == 0)
            return usual[i];
    return NULL;
}
