/* Which user of this machine is at the other end of a loopback connection. */
#pragma once
#include <stdbool.h>

/* False wherever the kernel's table of sockets does not say so beyond doubt. */
bool peer_is_own_user(int socket_fd);
