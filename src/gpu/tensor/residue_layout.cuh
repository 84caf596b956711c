// What the kernels of the INT8 scheme share.
#pragma once
#include "gpu/tensor/residues.h"
#include "gpu/tensor/schedule.h"
#include "gpu/tensor/verdicts.h"

namespace gm::gpu::tensor {

constexpr int kResidueTileWidth = 256;
constexpr int kResidueTileBytes = kTileRows * kResidueTileWidth;

// What the verdict means for the kernels of this scheme.
struct Precision {
  Verdicts verdicts;
  std::array<double, Requirements::kMostLevels> largest_norms;

  // Those in use; 0 if the scheme is not to run.
  __device__ int levels() const { return verdicts.scheme_runs() ? verdicts.totals->level + 1 : 0; }
  __device__ int shift(double norm) const {
    return norm == 0 ? 0 : largest_shift(norm, largest_norms[verdicts.totals->level]);
  }
};

// The residues of D: for each tile and plane, a byte for each entry, in the accumulators' order.
struct ResidueTiles {
  char* data;
  int y_tiles, planes;

  __device__ char* at(int x_tile, int y_tile, int plane) const {
    return data + ((int64_t{x_tile} * y_tiles + y_tile) * planes + plane) * kResidueTileBytes;
  }
};

}  // namespace gm::gpu::tensor
