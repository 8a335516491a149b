#include "definitions/equivalence.h"

#include <fmt/core.h>

namespace warren::definitions {

namespace {

std::string in_quotes(std::string_view text) {
  return fmt::format("'{}'", text);
}

// Erlang puts quotes of its own around an atom with a hyphen, and clients have come to know them.
std::string as_atom(std::string_view text) {
  return in_quotes(text.find('-') == std::string_view::npos ? std::string(text) : in_quotes(text));
}

std::string with_type(const std::optional<amqp::ValueView>& value) {
  if (!value) return "none";
  return fmt::format("the value '{}' of type '{}'", value->to_text(), amqp::name_of(value->type()));
}

}  // namespace

Verdict Equivalence::flag(std::string_view field, bool received, bool current) const {
  if (received == current) return {};
  return differs(field, fmt::format("'{}'", received), fmt::format("'{}'", current));
}

Verdict Equivalence::type(ExchangeType received, ExchangeType current) const {
  if (received == current) return {};
  return differs("type", as_atom(name_of(received)), as_atom(name_of(current)));
}

Verdict Equivalence::argument(std::string_view key, const amqp::Table& received,
                              const amqp::Table& current) const {
  const auto asked = received.find(key);
  const auto held = current.find(key);
  if (!asked && !held) return {};
  if (!asked || !held) return differs(key, with_type(asked), with_type(held));
  if (amqp::equivalent(*asked, *held)) return {};
  return differs(key, in_quotes(asked->to_text()), in_quotes(held->to_text()));
}

amqp::Error Equivalence::differs(std::string_view field, std::string_view received,
                                 std::string_view current) const {
  return precondition_failed(
      fmt::format("inequivalent arg '{}' for {}: received {} but current is {}", field,
                  describe(kind_, vhost_, name_), received, current));
}

}  // namespace warren::definitions
