# All that building qc needs, on any Linux. See docs/building.md.
name: qc
channels: [conda-forge]
dependencies:
  - binutils
  - cmake
  - gcc
  - gxx
  - ninja
  - pkg-config

  # The generator and its runtime must be of one version.
  - antlr=4.13.1
  - antlr-cpp-runtime=4.13.1

  - llvmdev>=19
  - zlib
  - zstd

  - clhpp
  - ocl-icd
  - ocl-icd-system  # So that it finds the system's OpenCL drivers.

  - cairo
  - hdf5
  - isa-l
  - libexif
  - libjpeg-turbo
  - libmatio
  - libpng
  - libtiff
  - libzip
  - pango
  - pugixml
  # Pango's pkg-config file asks for these.
  - expat
  - glib
  - xorg-xorgproto

  - fftw
  - libhwy
  - liblapacke
  - openblas

  - cereal
  - cli11
  - fmt
  - libedit
  - nlohmann_json
  - uriparser
  - utfcpp
  - xxhash

  - gmock
  - gtest
