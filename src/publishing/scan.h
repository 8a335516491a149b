#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "amqp/error.h"
#include "amqp/properties.h"
#include "base/result.h"
#include "routing/matcher.h"

namespace warren::publishing {

using Verdict = Result<void, amqp::Error>;

// What a message's properties ask of the queues that it reaches.
struct Handling {
  bool persistent = false;
  std::uint8_t priority = 0;
  std::optional<std::uint64_t> ttl_ms;
  std::optional<std::uint64_t> delay_ms;
  friend bool operator==(const Handling&, const Handling&) = default;
};

// Everything that publishing needs from a message's properties, as views of them. Reuse one, and
// reading does not allocate.
class Scan {
 public:
  // Refuses malformed properties, a bad expiration, and a CC or BCC header that is no array.
  Verdict read(std::string_view bytes);

  const amqp::Properties& properties() const { return properties_; }
  const Handling& handling() const { return handling_; }
  bool has_bcc() const { return has_bcc_; }
  bool has_extra_keys() const { return !extra_keys_.empty(); }
  std::span<const std::string_view> extra_keys() const { return extra_keys_; }
  std::span<const std::string_view> cc_keys() const { return {extra_keys_.data(), cc_count_}; }
  routing::Envelope envelope(std::string_view routing_key) const;

 private:
  Verdict read_headers(amqp::TableView headers);
  Verdict add_keys(std::string_view header, std::optional<amqp::ValueView> value);

  amqp::Properties properties_;
  Handling handling_;
  std::vector<std::string_view> extra_keys_;  // From CC, and then from BCC.
  std::size_t cc_count_ = 0;
  bool has_bcc_ = false;
};

}  // namespace warren::publishing
