#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace warren::routing {

// Lets a hash table with string keys be searched by string_view.
struct TextHash {
  using is_transparent = void;
  std::size_t operator()(std::string_view text) const {
    return std::hash<std::string_view>()(text);
  }
};

}  // namespace warren::routing
