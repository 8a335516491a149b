#include "fuzz/target.h"

#include <cstdlib>

#include "base/log.h"

namespace warren::fuzz {
namespace {

constexpr std::string_view piece_separator = "\xfd|\xfb|";

}  // namespace

void quieten_log() {
  if (std::getenv("WARREN_TRACE") != nullptr) return log::set_level(log::Level::debug);
  log::redirect([](log::Level /*level*/, std::string_view line) {
    if (line.starts_with("stopping on a broken invariant")) fmt::print(stderr, "{}\n", line);
  });
}

std::string joined(const Inputs& pieces) {
  std::string input;
  for (const std::string& piece : pieces) input.append(piece).append(piece_separator);
  return input;
}

std::vector<Bytes> pieces_of(std::string_view input) {
  std::vector<Bytes> pieces;
  while (!input.empty()) {
    const std::string_view piece = input.substr(0, input.find(piece_separator));
    pieces.push_back(Bytes::copy_of(piece));
    input.remove_prefix(std::min(input.size(), piece.size() + piece_separator.size()));
  }
  return pieces;
}

std::uint8_t take_byte(std::string_view& input) {
  if (input.empty()) return 0;
  const auto byte = static_cast<std::uint8_t>(input.front());
  input.remove_prefix(1);
  return byte;
}

}  // namespace warren::fuzz
