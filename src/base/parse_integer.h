#pragma once

#include <charconv>
#include <optional>
#include <string_view>

namespace warren {

// Empty unless the whole text is a decimal number that fits. It takes no '+' and no spaces.
template <class Integer>
std::optional<Integer> parse_integer(std::string_view text) {
  Integer number = 0;
  const char* const end = text.data() + text.size();
  const auto read = std::from_chars(text.data(), end, number);
  if (read.ec != std::errc{} || read.ptr != end) return std::nullopt;
  return number;
}

}  // namespace warren
