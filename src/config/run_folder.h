#pragma once

#include <cstdint>
#include <string>

#include "base/result.h"
#include "config/environment.h"
#include "config/files.h"
#include "config/node_name.h"

// How one user's nodes on one machine find each other's peer port: each keeps a file in a folder
// that only that user can write. A file counts only while its node holds the lock on it.
namespace warren::config {

struct PeerAddress {
  std::string host;
  std::uint16_t port = 0;
};

// Announces a node for as long as it lives.
class RunEntry {
 public:
  static Result<RunEntry> create(const Environment& environment, const NodeName& node,
                                 const PeerAddress& address);
  RunEntry(RunEntry&&) noexcept = default;
  ~RunEntry();

 private:
  RunEntry() = default;

  Descriptor folder_;
  Descriptor file_;
  std::string name_;
};

bool is_announced(const Environment& environment, const NodeName& node);
// The port in the name; else what the node announced; else the usual port on its host. Another node
// may be listening there, so requests name the one that they are for.
PeerAddress locate(const Environment& environment, const NodeName& node);

}  // namespace warren::config
