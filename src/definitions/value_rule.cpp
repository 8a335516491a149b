#include "definitions/value_rule.h"

#include <algorithm>

namespace warren::definitions {

namespace {

bool is_listed(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    const std::string_view first = list.substr(0, list.find(' '));
    if (first == word) return true;
    list.remove_prefix(std::min(first.size() + 1, list.size()));
  }
  return false;
}

}  // namespace

bool ValueRule::accepts(amqp::ValueView value) const {
  const auto number = value.as_integer();
  const auto text = value.as_string();
  switch (kind) {
    case Kind::integer:
      return number && *number >= least && *number <= most;
    case Kind::boolean:
      return value.as_bool().has_value();
    case Kind::name:
      return text && text->size() <= name_bytes_max;
    case Kind::choice:
      return text && is_listed(*text, choices);
    case Kind::anything:
      break;
  }
  return true;
}

}  // namespace warren::definitions
