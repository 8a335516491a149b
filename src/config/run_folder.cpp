#include "config/run_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdlib>

#include "config/text.h"

namespace warren::config {
namespace {

// Anyone could take a fixed name in /tmp first, so the name ends in random letters.
std::string run_folder_stem(const Environment& environment) {
  return fmt::format("{}/warren-{}-", environment.temporary_folder, ::geteuid());
}

// Some may be other users' imitations. Nodes that start together may each make a true one.
std::vector<std::string> candidate_folders(const Environment& environment) {
  if (auto chosen = environment.find("WARREN_RUN_DIR")) return {std::move(*chosen)};
  return matching_paths(run_folder_stem(environment) + "??????");
}

Result<Descriptor> open_run_folder(const std::string& path, bool trusts_any_owner = false) {
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  struct stat facts {};
  if (!folder || ::fstat(folder.get(), &facts) != 0) return system_error("cannot open " + path);
  const bool has_other_owner = facts.st_uid != ::geteuid() && !trusts_any_owner;
  if (has_other_owner || (facts.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    return Error{fmt::format("other users can write to {}; choose a WARREN_RUN_DIR", path)};
  }
  return folder;
}

Result<std::string> find_or_make_run_folder(const Environment& environment) {
  if (auto chosen = environment.find("WARREN_RUN_DIR")) {
    ::mkdir(chosen->c_str(), S_IRWXU);  // Opening it reports any failure that matters.
    return std::move(*chosen);
  }
  for (const std::string& path : candidate_folders(environment)) {
    if (open_run_folder(path)) return path;
  }
  std::string path = run_folder_stem(environment) + "XXXXXX";
  if (::mkdtemp(path.data()) == nullptr) return system_error("cannot create " + path);
  return path;
}

// A port means something only within one network namespace, and several may share the folder.
std::string entry_name(const NodeName& node) {
  struct stat network {};
  ::stat("/proc/self/ns/net", &network);
  return fmt::format("{}.{}", node.full, network.st_ino);
}

std::optional<PeerAddress> announced_in(const std::string& path, const NodeName& node,
                                        bool trusts_any_owner) {
  const auto folder = open_run_folder(path, trusts_any_owner);
  if (!folder) return std::nullopt;
  const std::string name = entry_name(node);
  const Descriptor file(::openat(folder->get(), name.c_str(), O_RDONLY | O_NOFOLLOW | O_CLOEXEC));
  // Asking about the lock, unlike trying it, cannot get in the way of a node that is starting.
  struct flock lock = {.l_type = F_WRLCK};
  if (!file || ::fcntl(file.get(), F_OFD_GETLK, &lock) != 0 || lock.l_type == F_UNLCK) {
    return std::nullopt;
  }
  const auto text = read_small_file(file, name);
  if (!text) return std::nullopt;
  const auto words = split(*text, ' ');
  if (words.size() != 2) return std::nullopt;
  const auto port = parse_port(words[1]);
  if (!port) return std::nullopt;
  return PeerAddress{std::string(words[0]), *port};
}

std::optional<PeerAddress> announced(const Environment& environment, const NodeName& node) {
  // Root may name the folder of a service that runs as another user.
  const bool trusts_any_owner = ::geteuid() == 0 && environment.find("WARREN_RUN_DIR");
  for (const std::string& path : candidate_folders(environment)) {
    if (auto address = announced_in(path, node, trusts_any_owner)) return address;
  }
  return std::nullopt;
}

}  // namespace

Result<RunEntry> RunEntry::create(const Environment& environment, const NodeName& node,
                                  const PeerAddress& address) {
  const auto path = find_or_make_run_folder(environment);
  if (!path) return path.error();
  auto folder = open_run_folder(*path);
  if (!folder) return folder.error();
  ::flock(folder->get(), LOCK_SH | LOCK_NB);  // Keeps systemd-tmpfiles from ageing it out.

  const std::string name = entry_name(node);
  const std::string text = fmt::format("{} {}", address.host, address.port);
  Descriptor file(::openat(folder->get(), name.c_str(), O_WRONLY | O_CREAT | O_NOFOLLOW | O_CLOEXEC,
                           S_IRUSR | S_IWUSR));
  struct flock lock = {.l_type = F_WRLCK};
  if (!file || ::fcntl(file.get(), F_OFD_SETLK, &lock) != 0 || ::ftruncate(file.get(), 0) != 0 ||
      ::write(file.get(), text.data(), text.size()) != std::ssize(text)) {
    return system_error(fmt::format("cannot write {}/{}", *path, name));
  }
  RunEntry entry;
  entry.folder_ = std::move(*folder);
  entry.file_ = std::move(file);
  entry.name_ = name;
  return entry;
}

RunEntry::~RunEntry() {
  if (file_) ::unlinkat(folder_.get(), name_.c_str(), 0);
}

bool is_announced(const Environment& environment, const NodeName& node) {
  return announced(environment, node).has_value();
}

PeerAddress locate(const Environment& environment, const NodeName& node) {
  if (node.port) return {node.host, *node.port};
  if (auto address = announced(environment, node)) return *address;
  const auto own = own_node_name(environment);
  if (!own || own->full != node.full) return {node.host, default_peer_port};
  const auto port = own_peer_port(environment);
  return {node.host, own->port.value_or(port && *port ? **port : default_peer_port)};
}

}  // namespace warren::config
