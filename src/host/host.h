// Computes problems whose arrays the host can address.
#pragma once
#include "core/kernel.h"
#include "core/problem.h"

namespace gm::host {

template <class T>
void run(Kernel kernel, const Product<T>& p);
template <class T>
void run(Kernel kernel, const Hadamard<T>& p);
template <class T>
void run(Kernel kernel, const Dot<T>& p);
template <class T>
void run(Kernel kernel, const Scale<T>& p);

// The cores that this process may use.
int thread_count();

}  // namespace gm::host
