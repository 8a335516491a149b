#include "server/node_folder.h"

#include <fmt/core.h>

#include "config/files.h"
#include "runtime/data_folder.h"

namespace warren::server {
namespace {

constexpr const char* current_name = "current";
// Whole by the time that "current" is renamed.
constexpr const char* joining_name = "joining";

}  // namespace

Result<NodeFolder> NodeFolder::open(const std::string& path) {
  auto root = runtime::open_data_folder(path);
  if (!root) return root.error();
  NodeFolder folder;
  folder.path_ = path;
  folder.root_ = std::move(*root);
  WARREN_TRY(folder.open_current());
  return folder;
}

Status NodeFolder::open_current() {
  const std::string current_path = path_ + "/" + current_name;
  if (!config::exists(current_path) && config::exists(path_ + "/" + joining_name)) {
    WARREN_TRY(root_->rename(joining_name, current_name));
    WARREN_TRY(root_->sync_folder("."));
  }
  auto current = runtime::open_data_folder(current_path);
  if (!current) return current.error();
  current_ = std::move(*current);
  return {};
}

Result<std::string> NodeFolder::start_over(const controller::Invitation& invitation) {
  WARREN_TRY(root_->remove(joining_name));
  {
    const auto fresh = runtime::open_data_folder(path_ + "/" + joining_name);
    if (!fresh) return fresh.error();
    WARREN_TRY(controller::Controller::accept_invitation(**fresh, invitation));
  }
  std::string aside;
  for (int number = 1; aside.empty() || config::exists(path_ + "/" + aside); ++number) {
    aside = fmt::format("before-join-{}", number);
  }
  WARREN_TRY(root_->rename(current_name, aside));
  WARREN_TRY(open_current());
  return path_ + "/" + aside;
}

}  // namespace warren::server
