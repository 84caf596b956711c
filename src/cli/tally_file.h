// The temporary file in which the drop-in counts a program's calls, and the report made from it.
#pragma once
#include <string>

namespace gm::cli {

class TallyFile {
 public:
  TallyFile();
  ~TallyFile();
  TallyFile(const TallyFile&) = delete;
  TallyFile& operator=(const TallyFile&) = delete;

  const std::string& path() const { return path_; }
  std::string report() const;

 private:
  std::string path_;
  int file_;
};

}  // namespace gm::cli
