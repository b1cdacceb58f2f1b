/* Where this system keeps the certificate authorities that it trusts. */
#pragma once

/* The libcurl in the archive and the wheel names a file of the machine that built it. Returns the
 * file to use in place of `built_in`, or NULL if that will do or is NULL. */
const char *authorities_in_place_of(const char *built_in);
