#include "fakes/fake_disk.h"

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <set>

#include "io/trouble.h"

namespace warren::fakes {
namespace {

// The data folder itself is the empty path.
std::string plain_path(std::string_view path) {
  while (path.starts_with("./")) path.remove_prefix(2);
  while (path.starts_with('/')) path.remove_prefix(1);
  while (path.ends_with('/')) path.remove_suffix(1);
  return std::string(path == "." ? "" : path);
}

std::string folder_of(const std::string& path) {
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? "" : path.substr(0, slash);
}

Error no_such_path(const std::string& path) {
  return io::disk_error(path, ENOENT);
}

template <class Names>
void assign_names(Names& names, const Names& changed) {
  for (const auto& [path, inode] : changed) {
    if (inode) {
      names[path] = inode;
    } else {
      names.erase(path);
    }
  }
}

// What one power cut does to one file, or to the names.
class CutFate {
 public:
  explicit CutFate(Random& random) : random_(random), kind_(random.below(4)) {}
  bool keeps() { return kind_ == 0 || (kind_ > 1 && !random_.one_in(kind_ == 2 ? 2 : 16)); }

 private:
  Random& random_;
  std::uint64_t kind_;
};

}  // namespace

struct FakeDisk::Inode {
  // What an unsynced write or truncation replaced, from the start of a sector.
  struct Replaced {
    std::uint64_t position;
    std::string bytes;
  };

  bool is_folder = false;
  std::string bytes;
  std::uint64_t synced_size = 0;
  std::vector<Replaced> replaced;
  std::set<std::uint64_t> unreadable;

  void remember(std::uint64_t from, std::uint64_t to) {
    from -= from % sector_bytes;
    to += -to % sector_bytes;
    Replaced old{from, from < bytes.size() ? bytes.substr(from, to - from) : ""};
    old.bytes.resize(to - from);
    replaced.push_back(std::move(old));
  }

  // Each sector is left as it was at some moment since the last sync.
  std::shared_ptr<Inode> after_power_cut(Random& random) const {
    auto left = std::make_shared<Inode>(
        Inode{.is_folder = is_folder, .bytes = bytes, .unreadable = unreadable});
    CutFate fate(random);
    if (synced_size != bytes.size() && !fate.keeps()) left->bytes.resize(synced_size);
    for (auto old = replaced.rbegin(); old != replaced.rend(); ++old) {
      for (std::size_t at = 0; at < old->bytes.size(); at += sector_bytes) {
        const std::uint64_t position = old->position + at;
        if (position >= left->bytes.size()) break;
        if (position < bytes.size() && fate.keeps()) continue;
        old->bytes.copy(&left->bytes[position],
                        std::min(sector_bytes, left->bytes.size() - position), at);
      }
    }
    left->synced_size = left->bytes.size();
    return left;
  }
};

class FakeDisk::OpenFile final : public io::File {
 public:
  OpenFile(FakeDisk& disk, std::string path, std::shared_ptr<Inode> inode, bool direct)
      : disk_(disk), path_(std::move(path)), inode_(std::move(inode)), direct_(direct) {
    ++disk_.counts_.open_files;
  }
  ~OpenFile() override { --disk_.counts_.open_files; }

  Result<std::uint64_t> size() override { return inode_->bytes.size(); }

  Result<std::size_t> read(std::uint64_t position, std::span<char> into) override {
    check_alignment(position, {into.data(), into.size()});
    const auto bad = inode_->unreadable.lower_bound(position);
    if (bad != inode_->unreadable.end() && *bad < position + into.size()) {
      return io::disk_error(path_, EIO);
    }
    const std::size_t size = position < inode_->bytes.size()
                                 ? inode_->bytes.copy(into.data(), into.size(), position)
                                 : 0;
    ++disk_.counts_.reads;
    disk_.counts_.bytes_read += size;
    return size;
  }

