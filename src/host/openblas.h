// OpenBLAS, opened on first need.
#pragma once
#include <string>

#include "core/problem.h"

namespace gm::host {

// Computes the first product of a batch, of any size.
template <class T>
void openblas_multiply(const Product<T>& p);

bool has_openblas();

// Its version and build. Fails with the reason if it is missing.
std::string describe_openblas();

}  // namespace gm::host
