// A list with an item for each axis of an array. It never allocates, and touches only its items.
#pragma once
#include <algorithm>
#include <array>
#include <cstdint>

namespace gm::python {

constexpr int kMostAxes = 64;  // as in NumPy

template <class T>
class Few {
 public:
  Few() {}  // NOLINT(modernize-use-equals-default): that would let `{}` zero every place
  template <class U>
  Few(const U* first, int count) : size_(count) {
    std::copy_n(first, count, begin());
  }
  Few(const Few& other) : Few(other.begin(), other.size_) {}
  Few& operator=(const Few& other) {
    if (this != &other) std::copy_n(other.begin(), size_ = other.size_, begin());
    return *this;
  }
  ~Few() = default;

  int size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* begin() { return items_.data(); }
  T* end() { return begin() + size_; }
  const T* begin() const { return items_.data(); }
  const T* end() const { return begin() + size_; }
  // As in Python, a negative index counts from the end.
  T& operator[](int i) { return items_[i < 0 ? size_ + i : i]; }
  const T& operator[](int i) const { return items_[i < 0 ? size_ + i : i]; }

  void push(const T& item) { items_[size_++] = item; }
  T pop() { return items_[--size_]; }
  Few without_last(int count) const { return {begin(), std::max(size_ - count, 0)}; }
  bool operator==(const Few& other) const {
    return std::equal(begin(), end(), other.begin(), other.end());
  }

 private:
  std::array<T, kMostAxes> items_;
  int size_ = 0;
};

using Sizes = Few<int64_t>;

}  // namespace gm::python
