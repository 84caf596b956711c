// Shares a machine's GPUs among the MPI ranks that run on it.
#pragma once

namespace gm::cli {

// In one of several ranks on a machine, sets the variables that give this rank its GPU and its
// share of the scratch. Elsewhere it does nothing.
void take_gpu_of_rank();

}  // namespace gm::cli
