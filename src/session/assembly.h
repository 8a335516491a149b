#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "amqp/frame.h"
#include "amqp/methods.h"
#include "message/batch.h"
#include "session/refusals.h"

namespace warren::session {

// Builds a message whose frames do not lie together in the input, straight into its own batch.
class Assembly {
 public:
  explicit Assembly(const amqp::BasicPublish& method);

  // Takes the channel's next frame, which is known but may be of any type.
  Verdict add(const amqp::Frame& frame, std::uint64_t body_bytes_max);

  bool complete() const { return has_header_ && filled_bytes_ == total_bytes_; }
  bool mandatory() const { return mandatory_; }
  Batch take();

 private:
  Verdict add_header(const amqp::Frame& frame, std::uint64_t body_bytes_max);
  Verdict add_body(const amqp::Frame& frame);
  void reserve(std::size_t needed_bytes);

  std::string exchange_;
  std::string routing_key_;
  bool mandatory_;
  bool has_header_ = false;
  Bytes packed_;
  std::size_t body_bytes_ = 0;
  std::size_t total_bytes_ = 0;
  std::size_t filled_bytes_ = 0;
};

}  // namespace warren::session
