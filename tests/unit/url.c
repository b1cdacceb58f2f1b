#include "lib/base/url.h"

#include <glib.h>
#include <string.h>

static void expect(char *(*clean)(const char *), const char *url, const char *wanted)
{
    g_autofree char *shown = clean(url);
    g_assert_cmpstr(shown, ==, wanted ? wanted : url);
}

static void only_the_place_is_left(void)
{
    static const char *const cases[][2] = {
        {"https://git.invalid:8443/team/p.git"},
        {"http://[::1]:7432"},
        {"https://git.invalid/@team/p.git"},
        {"/src/a@b/p?.git"},
        {"file:///src/a@b/p.git"},
        {"git@host:team/p.git", "host:team/p.git"},
        {"me:SECRET@host:p.git", "host:p.git"},
        {"https://me@corp.invalid:SECRET@host/p.git", "https://host/p.git"},
        {"https://me:SECRET%zz@host/p.git", "https://host/p.git"},
        {"https://me:a/SECRET@host/p.git", "https://host/p.git"},
        {"https://me:a#SECRET@host/p.git", "https://host/p.git"},
        {"https://host/p.git?private_token=SECRET", "https://host/p.git"},
        {"https://host/p.git%3Ftoken%3DSECRET", "https://host/p.git"},
        {"https://me:SECRET@host/p.git?token=a@SECRET", "https://host/p.git"},
        {"https:/me:SECRET@host/p.git", "host/p.git"},
        {"https://me:SECRET", "https://***"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++)
        expect(url_without_secrets, cases[i][0], cases[i][1]);
}

static void a_link_still_names_its_page(void)
{
    expect(url_link_without_secrets, "https://ci.invalid/builds/7#0190-af", NULL);
    expect(url_link_without_secrets, "https://git.invalid/?p=k.git;a=commit;h=abc", NULL);
    expect(url_link_without_secrets, "https://me:SECRET@ci.invalid/r?sig=SECRET&buildId=7#t=SECRET",
           "https://ci.invalid/r?buildId=7");
}

static void no_punctuation_lets_a_secret_through(void)
{
    static const char *const forms[][2] = {{"https://me:", "@host/p.git"},
                                           {"https://host.invalid/p.git?token=", ""},
                                           {"ssh://me:", "@host:22/p.git?key=SECRET"}};
    static const char *const pieces[] = {"SECRET", "@", "/", "?", "#", ":", "%", "&", " ", "\xff"};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (size_t i = 0; i < 3000; i++) {
        g_autoptr(GString) url = g_string_new(forms[i % G_N_ELEMENTS(forms)][0]);
        for (int count = 0; count < 5; count++)
            g_string_append(url, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
        g_string_append(url, forms[i % G_N_ELEMENTS(forms)][1]);
        g_autofree char *shown = url_without_secrets(url->str);
        g_autofree char *message = url_remove_secrets_from_text(url->str + strlen("ssh"), url->str);
        if (strstr(shown, "SECRET") || strstr(message, "SECRET"))
            g_error("%s gives %s and %s", url->str, shown, message);
    }
}

static void a_message_keeps_its_words(void)
{
    g_autofree char *message = url_remove_secrets_from_text(
        "unable to access 'https://other:HUNTER2@mirror/p.git/': bad token for SECRET@host",
        "https://me@corp:SECRET@host/p.git?token=1");
    g_assert_cmpstr(message, ==,
                    "unable to access 'https://mirror/p.git/': bad token for ***@host");
}

int main(int count, char **arguments)
{
    g_test_init(&count, &arguments, NULL);
    g_test_add_func("/url/only the place is left", only_the_place_is_left);
    g_test_add_func("/url/a link still names its page", a_link_still_names_its_page);
    g_test_add_func("/url/no punctuation lets a secret through",
                    no_punctuation_lets_a_secret_through);
    g_test_add_func("/url/a message keeps its words", a_message_keeps_its_words);
    return g_test_run();
}
