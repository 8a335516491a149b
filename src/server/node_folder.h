#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "controller/controller.h"
#include "io/disk.h"

namespace warren::server {

// A node's folder, locked while this lives. The broker's files are in its subfolder "current", so
// that joining a cluster can set them all aside at once.
class NodeFolder {
 public:
  static Result<NodeFolder> open(const std::string& path);

  io::FileSystem& files() { return *current_; }
  // Starts afresh as the invited member, and returns the path at which the old files now are. A
  // crash leaves the node with either the old files or the new.
  Result<std::string> start_over(const controller::Invitation& invitation);

 private:
  Status open_current();

  std::string path_;
  std::unique_ptr<io::FileSystem> root_;
  std::unique_ptr<io::FileSystem> current_;
};

}  // namespace warren::server
