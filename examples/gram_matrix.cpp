// How do I call it from C++? This sums the outer products of some points: X^T X.
#include <gpumat.h>

#include <array>
#include <cstdint>
#include <iostream>
#include <vector>

int main() {
  constexpr int64_t kDimensions = 2;
  const std::vector<double> points{1, 2, 3, 4, 5, 6};  // a point in each row
  const auto count = static_cast<int64_t>(points.size()) / kDimensions;
  std::array<double, kDimensions * kDimensions> sum{};
  if (gm_dgemm(GM_ROW_MAJOR, GM_TRANS, GM_NO_TRANS, kDimensions, kDimensions, count, 1,
               points.data(), kDimensions, points.data(), kDimensions, 0, sum.data(),
               kDimensions) != GM_SUCCESS) {
    std::cerr << gm_last_error() << '\n';
    return 1;
  }
  for (const double entry : sum) std::cout << entry << ' ';
  std::cout << '\n';
}
