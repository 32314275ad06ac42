// Uncompressed TIFF files, which every reader takes.
#pragma once

#include "runtime/io/codec.h"

namespace qc {

void write_tiff_pages(const Pages& pages, const OutputFile& file, const Progress& progress);

// An ImageJ hyperstack if that can hold it, else OME, else with tifffile's JSON. A .ome.tif is always OME.
void write_tiff_volume(const Volume& volume, const OutputFile& file, const Progress& progress);

}  // namespace qc
