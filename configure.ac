AC_INIT([ptxtrack], [0.3.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([lib/kernel/record.h])
AC_CONFIG_HEADERS([config.h])
m4_syscmd([scripts/list-sources])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AM_PROG_AR
AC_PROG_RANLIB
PKG_PROG_PKG_CONFIG

AC_ARG_ENABLE([daemon], AS_HELP_STRING([--disable-daemon], [build only the CLI]))
AC_ARG_ENABLE([sanitize], AS_HELP_STRING([--enable-sanitize], [build with ASan and UBSan]))
AC_ARG_ENABLE([werror], AS_HELP_STRING([--enable-werror], [treat warnings as errors]))
AM_CONDITIONAL([DAEMON], [test "x$enable_daemon" != xno])
dnl The CLI needs the dashboard only for `site`, and is built without it where npm is missing.
AM_CONDITIONAL([DASHBOARD], [test "x$enable_daemon" != xno ||
                             test -f "$srcdir/web/dist/sources.sha256" ||
                             npm --version >/dev/null 2>&1])

PKG_CHECK_MODULES([DEPS], [glib-2.0 >= 2.72 jansson >= 2.13 sqlite3 >= 3.37 libarchive zlib
                           libzstd liblz4 libxxhash icu-uc libelf libdw])
PKG_CHECK_MODULES([CURL], [libcurl])
# The CLI loads it by name, which differs with its TLS library.
curl_library=$($PKG_CONFIG --variable=libdir libcurl)/libcurl.so
curl_soname=$(objdump -p "$curl_library" | sed -n 's/^ *SONAME *//p')
AS_IF([test -z "$curl_soname"], [AC_MSG_ERROR([$curl_library is not a shared library])])
AC_DEFINE_UNQUOTED([LIBCURL_SONAME], ["$curl_soname"], [The name to load libcurl by])
AS_IF([test "x$enable_daemon" != xno], [PKG_CHECK_MODULES([MHD], [libmicrohttpd >= 0.9.75])])
AC_SEARCH_LIBS([cplus_demangle_v3_callback], [iberty], [],
               [AC_MSG_ERROR([libiberty is missing: install libiberty-dev])])
AC_SEARCH_LIBS([dlopen], [dl])
AC_SEARCH_LIBS([round], [m])

AC_ARG_WITH([cuda], AS_HELP_STRING([--with-cuda=DIR],
            [the toolkit, conda prefix or folder that has cuda_occupancy.h]))
AC_ARG_VAR([CUDA_HOME], [the CUDA toolkit, where --with-cuda is not given])
AS_CASE([$with_cuda], [yes], [with_cuda=],
        [no], [AC_MSG_ERROR([occupancy cannot be computed without cuda_occupancy.h])])
AC_MSG_CHECKING([for cuda_occupancy.h])
cuda_include=`CUDA_HOME="$CUDA_HOME" "$srcdir/scripts/find-cuda-header" "$with_cuda"` ||
    AC_MSG_ERROR([cuda_occupancy.h is missing])
AC_MSG_RESULT([$cuda_include])
dnl Naming the system's own folder with -isystem would break #include_next.
AS_IF([test "$cuda_include" != /usr/include], [CUDA_CPPFLAGS="-isystem $cuda_include"])
AC_SUBST([CUDA_CPPFLAGS])
AC_SUBST([cuda_include])
saved_CPPFLAGS=$CPPFLAGS
CPPFLAGS="$CPPFLAGS $CUDA_CPPFLAGS"
AC_CHECK_MEMBER([cudaOccDeviceProp.reservedSharedMemPerBlock], [],
                [AC_MSG_ERROR([$cuda_include/cuda_occupancy.h is older than CUDA 11.0])],
                [[#include <cuda_occupancy.h>]])
AC_CHECK_MEMBERS([cudaOccResult.blockLimitBarriers], [], [], [[#include <cuda_occupancy.h>]])
CPPFLAGS=$saved_CPPFLAGS

STRICT_CFLAGS=-std=c11
saved_CFLAGS=$CFLAGS
for flag in -Wall -Wextra -Wshadow -Wformat=2 -Wstrict-prototypes -Wmissing-prototypes -Wvla \
            -Wno-missing-field-initializers -fstack-protector-strong; do
    AC_MSG_CHECKING([whether $CC accepts $flag])
    CFLAGS="$saved_CFLAGS -Werror $flag"
    AC_COMPILE_IFELSE([AC_LANG_SOURCE([[typedef int probe;]])],
                      [AC_MSG_RESULT([yes]); STRICT_CFLAGS="$STRICT_CFLAGS $flag"],
                      [AC_MSG_RESULT([no])])
done
CFLAGS=$saved_CFLAGS
AS_IF([test "x$enable_werror" = xyes], [STRICT_CFLAGS="$STRICT_CFLAGS -Werror"])
AS_IF([test "x$enable_sanitize" = xyes],
      [SANITIZE_FLAGS="-fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer"])
AC_SUBST([STRICT_CFLAGS])
AC_SUBST([SANITIZE_FLAGS])

AC_ARG_WITH([systemdsystemunitdir],
            AS_HELP_STRING([--with-systemdsystemunitdir=DIR],
                           [where the unit goes @<:@PREFIX/lib/systemd/system@:>@]),
            [], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
