# scripts/build-conda builds this with rattler-build, from the release tarball.
package:
  name: ptxtrack
  version: ${{ env.get("PTXTRACK_VERSION") }}

source:
  path: ${{ env.get("PTXTRACK_TARBALL") }}

build:
  number: 0
  skip: not linux
  script:
    - ./configure --prefix="$PREFIX" --with-cuda="$PREFIX"
    - make --jobs="$CPU_COUNT" install-strip
    # A conda environment runs no system service.
    - rm -r "$PREFIX/lib/systemd/system/ptxtrackd.service" "$PREFIX/lib/sysusers.d/ptxtrack.conf"

requirements:
  build:
    - ${{ compiler("c") }}
    - ${{ stdlib("c") }}
    - make
    - pkg-config
  host:
    - cuda-cudart-dev_${{ target_platform }} >=13.0
    - elfutils
    - glib >=2.72
    - icu
    - jansson >=2.13
    - libarchive
    - libcurl
    - liblzma-devel
    - libmicrohttpd >=0.9.75
    - libsqlite >=3.37
    - lz4-c
    - xxhash
    - zlib
    - zstd
  # Only a header is taken from the toolkit.
  ignore_run_exports:
    from_package:
      - cuda-cudart-dev_${{ target_platform }}
      - liblzma-devel

tests:
  - script:
      - ptxtrack occupancy --gpu H100 --registers 64 --block-size 256
      - ptxtrackd --version

about:
  summary: Says which CUDA kernels changed, which changes look costly, and whether they are slower
  license: MIT
  license_file:
    - LICENSE
    - NOTICE
    - web/dist/LICENSES.txt
