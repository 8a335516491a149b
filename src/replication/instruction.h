#pragma once

#include <cstdint>

#include "base/ids.h"

namespace warren::replication {

// What an operator can ask of a log's primary.
struct Instruction {
  enum class Kind : std::uint8_t {
    sync,         // Copy the backlog to the backups that `ha-sync-mode: manual` keeps waiting.
    cancel_sync,  // Stop that. What has been copied is kept.
    move,         // Hand the log to `to`, if that is an in-sync replica that is not drained.
  };

  Kind kind{};
  NodeId to{};
};

}  // namespace warren::replication
