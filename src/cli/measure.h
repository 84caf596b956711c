// The speed and error of the library and its peers on one case.
#pragma once
#include <optional>
#include <string>

#include "cli/peers.h"
#include "harness/reference.h"

namespace gm::cli {

struct Method {
  std::vector<Peer> peers{Peer::kCublas, Peer::kOpenBlas, Peer::kCopyCublas, Peer::kCublasXt};
  int64_t entries = harness::kSomeEntries;
  uint64_t seed = 1;
};

struct Score {
  std::string name;  // the library's route, or the peer's name
  double seconds = 0;
  double error = 0;
};

struct Measurement {
  Score ours;
  std::optional<Score> best_peer;
  gm_certificate certificate{};
  std::optional<double> copy_bytes_per_second;  // for memory-bound work in device memory
  std::vector<std::string> warnings;            // about peers that failed

  double ratio() const { return best_peer.value_or(ours).seconds / ours.seconds; }
  // Whether a peer is faster by more than 3% and by more than a microsecond.
  bool is_behind() const { return ratio() < 0.97 && ours.seconds * (1 - ratio()) > 1e-6; }
};

class Meter {
 public:
  explicit Meter(Method method) : method_(std::move(method)) {}
  Measurement measure(const Case& c, double seconds);

 private:
  template <class Problem>
  Measurement measure_as(const Case& c, double seconds);
  template <class T>
  Measurement measure_in(const Case& c, double seconds);

  Method method_;
  Workspace workspace_;
  std::optional<double> copy_bytes_per_second_;
};

}  // namespace gm::cli
