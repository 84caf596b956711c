#include "core/recent_tilings.h"

#include <algorithm>

namespace gm {
namespace {

// All that a tiling may depend on. Of an address, that is its alignment.
using Key = std::array<int64_t, 21>;

template <class T>
Key key_of(Kernel kernel, const Product<T>& p, const Card& card) {
  const auto alignment = [](const T* data) {
    return static_cast<int64_t>(reinterpret_cast<uintptr_t>(data) % 256);
  };
  return {p.m(),
          p.n(),
          p.k(),
          p.batch,
          p.a.row_step,
          p.a.col_step,
          p.a.batch_step,
          alignment(p.a.data),
          p.b.row_step,
          p.b.col_step,
          p.b.batch_step,
          alignment(p.b.data),
          p.c.row_step,
          p.c.col_step,
          p.c.batch_step,
          alignment(p.c.data),
          p.reads_output(),
          p.c.region.is_whole(),
          static_cast<int64_t>(kernel),
          card.hopper,
          card.multiprocessors};
}

template <class T>
struct Recent {
  static constexpr size_t kCount = 4;
  std::array<Key, kCount> keys{};  // no product has an m of 0
  std::array<ProductTiling<T>, kCount> tilings{};
  size_t made = 0;
};

}  // namespace

template <class T>
const ProductTiling<T>& recent_tiling(Kernel kernel, const Product<T>& p, const Card& card) {
  thread_local Recent<T> recent;
  const Key key = key_of(kernel, p, card);
  size_t place = std::find(recent.keys.begin(), recent.keys.end(), key) - recent.keys.begin();
  if (place == recent.kCount) {
    place = recent.made++ % recent.kCount;
    recent.tilings[place] = tile_product(kernel, p, card);
    recent.keys[place] = key;
  }
  return recent.tilings[place];
}

#define GM_INSTANTIATE(T) \
  template const ProductTiling<T>& recent_tiling(Kernel, const Product<T>&, const Card&);
GM_FOR_EACH_TYPE(GM_INSTANTIATE)

}  // namespace gm
