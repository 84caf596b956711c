// Random choices, for the commands that draw their cases from a seed.
#pragma once
#include "harness/random.h"

namespace gm::cli {

template <class Choices>
auto one_of(harness::Random& random, const Choices& choices) {
  return choices[random.below(choices.size())];
}

// `names` has one for each value.
template <class Enum, class Names>
Enum any_of(harness::Random& random, const Names& names) {
  return static_cast<Enum>(random.below(names.size()));
}

}  // namespace gm::cli
