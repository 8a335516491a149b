#pragma once

#include <algorithm>
#include <optional>
#include <span>
#include <string_view>

// Between an enum and a table of its names, listed in the enumerators' order.
namespace warren::definitions {

using Spellings = std::span<const std::string_view>;

template <class Enum>
std::string_view spell(Spellings names, Enum value) {
  const auto index = static_cast<std::size_t>(value);
  return index < names.size() ? names[index] : "unknown";
}

template <class Enum>
std::optional<Enum> parse_spelling(Spellings names, std::string_view name) {
  const auto found = std::find(names.begin(), names.end(), name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace warren::definitions
