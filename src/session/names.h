#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

namespace warren::session {

// Makes up names for queues, consumers and reply addresses. To know one is to be able to send to
// it, so without the key no number of them tells anything about another.
class Names {
 public:
  Names(std::string key, std::uint64_t seed) : key_(std::move(key)), seed_(seed) {}

  // The prefix and 22 characters of URL-safe base64, as RabbitMQ's names have.
  std::string make(std::string_view prefix);

 private:
  std::string key_;
  std::uint64_t seed_;
  std::uint64_t made_ = 0;
};

}  // namespace warren::session
