#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/random.h"

namespace warren::session {

// Makes up names for queues, consumers and reply addresses.
class Names {
 public:
  explicit Names(std::uint64_t seed) : first_(seed), second_(first_.next()) {}

  // The prefix and 22 characters of URL-safe base64, as RabbitMQ's names have.
  std::string make(std::string_view prefix) {
    constexpr std::string_view alphabet =
        "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";
    std::string name(prefix);
    // One generator's state can be read off its output, and with it every other client's names.
    for (int place = 0; place < 22; ++place)
      name += alphabet[(first_.next() ^ second_.next()) >> 58];
    return name;
  }

 private:
  Random first_;
  Random second_;
};

}  // namespace warren::session
