#pragma once

#include <cstdint>
#include <vector>

#include "controller/view.h"
#include "io/network.h"
#include "queue/messages.h"

namespace warren::queue {

// A queue's side of its conversation with one gateway.
struct Attachment {
  io::Address address;
  Incarnation incarnation{};
  std::uint64_t view_index = 0;
  Token token{};
  bool is_suspended = false;  // It has been told to attach again, and hears nothing until then.
  IdSet held;
  std::vector<Reply> replies;

  controller::Replica node() const { return {address.node, incarnation}; }
};

}  // namespace warren::queue
