/* Addresses of the dashboard's pages, relative to its folder if `base_url` is NULL. Free every
 * result. */
#pragma once

char *link_project(const char *base_url, const char *project);
char *link_kernel(const char *base_url, const char *project, const char *key);
