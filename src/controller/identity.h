#pragma once

#include <string>
#include <vector>

#include "base/result.h"
#include "controller/controller.h"
#include "io/disk.h"
#include "raft/journal.h"

namespace warren::controller {

inline constexpr const char* controller_folder = "controller";

// Who owns a data folder.
struct Identity {
  ClusterId cluster{};
  NodeId id{};
  std::string name;
  Incarnation incarnation{};  // Zero until the first open, which creates the journal.
  // Whom to call until the leader has sent the log. Empty on the node that founded the cluster.
  std::vector<Member> invited_with;
  std::uint32_t invited_in_generation = 0;
  bool is_forgotten = false;
};

// What a node starts from.
struct Boot {
  Identity identity;
  raft::Stored stored;
  // As of the end of the log, committed or not: the best guess until a leader is heard.
  std::vector<Member> members;
  std::uint32_t generation = 0;
};

// Raises the incarnation and recovers the journal.
Result<Boot> begin_incarnation(io::FileSystem& files, const Options& options, std::uint64_t seed,
                               raft::Journal& journal);

}  // namespace warren::controller
