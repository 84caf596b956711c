#include "cli/ranks.h"

#include <algorithm>
#include <cstdlib>
#include <optional>

#include "cli/command_line.h"
#include "core/shared_library.h"

namespace gm::cli {
namespace {

struct LocalRanks {
  long index, count;
};

// Slurm comes last, because its variables stay set when mpirun runs inside a job. Its count is a
// list such as "4(x2),3", which starts with the fullest machine.
constexpr std::pair<const char*, const char*> kLaunchers[] = {
    {"OMPI_COMM_WORLD_LOCAL_RANK", "OMPI_COMM_WORLD_LOCAL_SIZE"},
    {"MV2_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_SIZE"},
    {"MPI_LOCALRANKID", "MPI_LOCALNRANKS"},  // MPICH and Intel MPI
    {"SLURM_LOCALID", "SLURM_STEP_TASKS_PER_NODE"},
};

LocalRanks local_ranks() {
  for (const auto& [index_variable, count_variable] : kLaunchers) {
    const char* index = std::getenv(index_variable);
    const char* count = std::getenv(count_variable);
    if (index != nullptr && count != nullptr) return {std::atol(index), std::atol(count)};
  }
  return {0, 1};
}

// The memory of each GPU that CUDA can see.
std::vector<size_t> gpu_sizes() try {
  const SharedLibrary driver("libcuda.so.1", "");
  int count = 0;
  if (driver.function<int(unsigned)>("cuInit")(0) != 0) return {};
  driver.function<int(int*)>("cuDeviceGetCount")(&count);
  std::vector<size_t> sizes(count);
  for (int gpu = 0; gpu < count; ++gpu) {
    driver.function<int(size_t*, int)>("cuDeviceTotalMem_v2")(&sizes[gpu], gpu);
  }
  return sizes;
} catch (const Failure&) {
  return {};  // no driver, so there is nothing to share
}

// The entry of CUDA_VISIBLE_DEVICES for a GPU. UUIDs keep their letter case.
std::string name_of(long gpu) {
  const char* visible = std::getenv("CUDA_VISIBLE_DEVICES");
  if (visible == nullptr) return text(gpu);
  std::istringstream list(visible);
  std::string name;
  for (long index = 0; index <= gpu; ++index) std::getline(list >> std::ws, name, ',');
  return name;
}

}  // namespace

void take_gpu_of_rank() {
  const LocalRanks ranks = local_ranks();
  if (ranks.count < 2 || ranks.index < 0) return;
  const std::vector<size_t> sizes = gpu_sizes();
  const auto gpus = static_cast<long>(sizes.size());
  if (gpus == 0) return;
  const long gpu = ranks.index % gpus;
  setenv("CUDA_VISIBLE_DEVICES", name_of(gpu).c_str(), 1);

  // Each rank takes up to a quarter of the card by default. Together they keep to three quarters,
  // which leaves room for their CUDA contexts.
  const long sharers = (ranks.count - gpu + gpus - 1) / gpus;
  const char* scratch = std::getenv("GPUMAT_SCRATCH");
  if (sharers > 3 && (scratch == nullptr || split(scratch, ',') == Words{""})) {
    setenv("GPUMAT_SCRATCH", text(sizes[gpu] / 4 * 3 / sharers).c_str(), 1);
  }
}

}  // namespace gm::cli