  Status write(std::uint64_t position, std::span<const std::string_view> parts) override {
    std::uint64_t end = position;
    for (const std::string_view part : parts) {
      check_alignment(end, part);
      end += part.size();
    }
    if (end == position) return {};
    if (disk_.failing_writes_) return io::disk_error(path_, ENOSPC);
    Status room = check_room(end);
    if (!room) end = inode_->bytes.size();
    if (end <= position) return room;
    disk_.count_operation();
    ++disk_.counts_.writes;
    disk_.counts_.bytes_written += end - position;
    inode_->remember(position, end);
    std::erase_if(inode_->unreadable, [&](std::uint64_t at) { return at >= position && at < end; });
    if (end > inode_->bytes.size()) inode_->bytes.resize(end);
    for (const std::string_view part : parts) {
      position += part.copy(&inode_->bytes[position], end - position);
    }
    return room;
  }

  Status truncate(std::uint64_t size) override {
    WARREN_TRY(check_room(size));
    disk_.count_operation();
    if (size < inode_->bytes.size()) inode_->remember(size, inode_->bytes.size());
    inode_->bytes.resize(size);
    inode_->unreadable.erase(inode_->unreadable.lower_bound(size), inode_->unreadable.end());
    return {};
  }

  Status sync() override {
    if (disk_.failing_syncs_) return io::sync_error(path_, EIO);
    disk_.count_operation();
    ++disk_.counts_.syncs;
    inode_->replaced.clear();
    inode_->synced_size = inode_->bytes.size();
    return {};
  }

 private:
  void check_alignment(std::uint64_t position, std::string_view bytes) const {
    const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
    WARREN_CHECK(!direct_ || (position | bytes.size() | address) % io::direct_alignment_bytes == 0);
  }

  Status check_room(std::uint64_t size) const {
    if (disk_.capacity_bytes_ && size > inode_->bytes.size() &&
        disk_.bytes_used() + size - inode_->bytes.size() > *disk_.capacity_bytes_) {
      return io::disk_error(path_, ENOSPC);
    }
    return {};
  }

