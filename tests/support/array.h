// An array in any kind of memory, with guards at both ends.
#pragma once
#include <cstring>
#include <limits>

#include "support/memory.h"
#include "support/test.h"

namespace gm::test {

// What fills memory that must be neither read nor written. Reading it spoils a result, and as it is
// a signalling NaN, any arithmetic on it changes its bits.
template <class T>
constexpr T kPoison = std::numeric_limits<T>::signaling_NaN();
template <class R>
inline constexpr Complex<R> kPoison<Complex<R>>{kPoison<R>, kPoison<R>};

template <class T>
bool same_bits(const T* x, const T* y, size_t count = 1) {
  return std::memcmp(static_cast<const void*>(x), static_cast<const void*>(y), count * sizeof(T)) ==
         0;
}

template <class T>
class Array {
 public:
  // The first element lies `offset` elements past a multiple of 256 bytes.
  Array(Memory kind, const std::vector<T>& values, int64_t offset = 0)
      : kind_(kind),
        size_(values.size()),
        start_(kGuard + offset),
        block_(allocate(kind, bytes())) {
    write(values);
  }
  Array(Memory kind, int64_t size, T value) : Array(kind, std::vector<T>(size, value)) {}

  T* data() const { return static_cast<T*>(block_.get()) + start_; }

  void write(const std::vector<T>& values) {
    CHECK_EQUAL(values.size(), size_);
    std::vector<T> image;
    image.reserve(bytes() / sizeof(T));
    image.insert(image.end(), start_, kPoison<T>);
    image.insert(image.end(), values.begin(), values.end());
    image.insert(image.end(), kGuard, kPoison<T>);
    copy(kind_, block_.get(), image.data(), bytes());
  }

  // Fails if a guard has changed.
  std::vector<T> read() const {
    std::vector<T> image(bytes() / sizeof(T));
    copy(kind_, image.data(), block_.get(), bytes());
    const auto check_guard = [&](size_t first, size_t end) {
      for (size_t i = first; i < end; ++i) {
        if (same_bits(&image[i], &kPoison<T>)) continue;
        FAIL("element ", static_cast<int64_t>(i - start_), " outside an array of ", size_,
             " was overwritten with ", image[i]);
      }
    };
    check_guard(0, start_);
    check_guard(start_ + size_, image.size());
    image.resize(start_ + size_);
    image.erase(image.begin(), image.begin() + start_);
    return image;
  }

  void check_holds(const std::vector<T>& expected) const {
    const std::vector<T> got = read();
    CHECK_EQUAL(got.size(), expected.size());
    for (size_t i = 0; i < size_; ++i) {
      CHECK(got[i] == expected[i] || same_bits(&got[i], &expected[i]), "element ", i, " in ",
            name_of(kind_), " memory is ", got[i], ", expected ", expected[i], ", on ",
            gm_last_route());
    }
  }
  void check_all(T expected) const { check_holds(std::vector<T>(size_, expected)); }

 private:
  static constexpr size_t kGuard = 512;
  size_t bytes() const { return (start_ + size_ + kGuard) * sizeof(T); }

  Memory kind_;
  size_t size_, start_;
  std::shared_ptr<void> block_;
};

}  // namespace gm::test
