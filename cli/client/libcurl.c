#include "cli/client/libcurl.h"

#include "lib/base/error.h"

#include <dlfcn.h>

static struct libcurl functions;

bool libcurl_load(GError **error)
{
    void *library = dlopen(LIBCURL_SONAME, RTLD_LAZY);
#define LOAD(name) (*(void **)&functions.name = dlsym(library, "curl_" #name))
    bool loaded = library && LOAD(easy_init) && LOAD(easy_setopt) && LOAD(easy_perform) &&
                  LOAD(easy_getinfo) && LOAD(easy_strerror) && LOAD(easy_cleanup) &&
                  LOAD(slist_append) && LOAD(slist_free_all);
#undef LOAD
    return loaded || fail(error, ERROR_IO, "reaching a server needs libcurl: %s", dlerror());
}

const struct libcurl *libcurl(void)
{
    return &functions;
}
