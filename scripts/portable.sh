# shellcheck shell=sh
# Sourced after common.sh by the scripts that pack the programs with their libraries and licences.
# They are installed into $tree, from where they run in any folder.
# shellcheck disable=SC2154

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
tree=$scratch/ptxtrack
licences=$tree/share/doc/ptxtrack/licences
tools=

use_conda_forge() {
    tools=$root/build-tools/portable
    case $(uname -m) in
    x86_64) platform=linux-64 ;;
    *) platform=linux-$(uname -m) ;;
    esac
    [ -d "$tools/conda-meta" ] ||
        conda_install portable "gcc_impl_$platform=12" "sysroot_$platform=2.28" pkg-config glib \
            jansson sqlite 'libarchive=*=lgpl*' zlib zstd lz4-c xxhash icu elfutils liblzma-devel \
            libcurl libmicrohttpd ||
        { echo "${0##*/} needs micromamba, mamba or conda." >&2; exit 2; }
    CC=$tools/bin/$(uname -m)-conda-linux-gnu-gcc
    ! command -v ccache >/dev/null || CC="ccache $CC"
    export CC PKG_CONFIG="$tools/bin/pkg-config"
    export CPPFLAGS="-isystem $tools/include"
    export LDFLAGS="-L$tools/lib -Wl,-rpath,$tools/lib"
}

# Prints the paths of the libraries that a file loads, except those that come with glibc.
libraries_of() {
    ldd "$1" | awk '$2 == "=>" && $1 !~ /^(lib(c|m|dl|rt|pthread|resolv|util)\.so|.*ld-linux)/ {
        print $3 }'
}

# Usage: add_licence FILE. Copies the licence of the package that FILE came from.
add_licence() {
    file=$(realpath "$1")
    if [ -z "$tools" ]; then
        package=$(dpkg-query --search "*/${file##*/}" | sed -n '1s/[:,].*//p')
        cp "/usr/share/doc/$package/copyright" "$licences/$package"
        return
    fi
    about=$(grep -lF "\"${file#"$(realpath "$tools")"/}\"" "$tools"/conda-meta/*.json | head -n 1)
    package=$(basename "$about" .json)
    [ ! -d "$licences/$package" ] || return 0
    mkdir "$licences/$package"
    jq -r '"\(.name) \(.version): \(.license)"' "$about" >"$licences/$package/PACKAGE"
    texts=$(jq -r .extracted_package_dir "$about")/info/licenses
    # GCC's packages keep their text elsewhere, and SQLite is in the public domain.
    case $package in
    gcc* | libgcc* | libstdcxx*) texts=$tools/share/licenses/gcc ;;
    libsqlite*) return ;;
    esac
    cp -R "$texts/." "$licences/$package"
}

# Usage: add_libraries FOLDER, which is named from $tree
add_libraries() {
    # The program loads libcurl only when it calls a server.
    curl=$("${PKG_CONFIG:-pkg-config}" --variable=libdir libcurl)
    curl=$curl/$(patchelf --print-soname "$curl/libcurl.so")
    mkdir -p "$tree/$1" "$licences"
    for library in $({ echo "$curl" && libraries_of "$curl" &&
        for program in "$tree"/bin/*; do libraries_of "$program"; done; } | sort -u); do
        copy=$tree/$1/${library##*/}
        install -m 644 "$library" "$copy"
        strip --strip-unneeded "$copy"
        patchelf --force-rpath --set-rpath "\$ORIGIN" "$copy"
        add_licence "$library"
    done
    # An RPATH wins over LD_LIBRARY_PATH, which build machines fill with other versions.
    for program in "$tree"/bin/*; do
        patchelf --force-rpath --set-rpath "\$ORIGIN/../$1" "$program"
    done
    add_licence "$(${CC:-gcc} -print-file-name=libiberty.a)"
    # The texts above refer to these by name.
    cp -RL /usr/share/common-licenses "$licences"
    cp web/dist/LICENSES.txt "$licences/dashboard"
}

# Usage: install_portable LIBRARY-FOLDER [CONFIGURE-ARGUMENT...]
install_portable() {
    library_folder=$1
    shift
    scripts/install-needs cli archive
    [ -f web/dist/sources.sha256 ] || scripts/install-needs node
    PTXTRACK_BUILD=$scratch/objects MAKE_TARGET=install-strip \
        scripts/build --prefix="$tree" CFLAGS="${CFLAGS:--O2}" "$@" >/dev/null
    # The service's files would name this folder.
    rm -rf "${tree:?}/lib"
    add_libraries "$library_folder"
    mkdir -p "$build"
}
