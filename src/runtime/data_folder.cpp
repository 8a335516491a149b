#include "runtime/data_folder.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <filesystem>

#include "io/trouble.h"
#include "runtime/descriptor.h"

namespace warren::runtime {
namespace {

namespace fs = std::filesystem;

constexpr mode_t private_folder_mode = 0700;
constexpr mode_t private_file_mode = 0600;

Error disk_error(std::string_view action, const fs::path& path, int code = errno) {
  return io::disk_error(fmt::format("cannot {} {}", action, path.native()), code);
}

Error sync_error(const fs::path& path, int code = errno) {
  return io::sync_error("cannot sync " + path.native(), code);
}

Result<Descriptor> open_folder(const fs::path& path) {
  Descriptor folder(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!folder) return disk_error("open the folder", path);
  return folder;
}

Status sync_names_in(const fs::path& path) {
  const auto folder = open_folder(path);
  WARREN_TRY(folder);
  if (::fsync(folder->get()) != 0) return sync_error(path);
  return {};
}

Status make_child_folder(const fs::path& parent, const fs::path& name) {
  const fs::path path = parent / name;
  if (::mkdir(path.c_str(), private_folder_mode) != 0) {
    const int code = errno;
    std::error_code ignored;
    if (!fs::is_directory(path, ignored)) return disk_error("create the folder", path, code);
  }
  // Also when it was there: whoever made it may have crashed before this step.
  return sync_names_in(parent);
}

class PosixFile final : public io::File {
 public:
  PosixFile(Descriptor file, fs::path path) : file_(std::move(file)), path_(std::move(path)) {}

  Result<std::uint64_t> size() override {
    struct stat status {};
    if (::fstat(file_.get(), &status) != 0) return disk_error("measure", path_);
    return static_cast<std::uint64_t>(status.st_size);
  }

  Result<std::size_t> read(std::uint64_t position, std::span<char> into) override {
    std::size_t filled = 0;
    while (filled < into.size()) {
      const ssize_t got = ::pread(file_.get(), &into[filled], into.size() - filled,
                                  static_cast<off_t>(position + filled));
      if (got == 0) break;
      if (got < 0 && errno != EINTR) return disk_error("read", path_);
      if (got > 0) filled += static_cast<std::size_t>(got);
    }
    return filled;
  }

  Status write(std::uint64_t position, std::span<const std::string_view> parts) override {
    std::size_t done_bytes = 0;  // Of `parts`, from its front.
    while (true) {
      while (!parts.empty() && done_bytes >= parts.front().size()) {
        done_bytes -= parts.front().size();
        parts = parts.subspan(1);
      }
      if (parts.empty()) return {};
      const ssize_t written = write_some(position, parts, done_bytes);
      if (written < 0 && errno == EINTR) continue;
      if (written < 0) return disk_error("write", path_);
      done_bytes += static_cast<std::size_t>(written);
      position += static_cast<std::uint64_t>(written);
    }
  }

  Status truncate(std::uint64_t new_size) override {
    const auto old_size = size();
    WARREN_TRY(old_size);
    const int code = new_size > *old_size ? allocate(new_size) : 0;
    // A failure may have taken all the space that there was.
    if (::ftruncate(file_.get(), static_cast<off_t>(code == 0 ? new_size : *old_size)) != 0) {
      return disk_error("resize", path_);
    }
    return code == 0 ? Status{} : disk_error("reserve space for", path_, code);
  }

  Status sync() override {
    if (::fdatasync(file_.get()) != 0) return sync_error(path_);
    return {};
  }

 private:
  // Returns an errno value. A file system that cannot set space aside finds it at each write.
  int allocate(std::uint64_t size) {
    while (::fallocate(file_.get(), 0, 0, static_cast<off_t>(size)) != 0) {
      if (errno != EINTR) return errno == EOPNOTSUPP ? 0 : errno;
    }
    return 0;
  }

  ssize_t write_some(std::uint64_t position, std::span<const std::string_view> parts,
                     std::size_t skip_bytes) {
    std::array<iovec, UIO_MAXIOV> vectors;
    const std::size_t count = std::min(parts.size(), vectors.size());
    for (std::size_t i = 0; i < count; ++i) {
      const std::string_view part = parts[i].substr(i == 0 ? skip_bytes : 0);
      vectors[i] = {const_cast<char*>(part.data()), part.size()};
    }
    return ::pwritev(file_.get(), vectors.data(), static_cast<int>(count),
                     static_cast<off_t>(position));
  }

  Descriptor file_;
  fs::path path_;
};

class DataFolder final : public io::FileSystem {
 public:
  DataFolder(fs::path root, Descriptor lock) : root_(std::move(root)), lock_(std::move(lock)) {}

  Result<std::unique_ptr<io::File>> open(const std::string& path, io::FileMode mode) override {
    fs::path full = locate(path);
    const int flags = O_RDWR | O_CLOEXEC | (mode == io::FileMode::existing ? 0 : O_CREAT);
    Descriptor file(::open(full.c_str(), flags, private_file_mode));
    if (!file) return disk_error("open", full);
    // EINVAL is how a file system says that it has no direct IO.
    if (mode == io::FileMode::direct && ::fcntl(file.get(), F_SETFL, O_DIRECT) != 0 &&
        errno != EINVAL) {
      return disk_error("bypass the page cache for", full);
    }
    return std::make_unique<PosixFile>(std::move(file), std::move(full));
  }

  Result<std::vector<std::string>> list(const std::string& folder) override {
    std::vector<std::string> names;
    std::error_code failure;
    for (fs::directory_iterator entry(locate(folder), failure), end; entry != end;
         entry.increment(failure)) {
      names.push_back(entry->path().filename());
    }
    if (failure) return disk_error("list", locate(folder), failure.value());
    std::sort(names.begin(), names.end());
    return names;
  }

  Status make_folder(const std::string& folder) override {
    fs::path parent = root_;
    for (const fs::path& name : fs::path(folder).relative_path()) {
      WARREN_TRY(make_child_folder(parent, name));
      parent /= name;
    }
    return {};
  }

  Status sync_folder(const std::string& folder) override { return sync_names_in(locate(folder)); }

  Status rename(const std::string& from, const std::string& to) override {
    std::error_code failure;
    fs::rename(locate(from), locate(to), failure);
    if (!failure) return {};
    return disk_error("rename " + locate(from).native() + " to", locate(to), failure.value());
  }

  Status remove(const std::string& path) override {
    std::error_code failure;
    fs::remove_all(locate(path), failure);
    if (failure) return disk_error("remove", locate(path), failure.value());
    return {};
  }

 private:
  fs::path locate(const std::string& path) const { return root_ / fs::path(path).relative_path(); }

  fs::path root_;
  Descriptor lock_;
};

}  // namespace

Result<std::unique_ptr<io::FileSystem>> open_data_folder(const std::string& path) {
  std::error_code failure;
  const fs::path root = fs::absolute(path, failure);
  if (failure) return disk_error("find the folder", path, failure.value());
  fs::path parent;
  for (const fs::path& name : root) {
    if (!fs::is_directory(parent / name, failure)) WARREN_TRY(make_child_folder(parent, name));
    parent /= name;
  }

  auto lock = open_folder(root);
  WARREN_TRY(lock);
  if (::flock(lock->get(), LOCK_EX | LOCK_NB) != 0) {
    if (errno != EWOULDBLOCK) return disk_error("lock", root);
    return Error{fmt::format("the data folder {} is in use by another process", root.native())};
  }
  return std::make_unique<DataFolder>(root, std::move(*lock));
}

}  // namespace warren::runtime
