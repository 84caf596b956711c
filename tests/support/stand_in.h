// Makes a child process find another file in place of a shared library.
#pragma once
#include <cstdlib>
#include <filesystem>

#include "support/test.h"

namespace gm::test {

class StandIn {
 public:
  // By default the file is no library, so loading fails as if there were none.
  explicit StandIn(const std::string& soname, const char* file = "/dev/null")
      : folder_(std::filesystem::temp_directory_path() / "gpumat-XXXXXX") {
    CHECK(mkdtemp(folder_.data()) != nullptr);
    std::filesystem::create_symlink(file, folder_ + "/" + soname);
  }
  ~StandIn() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }
  StandIn(const StandIn&) = delete;
  StandIn& operator=(const StandIn&) = delete;

  // For run_child().
  std::string variable() const {
    const char* others = std::getenv("LD_LIBRARY_PATH");
    return text("LD_LIBRARY_PATH=", folder_, ":", others == nullptr ? folder_ : others);
  }

 private:
  std::string folder_;
};

}  // namespace gm::test
