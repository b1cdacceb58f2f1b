AM_CPPFLAGS = -D_GNU_SOURCE -include config.h -I$(top_srcdir) $(DEPS_CFLAGS) $(CURL_CFLAGS) \
	$(MHD_CFLAGS) $(CUDA_CPPFLAGS)
AM_CFLAGS = $(STRICT_CFLAGS) $(SANITIZE_FLAGS) -pthread
AM_LDFLAGS = -Wl,--as-needed
ARFLAGS = cr
LDADD = libptxtrack-cli.a libptxtrack.a $(DEPS_LIBS)

include sources.am

# The library --------------------------------------------------------------------------------------

noinst_LIBRARIES = libptxtrack.a libptxtrack-cli.a
libptxtrack_a_SOURCES = $(library_sources)

nodist_libptxtrack_a_SOURCES = schema_files.c
CLEANFILES = schema_files.c
EXTRA_DIST = $(migrations)
schema_files.c: $(migrations) scripts/embed
	$(AM_V_GEN)(cd $(srcdir) && scripts/embed schema_files $(migrations)) >$@.tmp && mv $@.tmp $@

# The CLI ------------------------------------------------------------------------------------------

bin_PROGRAMS = ptxtrack
ptxtrack_SOURCES = cli/main.c
libptxtrack_cli_a_SOURCES = $(cli_sources)

# The libraries that `run` and `profile` put into other people's programs travel inside ptxtrack.
# They take neither CFLAGS nor a sanitizer.
nodist_libptxtrack_cli_a_SOURCES = preload_files.c injection_files.c
CLEANFILES += preload_files.c preload.so injection_files.c injection.so
EXTRA_DIST += cli/hook/preload_library.c cli/profiler/injection_library.c
link_guest = $(CC) -D_GNU_SOURCE -I$(top_srcdir) $(STRICT_CFLAGS) -Os -s -shared -fPIC -o $@
preload.so: cli/hook/preload_library.c cli/hook/variables.h
	$(AM_V_CCLD)$(link_guest) $(top_srcdir)/cli/hook/preload_library.c
injection.so: cli/profiler/injection_library.c cli/profiler/variables.h
	$(AM_V_CCLD)$(link_guest) $(top_srcdir)/cli/profiler/injection_library.c -pthread -ldl
preload_files.c: preload.so scripts/embed
	$(AM_V_GEN)$(top_srcdir)/scripts/embed preload_library preload.so >$@.tmp && mv $@.tmp $@
injection_files.c: injection.so scripts/embed
	$(AM_V_GEN)$(top_srcdir)/scripts/embed injection_library injection.so >$@.tmp && mv $@.tmp $@

# The daemon and its dashboard ---------------------------------------------------------------------

include web/web.am
if DASHBOARD
nodist_libptxtrack_a_SOURCES += web_files.c
else
nodist_libptxtrack_a_SOURCES += no_web_files.c
endif
CLEANFILES += no_web_files.c
no_web_files.c: scripts/embed
	$(AM_V_GEN)$(srcdir)/scripts/embed web_files >$@.tmp && mv $@.tmp $@

EXTRA_DIST += $(openapi_parts)

if DAEMON
bin_PROGRAMS += ptxtrackd
ptxtrackd_LDADD = libptxtrack.a $(DEPS_LIBS) $(MHD_LIBS) $(CURL_LIBS)
ptxtrackd_SOURCES = $(daemon_sources)

nodist_ptxtrackd_SOURCES = openapi_files.c
CLEANFILES += openapi_files.c
openapi_files.c: $(openapi_parts) scripts/embed
	$(AM_V_GEN)(cd $(srcdir) && scripts/embed openapi_files $(openapi_parts)) >$@.tmp && mv $@.tmp $@
endif

# Tests and the benchmark --------------------------------------------------------------------------

check_PROGRAMS = $(unit_tests)
TESTS = $(check_PROGRAMS)
AM_TESTS_ENVIRONMENT = export G_TEST_SRCDIR=$(abs_top_srcdir)/tests;

# scripts/fuzz builds these, and links them with libFuzzer.
EXTRA_PROGRAMS = $(fuzzers)

EXTRA_PROGRAMS += bench/ptxtrack-bench
CLEANFILES += bench/ptxtrack-bench
bench_ptxtrack_bench_LDADD = $(LDADD) $(CURL_LIBS)
bench_ptxtrack_bench_SOURCES = $(bench_sources)

.PHONY: bench
bench: $(bin_PROGRAMS) bench/ptxtrack-bench
	bench/ptxtrack-bench $(BENCH_FLAGS) $(abs_builddir) $(abs_srcdir)

# Installing ---------------------------------------------------------------------------------------

include packaging/install.am

# Not `tests` whole: automake would add what the build left in its own folder of that name.
EXTRA_DIST += .clang-format .clang-tidy .flake8 pyproject.toml docs examples packaging scripts $(test_data)

dist-hook:
	find $(distdir) \( -name __pycache__ -o -name .pytest_cache \) -prune -exec rm -rf {} +

AM_DISTCHECK_CONFIGURE_FLAGS = --with-cuda=$(cuda_include)
