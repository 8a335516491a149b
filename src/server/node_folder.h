#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "controller/controller.h"
#include "io/disk.h"

namespace warren::server {

// A node's folder, locked while this lives. The broker's files are in its subfolder "current", so
// that they can all be set aside at once. A crash during any of the changes leaves the node with
// either the old files or the new. Those that return a path give where the old ones now are.
class NodeFolder {
 public:
  static Result<NodeFolder> open(const std::string& path);

  io::FileSystem& files() { return *current_; }
  // No node has run in it, or been invited to.
  bool is_blank() const;
  // It is blank, and has no files of a store either.
  bool is_empty() const;
  // The paths of what has been set aside and not yet deleted by an operator.
  std::vector<std::string> set_aside() const;

  // Starts afresh as the invited member. The path is empty if the folder was.
  Result<std::string> start_over(const controller::Invitation& invitation);
  // Both leave it blank.
  Result<std::string> move_aside(std::string_view occasion);
  Status erase();
  Result<std::string> copy_aside(std::string_view occasion);

 private:
  std::string path_of(std::string_view name) const;
  Status open_current();
  Result<std::string> rename_aside(const std::string& name, std::string_view occasion);
  Status copy_tree(const std::string& from, const std::string& to);

  std::string path_;
  std::unique_ptr<io::FileSystem> root_;
  std::unique_ptr<io::FileSystem> current_;
};

}  // namespace warren::server
