// Working out a tiling takes a tenth of a small call, and programs repeat their shapes.
#pragma once
#include "core/product_tiling.h"

namespace gm {

// What tile_product() gives. It lasts until the thread's next call of this.
template <class T>
const ProductTiling<T>& recent_tiling(Kernel kernel, const Product<T>& p, const Card& card);

}  // namespace gm
