#pragma once

#include <cstdint>
#include <variant>
#include <vector>

#include "message/change.h"
#include "message/id_set.h"
#include "replication/gate.h"
#include "replication/instruction.h"

// Protocol::replication. Each message is a LogId, a Token and a Message.
//
//   primary: Open        Stage ... Stage   Install   Append ...
//   backup:       Have       Progress ...                 Progress ...
namespace warren::replication {

// Names one conversation. Whatever carries another token belongs to an abandoned one.
enum class Token : std::uint64_t {};

struct Open {
  Horizon horizon;
  Epoch epoch{};
  Incarnation backup{};
};

// Messages to keep until the Install, and ones that it will not need after all.
struct Stage {
  std::vector<Run> added;
  std::vector<IdRange> removed;
};

// The primary's state at `index`. The backup drops whatever else it holds.
struct Install {
  Index index = 0;
  IdSet live;
  Marks marks;
};

// The next record.
struct Append {
  Change change;
};

// The node's copy is no longer wanted.
struct Release {
  Epoch epoch{};
};

struct Have {
  IdSet ids;
};

// What is safe on the backup: the message bytes of this conversation, and its records.
struct Progress {
  std::uint64_t bytes = 0;
  Index index = 0;
};

// The sender has a copy. Unless its token is that of the current conversation, it needs a new one.
// A copy that is not wanted gets a Release.
struct Reopen {
  Horizon horizon;
};

// To a log's heir: a client is waiting, so this log should not wait its turn.
struct Hurry {};

using Message =
    std::variant<Open, Stage, Install, Append, Release, Have, Progress, Reopen, Instruction, Hurry>;

inline std::uint64_t bytes_of(const std::vector<Run>& runs) {
  std::uint64_t bytes = 0;
  for (const Run& run : runs) bytes += run.batch.bytes.size();
  return bytes;
}

}  // namespace warren::replication