  FakeDisk& disk_;
  std::string path_;
  std::shared_ptr<Inode> inode_;
  bool direct_;
};

Result<std::unique_ptr<io::File>> FakeDisk::open(const std::string& path, io::FileMode mode) {
  WARREN_TRY(check_descriptors(path));
  const std::string name = plain_path(path);
  if (is_folder(name)) return Error{path + ": Is a directory"};
  if (!names_.contains(name)) {
    if (mode == io::FileMode::existing || !is_folder(folder_of(name))) return no_such_path(path);
    count_operation();
    change_names(folder_of(name), {{name, std::make_shared<Inode>()}});
  }
  return std::make_unique<OpenFile>(*this, name, names_[name], mode == io::FileMode::direct);
}

Result<std::vector<std::string>> FakeDisk::list(const std::string& folder) {
  WARREN_TRY(check_descriptors(folder));
  const std::string name = plain_path(folder);
  if (!is_folder(name)) return no_such_path(folder);
  const std::string prefix = name.empty() ? "" : name + '/';
  std::vector<std::string> found;
  for (auto entry = names_.lower_bound(prefix);
       entry != names_.end() && entry->first.starts_with(prefix); ++entry) {
    if (folder_of(entry->first) == name) found.push_back(entry->first.substr(prefix.size()));
  }
  return found;
}

Status FakeDisk::make_folder(const std::string& folder) {
  const std::string name = plain_path(folder);
  if (is_folder(name)) return {};
  if (names_.contains(name)) return Error{folder + ": File exists"};
  WARREN_TRY(make_folder(folder_of(name)));
  count_operation();
  change_names(folder_of(name), {{name, std::make_shared<Inode>(Inode{.is_folder = true})}});
  settle_names(folder_of(name));
  return {};
}

Status FakeDisk::sync_folder(const std::string& folder) {
  WARREN_TRY(check_descriptors(folder));
  const std::string name = plain_path(folder);
  if (!is_folder(name)) return no_such_path(folder);
  if (failing_syncs_) return io::sync_error(folder, EIO);
  count_operation();
  ++counts_.syncs;
  settle_names(name);
  return {};
}

Status FakeDisk::rename(const std::string& from, const std::string& to) {
  const std::string source = plain_path(from);
  const std::string target = plain_path(to);
  if (!names_.contains(source)) return no_such_path(from);
  if (!is_folder(folder_of(target))) return no_such_path(to);
  count_operation();
  if (folder_of(source) != folder_of(target)) settle_names(folder_of(source));
  Names changed;
  for (const auto& [path, inode] : with_contents(source)) {
    if (inode->is_folder) settle_names(path);
    changed[path] = nullptr;
    changed[target + path.substr(source.size())] = inode;
  }
  change_names(folder_of(target), std::move(changed));
  return {};
}

Status FakeDisk::remove(const std::string& path) {
  const std::string name = plain_path(path);
  if (!names_.contains(name)) return {};
  count_operation();
  Names changed = with_contents(name);
  for (auto& [held, inode] : changed) {
    if (inode->is_folder) settle_names(held);
    inode = nullptr;
  }
  change_names(folder_of(name), std::move(changed));
  return {};
}

void FakeDisk::power_cut() {
  synced_names_ = names_ = after_cut_ ? std::move(*after_cut_) : survivors();
  unsynced_names_.clear();
  operations_left_.reset();
  after_cut_.reset();
}

bool FakeDisk::flip_byte(const std::string& path, std::uint64_t position) {
  const auto entry = names_.find(plain_path(path));
  if (entry == names_.end() || position >= entry->second->bytes.size()) return false;
  char& byte = entry->second->bytes[position];
  byte = static_cast<char>(~byte);
  return true;
}

bool FakeDisk::make_unreadable(const std::string& path, std::uint64_t position) {
  const auto entry = names_.find(plain_path(path));
  if (entry == names_.end() || position >= entry->second->bytes.size()) return false;
  entry->second->unreadable.insert(position);
  return true;
}

void FakeDisk::wipe() {
  after_cut_.emplace();
  power_cut();
}

std::uint64_t FakeDisk::bytes_used() const {
  std::uint64_t used = 0;
  for (const auto& entry : names_) used += entry.second->bytes.size();
  return used;
}

std::vector<std::string> FakeDisk::paths() const {
  std::vector<std::string> found;
  for (const auto& [path, inode] : names_) {
    if (!inode->is_folder) found.push_back(path);
  }
  return found;
}

void FakeDisk::count_operation() {
  if (!operations_left_ || (*operations_left_)-- > 0) return;
  operations_left_.reset();
  if (!after_cut_) after_cut_ = survivors();
}

Status FakeDisk::check_descriptors(const std::string& path) const {
  return lacks_descriptors_ ? io::disk_error(path, EMFILE) : Status{};
}

bool FakeDisk::is_folder(const std::string& path) const {
  const auto entry = names_.find(path);
  return path.empty() || (entry != names_.end() && entry->second->is_folder);
}

FakeDisk::Names FakeDisk::with_contents(const std::string& path) const {
  static_assert('/' + 1 == '0');
  Names found(names_.lower_bound(path + '/'), names_.lower_bound(path + '0'));
  found[path] = names_.at(path);
  return found;
}

void FakeDisk::change_names(const std::string& folder, Names names) {
  assign_names(names_, names);
  unsynced_names_.push_back({folder, std::move(names)});
}

void FakeDisk::settle_names(const std::string& folder) {
  const auto in_folder = [&](const NameChange& change) { return change.folder == folder; };
  for (const NameChange& change : unsynced_names_) {
    if (in_folder(change)) assign_names(synced_names_, change.names);
  }
  std::erase_if(unsynced_names_, in_folder);
}

FakeDisk::Names FakeDisk::survivors() {
  Names left = synced_names_;
  CutFate fate(random_);
  for (const NameChange& change : unsynced_names_) {
    if (fate.keeps()) assign_names(left, change.names);
  }
  for (auto& entry : left) entry.second = entry.second->after_power_cut(random_);
  return left;
}

}  // namespace warren::fakes
