#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "client/socket.h"
#include "perf/options.h"
#include "perf/topology.h"

namespace warren::perf {

using client::Socket;

// The prebuilt frames of one publisher's messages, on channel 1.
class Mould {
 public:
  Mould() = default;
  // `body_frames` must outlive it. `reply_to` is empty if no reply is wanted.
  Mould(const Options& options, std::string_view exchange, const std::vector<Address>& addresses,
        std::string_view reply_to, std::string_view body_frames);

  std::size_t message_bytes() const { return heads_[0].size() + tail_.size(); }
  // Writes a message to the next address, changing only what differs from message to message.
  void cast(const Stamp& stamp, Socket& socket);

 private:
  void fill_in(const Stamp& stamp, char* start, char* end) const;

  const Options* options_ = nullptr;
  // A message is a head, which is copied and holds all that changes, and a tail, which is not.
  std::vector<std::string> heads_;  // One for each address.
  std::string_view tail_;
  std::size_t next_head_ = 0;
  std::string whole_;  // The message that is being written frame by frame.
  std::size_t expiration_digits_ = 0;
  std::size_t key_offset_ = 0;  // From a head's start. Zero unless keys are unique.
  // How far before a head's end each of these starts. Zero if there is none.
  std::size_t stamp_at_ = 0;
  std::size_t priority_at_ = 0;
  std::size_t correlation_id_at_ = 0;
  std::size_t expiration_at_ = 0;
};

}  // namespace warren::perf
