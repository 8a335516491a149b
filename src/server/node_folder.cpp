#include "server/node_folder.h"

#include <fmt/core.h>

#include <filesystem>

#include "config/files.h"
#include "runtime/data_folder.h"

namespace warren::server {
namespace {

constexpr const char* current_name = "current";
// Whole by the time that "current" is renamed.
constexpr const char* joining_name = "joining";
// Half copied or half deleted.
constexpr const char* scrap_name = "scrap";
constexpr std::string_view aside_prefix = "before-";
// The store never changes such a file once it has been written.
constexpr std::string_view immutable_suffix = ".messages";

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

std::string NodeFolder::path_of(std::string_view name) const {
  return fmt::format("{}/{}", path_, name);
}

Status NodeFolder::open_current() {
  if (!config::exists(path_of(current_name)) && config::exists(path_of(joining_name))) {
    WARREN_TRY(root_->rename(joining_name, current_name));
  }
  WARREN_TRY(root_->sync_folder("."));
  WARREN_TRY(root_->remove(joining_name));
  WARREN_TRY(root_->remove(scrap_name));
  auto current = runtime::open_data_folder(path_of(current_name));
  if (!current) return current.error();
  current_ = std::move(*current);
  return {};
}

bool NodeFolder::is_blank() const {
  return controller::Controller::is_blank(*current_);
}

bool NodeFolder::is_empty() const {
  if (!is_blank()) return false;
  const auto names = current_->list(".");
  return names && names->size() <= 1;  // The controller's folder.
}

std::vector<std::string> NodeFolder::set_aside() const {
  std::vector<std::string> paths;
  if (const auto names = root_->list(".")) {
    for (const std::string& name : *names) {
      if (name.starts_with(aside_prefix)) paths.push_back(path_of(name));
    }
  }
  return paths;
}

Result<std::string> NodeFolder::rename_aside(const std::string& name, std::string_view occasion) {
  std::string aside;
  for (int number = 1; aside.empty() || config::exists(path_of(aside)); ++number) {
    aside = fmt::format("{}{}-{}", aside_prefix, occasion, number);
  }
  WARREN_TRY(root_->rename(name, aside));
  WARREN_TRY(root_->sync_folder("."));
  return path_of(aside);
}

Result<std::string> NodeFolder::start_over(const controller::Invitation& invitation) {
  if (is_empty()) {
    WARREN_TRY(controller::Controller::accept_invitation(*current_, invitation));
    return "";
  }
  {
    const auto fresh = runtime::open_data_folder(path_of(joining_name));
    if (!fresh) return fresh.error();
    WARREN_TRY(controller::Controller::accept_invitation(**fresh, invitation));
  }
  return move_aside("join");
}

Result<std::string> NodeFolder::move_aside(std::string_view occasion) {
  auto aside = rename_aside(current_name, occasion);
  WARREN_TRY(aside);
  WARREN_TRY(open_current());
  return aside;
}

Status NodeFolder::erase() {
  WARREN_TRY(root_->rename(current_name, scrap_name));
  return open_current();
}

Result<std::string> NodeFolder::copy_aside(std::string_view occasion) {
  WARREN_TRY(copy_tree(current_name, scrap_name));
  return rename_aside(scrap_name, occasion);
}

Status NodeFolder::copy_tree(const std::string& from, const std::string& to) {
  namespace fs = std::filesystem;
  std::error_code failure;
  if (fs::is_directory(path_of(from), failure)) {
    WARREN_TRY(root_->make_folder(to));
    const auto names = root_->list(from);
    WARREN_TRY(names);
    for (const std::string& name : *names) {
      WARREN_TRY(copy_tree(fmt::format("{}/{}", from, name), fmt::format("{}/{}", to, name)));
    }
    return root_->sync_folder(to);
  }
  if (from.ends_with(immutable_suffix)) {
    fs::create_hard_link(path_of(from), path_of(to), failure);
  } else {
    fs::copy_file(path_of(from), path_of(to), failure);
  }
  if (failure) return Error{fmt::format("cannot copy {}: {}", path_of(from), failure.message())};
  const auto copy = root_->open(to, io::FileMode::existing);
  WARREN_TRY(copy);
  return (*copy)->sync();
}

}  // namespace warren::server
