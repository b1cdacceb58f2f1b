/* Addresses of the dashboard's pages. Free every result. */
#pragma once

char *link_project(const char *base_url, const char *project);
char *link_kernel(const char *base_url, const char *project, const char *key);
