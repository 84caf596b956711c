#include "cli/tally_file.h"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <iomanip>
#include <memory>
#include <system_error>
#include <vector>

#include "core/failure.h"
#include "dropin/tally.h"

namespace gm::cli {
namespace {

using dropin::Tally;

std::string line(const char* place, const char* routine, uint64_t calls, double flops,
                 const char* why) {
  return text("gpumat: ", std::left, std::setw(5), place, std::setw(6), routine, std::right,
              std::setw(10), calls, " calls ", std::scientific, std::setprecision(3), flops,
              " flops", why[0] == '\0' ? "" : "  ", why, "\n");
}

// The total, and then each routine and reason, the most work first.
std::string lines_for(const Tally& tally, bool on_gpu) {
  std::vector<const Tally::Row*> rows;
  for (const Tally::Row& row : tally.rows) {
    if (row.calls > 0 && row.on_gpu == on_gpu) rows.push_back(&row);
  }
  std::stable_sort(rows.begin(), rows.end(), [](auto* x, auto* y) { return x->flops > y->flops; });
  const char* place = on_gpu ? "GPU" : "host";
  uint64_t calls = 0;
  double flops = 0;
  std::string lines;
  for (const Tally::Row* row : rows) {
    calls += row->calls;
    flops += row->flops;
    lines += line(place, row->routine.data(), row->calls, row->flops, row->why.data());
  }
  return line(place, "all", calls, flops, "") + lines;
}

}  // namespace

TallyFile::TallyFile()
    : path_(std::filesystem::absolute(std::filesystem::temp_directory_path() / "gpumat-XXXXXX")),
      file_(mkostemp(path_.data(), O_CLOEXEC)) {
  // Allocated now, because a full disk would kill a program that wrote to its mapping.
  const int error = file_ < 0 ? errno : posix_fallocate(file_, 0, sizeof(Tally));
  if (error == 0) return;
  if (file_ >= 0) unlink(path_.c_str());
  throw std::system_error(error, std::generic_category(), "cannot make " + in_quotes(path_));
}

TallyFile::~TallyFile() {
  close(file_);
  unlink(path_.c_str());
}

std::string TallyFile::report() const {
  const auto tally = std::make_unique<Tally>();
  if (pread(file_, tally.get(), sizeof(Tally), 0) != sizeof(Tally)) {
    return "gpumat: the counts could not be read\n";
  }
  std::string counts = lines_for(*tally, true) + lines_for(*tally, false);
  if (tally->processes == 0) {
    return counts + "gpumat: the drop-in was never loaded: the program may be static or setuid\n";
  }
  if (tally->rows[0].key == 0) {
    return counts +
           "gpumat: no call arrived: the program used no gemm, syrk or herk, or it has its BLAS "
           "built in\n";
  }
  return counts;
}

}  // namespace gm::cli
