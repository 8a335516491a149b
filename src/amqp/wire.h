#pragma once

#include <algorithm>
#include <bit>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string_view>

// AMQP's big-endian numbers and counted strings.
namespace warren::amqp::wire {

inline constexpr std::size_t short_string_bytes_max = 255;

template <std::unsigned_integral Number>
constexpr Number swapped(Number number) {
  static_assert(std::endian::native == std::endian::little);
  return static_cast<Number>(sizeof number == 1   ? number
                             : sizeof number == 2 ? __builtin_bswap16(number)
                             : sizeof number == 4 ? __builtin_bswap32(number)
                                                  : __builtin_bswap64(number));
}

template <std::unsigned_integral Number>
inline Number load(const char* in) {
  Number number = 0;
  std::memcpy(&number, in, sizeof number);
  return swapped(number);
}

// Each `put` returns the end of what it wrote.
template <std::unsigned_integral Number>
inline char* put(char* out, Number number) {
  number = swapped(number);
  std::memcpy(out, &number, sizeof number);
  return out + sizeof number;
}
inline char* put_raw(char* out, std::string_view bytes) {
  return out + bytes.copy(out, bytes.size());
}
inline char* put_long_string(char* out, std::string_view text) {
  return put_raw(put(out, static_cast<std::uint32_t>(text.size())), text);
}
// Cuts a text that is too long.
inline char* put_short_string(char* out, std::string_view text) {
  text = text.substr(0, short_string_bytes_max);
  return put_raw(put(out, static_cast<std::uint8_t>(text.size())), text);
}
inline std::size_t short_string_bytes(std::string_view text) {
  return 1 + std::min(text.size(), short_string_bytes_max);
}

// Never reads out of bounds. Once the input has run short, `ok` is false and reads give nothing.
class Reader {
 public:
  explicit Reader(std::string_view in) : in_(in) {}

  std::string_view raw(std::size_t size) {
    if (size > in_.size()) [[unlikely]] {
      fail();
      return {};
    }
    const std::string_view bytes(in_.data(), size);
    in_.remove_prefix(size);
    return bytes;
  }
  template <std::unsigned_integral Number>
  Number number() {
    const std::string_view bytes = raw(sizeof(Number));
    return bytes.empty() ? 0 : load<Number>(bytes.data());
  }
  std::string_view short_string() { return raw(number<std::uint8_t>()); }
  std::string_view long_string() { return raw(number<std::uint32_t>()); }

  std::string_view rest() const { return in_; }
  bool ok() const { return ok_; }
  // Everything was read, and nothing more.
  bool finished() const { return ok_ && in_.empty(); }
  void fail() {
    ok_ = false;
    in_ = {};
  }

 private:
  std::string_view in_;
  bool ok_ = true;
};

}  // namespace warren::amqp::wire
