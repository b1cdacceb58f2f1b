#include "daemon/peer.h"

#include "lib/base/disk.h"

#include <netinet/in.h>
#include <string.h>
#include <unistd.h>

/* What a user namespace shows in place of every user that it does not map. */
#define OVERFLOW_UID 65534
/* The kernel may skip a line while other sockets open and close. */
#define READINGS_MAX 3

union address {
    struct sockaddr any;
    struct sockaddr_in v4;
    struct sockaddr_in6 v6;
};

/* As the kernel's tables print it. An IPv6 socket may be connected to an IPv4 address. */
static void append_address(GString *text, const union address *address, bool as_v6)
{
    bool is_v4 = address->any.sa_family == AF_INET;
    uint32_t words[4] = {0, 0, htonl(0xffff), address->v4.sin_addr.s_addr};
    if (!is_v4)
        memcpy(words, &address->v6.sin6_addr, sizeof words);
    g_string_append_c(text, ' ');
    for (size_t i = as_v6 ? 0 : 3; i < G_N_ELEMENTS(words); i++)
        g_string_append_printf(text, "%08X", words[i]);
    g_string_append_printf(text, ":%04X",
                           ntohs(is_v4 ? address->v4.sin_port : address->v6.sin6_port));
}

static bool find_owner(const union address *peer, const union address *own, bool as_v6, uid_t *uid)
{
    g_autoptr(GString) wanted = g_string_new(":");
    append_address(wanted, peer, as_v6);
    append_address(wanted, own, as_v6);
    g_autoptr(FILE) table = fopen(as_v6 ? "/proc/self/net/tcp6" : "/proc/self/net/tcp", "re");
    for (char line[512]; table && fgets(line, sizeof line, table);) {
        const char *found = strstr(line, wanted->str);
        char user[16];
        char inode[32];
        /* A socket that its process has closed has no inode, and is listed as root's. */
        if (found &&
            sscanf(found + wanted->len, "%*s %*s %*s %*s %15s %*s %31s", user, inode) == 2 &&
            !g_str_equal(inode, "0")) {
            *uid = (uid_t)g_ascii_strtoull(user, NULL, 10);
            return true;
        }
    }
    return false;
}

static bool every_user_is_mapped(void)
{
    g_autofree char *map = NULL;
    return g_file_get_contents("/proc/self/uid_map", &map, NULL, NULL) && strstr(map, "4294967295");
}

bool peer_is_own_user(int socket_fd)
{
    union address peer = {0};
    union address own = {0};
    if (getpeername(socket_fd, &peer.any, &(socklen_t){sizeof peer}) != 0 ||
        getsockname(socket_fd, &own.any, &(socklen_t){sizeof own}) != 0)
        return false;
    for (int i = 0; i < READINGS_MAX; i++) {
        uid_t uid;
        if ((own.any.sa_family == AF_INET && find_owner(&peer, &own, false, &uid)) ||
            find_owner(&peer, &own, true, &uid))
            return uid == geteuid() && (uid != OVERFLOW_UID || every_user_is_mapped());
    }
    return false;
}
