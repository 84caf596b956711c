// Products through OpenBLAS.
#pragma once
#include "core/problem.h"

namespace gm::host {

// Computes a product, or a batch of them, of any size. See also why_openblas_is_avoided().
template <class T>
void openblas_multiply(const Product<T>& p);

}  // namespace gm::host
