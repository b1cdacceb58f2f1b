/* Takes passwords and tokens out of URLs before they are printed or stored. Free every result. */
#pragma once

/* The scheme, host and path alone, of any URL or git remote, however malformed. Where it is unclear
 * which part is the password, more is dropped. A local path stays as it is, and NULL gives NULL. */
char *url_without_secrets(const char *url);

/* The same for a link to a job or a commit, which also keeps the query parameters and the fragment
 * by which CI services and git browsers name a page. */
char *url_link_without_secrets(const char *url);

/* Another program's message, without the secrets of the URLs in it. It may also quote mere pieces
 * of the URL that it was given, so pass that as `url`, or NULL. */
char *url_remove_secrets_from_text(const char *text, const char *url);
