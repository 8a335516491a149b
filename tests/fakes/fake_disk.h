#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/random.h"
#include "io/disk.h"

namespace warren::fakes {

// A data folder in memory, as unkind in a power cut as io/disk.h allows. For one thread. It must
// outlive the files opened from it.
class FakeDisk final : public io::FileSystem {
 public:
  static constexpr std::size_t sector_bytes = 512;

  explicit FakeDisk(std::uint64_t seed) : random_(seed) {}

  Result<std::unique_ptr<io::File>> open(const std::string& path, io::FileMode mode) override;
  Result<std::vector<std::string>> list(const std::string& folder) override;
  Status make_folder(const std::string& folder) override;
  Status sync_folder(const std::string& folder) override;
  Status rename(const std::string& from, const std::string& to) override;
  Status remove(const std::string& path) override;

  // Keeps all, none or some sectors and names of what was not synced, and restores the power.
  // Files that were open no longer reach the disk.
  void power_cut();
  // The power fails once this many more changing operations have run. Later ones seem to succeed,
  // but the next `power_cut` goes back to that moment.
  void fail_power_after(std::uint64_t operations) { operations_left_ = operations; }
  // False from that moment on: a node's later words must not be believed.
  bool powered() const { return !after_cut_; }

  // A file cannot grow so that `bytes_used` is beyond this. A write that fails may be partly done.
  void set_capacity(std::uint64_t bytes) { capacity_bytes_ = bytes; }
  // No write succeeds at all, as on a full file system that never overwrites a block.
  void fail_writes(bool failing) { failing_writes_ = failing; }
  // Every call that needs a new descriptor fails.
  void exhaust_descriptors(bool exhausted) { lacks_descriptors_ = exhausted; }
  void fail_syncs(bool failing) { failing_syncs_ = failing; }
  // Changes a byte for good. False if the file or the position does not exist.
  bool flip_byte(const std::string& path, std::uint64_t position);
  // Reads that touch this byte fail, until it is overwritten. False as above.
  bool make_unreadable(const std::string& path, std::uint64_t position);
  // Empties the disk, and restores the power.
  void wipe();

  std::uint64_t bytes_used() const;
  // Every file's path, sorted.
  std::vector<std::string> paths() const;

  struct Counts {
    std::uint64_t reads = 0;
    std::uint64_t writes = 0;
    std::uint64_t syncs = 0;  // Of files and of folders.
    std::uint64_t bytes_read = 0;
    std::uint64_t bytes_written = 0;
    std::uint64_t open_files = 0;
  };
  const Counts& counts() const { return counts_; }

 private:
  class OpenFile;
  struct Inode;
  using Names = std::map<std::string, std::shared_ptr<Inode>>;
  // Happens whole or not at all. A null inode removes the name.
  struct NameChange {
    std::string folder;
    Names names;
  };

  void count_operation();
  Status check_descriptors(const std::string& path) const;
  bool is_folder(const std::string& path) const;
  Names with_contents(const std::string& path) const;
  void change_names(const std::string& folder, Names names);
  void settle_names(const std::string& folder);
  Names survivors();

  Random random_;
  Names names_;
  Names synced_names_;
  std::vector<NameChange> unsynced_names_;
  std::optional<std::uint64_t> operations_left_;
  std::optional<Names> after_cut_;
  std::optional<std::uint64_t> capacity_bytes_;
  bool failing_writes_ = false;
  bool lacks_descriptors_ = false;
  bool failing_syncs_ = false;
  Counts counts_;
};

}  // namespace warren::fakes
