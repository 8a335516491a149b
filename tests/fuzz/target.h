#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "base/check.h"
#include "base/codec.h"

namespace warren::fuzz {

using Inputs = std::vector<std::string>;

// What one fuzzer does. `run` keeps nothing between inputs, and aborts on a finding. It returns
// whether the input was accepted in full, which every starting input must be.
struct Target {
  std::string_view name;
  Inputs (*starting_inputs)();
  bool (*run)(std::string_view input);
};

extern const Target config_target;
extern const Target frames_target;
extern const Target log_files_target;
extern const Target peers_target;
extern const Target tables_target;

// Leaves in the log only what explains an abort, or everything if WARREN_TRACE is set.
void quieten_log();

// An input of several pieces has a separator between them. Unlike lengths, that survives mutation.
std::string joined(const Inputs& pieces);
// Each is in an allocation of exactly its size, so that a sanitizer sees any overrun.
std::vector<Bytes> pieces_of(std::string_view input);

// Zero if there is none.
std::uint8_t take_byte(std::string_view& input);

// A first byte that says what the rest is for.
template <class Kind>
std::string tagged(Kind kind, std::string_view rest) {
  return static_cast<char>(kind) + std::string(rest);
}
template <class Kind>
Kind take_tag(std::string_view& input) {
  return static_cast<Kind>(take_byte(input) % static_cast<std::uint8_t>(Kind::count));
}

template <class T>
void check_codec_round_trip(const T& value) {
  const std::string bytes = encoded(value);
  const std::optional<T> again = decoded<T>(bytes);
  WARREN_CHECK(again && encoded(*again) == bytes);
}

}  // namespace warren::fuzz
