#pragma once

#include <algorithm>
#include <iterator>

namespace warren {

// For sequences, which have no `contains` of their own.
template <class Sequence, class Value>
constexpr bool contains(const Sequence& sequence, const Value& value) {
  return std::find(std::begin(sequence), std::end(sequence), value) != std::end(sequence);
}

}  // namespace warren
