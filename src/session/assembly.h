#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "amqp/frame.h"
#include "amqp/methods.h"
#include "message/batch.h"
#include "session/refusals.h"

namespace warren::session {

// Reads the frame that follows a basic.publish, which is known but may be of any type.
Result<amqp::ContentHeader, amqp::Error> read_announcement(const amqp::Frame& frame,
                                                           std::uint64_t body_bytes_max);

// Builds a message whose frames do not lie together in the input, straight into its own batch.
class Assembly {
 public:
  explicit Assembly(const amqp::BasicPublish& method);

  bool has_header() const { return has_header_; }
  void add_header(const amqp::ContentHeader& header);
  // The frame is known, but may be of any type.
  Verdict add_body(const amqp::Frame& frame);
  bool complete() const { return has_header_ && filled_bytes_ == packed_.size(); }
  bool mandatory() const { return mandatory_; }
  Batch take();

 private:
  std::string exchange_;
  std::string routing_key_;
  bool mandatory_;
  bool has_header_ = false;
  Bytes packed_;
  std::size_t body_bytes_ = 0;
  std::size_t filled_bytes_ = 0;
};

}  // namespace warren::session
