#include "storage/layout.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "base/log.h"
#include "storage/recovery.h"
#include "storage/relocation.h"

namespace warren::storage {
namespace {

constexpr const char* store_folder = "store";
constexpr const char* draft_folder = "store/draft";

// A folder with one folder per shard. Renaming a draft to the next generation replaces it.
struct Layout {
  std::uint64_t generation = 0;
  std::uint16_t shard_count = 0;

  std::string folder() const {
    return fmt::format("{}/{}-{}-shards", store_folder, generation, shard_count);
  }
  friend auto operator<=>(const Layout&, const Layout&) = default;
};

std::string shard_folder(const std::string& layout_folder, std::size_t shard) {
  return fmt::format("{}/{}", layout_folder, shard);
}

// Oldest first.
Result<std::vector<Layout>> list_layouts(io::FileSystem& files) {
  const auto names = files.list(store_folder);
  WARREN_TRY(names);
  std::vector<Layout> layouts;
  for (const std::string& name : *names) {
    Layout layout;
    const char* end = name.data() + name.size();
    const char* dash = std::from_chars(name.data(), end, layout.generation).ptr;
    if (dash != end) std::from_chars(dash + 1, end, layout.shard_count);
    if (layout.folder() == fmt::format("{}/{}", store_folder, name)) layouts.push_back(layout);
  }
  std::sort(layouts.begin(), layouts.end());
  return layouts;
}

Status check_versions(io::FileSystem& files, const std::string& folder) {
  const auto names = files.list(folder);
  if (!names && names.error().trouble == Trouble::unreadable) return {};
  WARREN_TRY(names);
  // A backlog may have any number of message files. The newest speaks for them all.
  std::optional<FileNumber> newest;
  for (const std::string& name : *names) newest = std::max(newest, message_file_number(name));
  for (const std::string& name : *names) {
    if (const auto number = message_file_number(name); number && number != newest) continue;
    const std::string path = fmt::format("{}/{}", folder, name);
    const auto file = files.open(path, io::FileMode::existing);
    // Recovery deals with such a file, if it is one of the store's.
    if (!file && !io::is_shortage(file.error())) continue;
    WARREN_TRY(file);
    std::string start(io::preamble_bytes, '\0');
    WARREN_TRY(io::read_around_damage(**file, 0, start));
    WARREN_TRY(io::check_version(start, format_version, path));
  }
  return {};
}

// Copies the logs of an old layout into the draft, by their new shards.
class Resharding {
 public:
  Resharding(io::FileSystem& files, std::uint16_t shard_count, const Sizes& sizes)
      : files_(files), sizes_(sizes), checkpoints_(shard_count) {}

  Status run(const Layout& old) {
    for (std::size_t shard = 0; shard < checkpoints_.size(); ++shard) {
      WARREN_TRY(files_.make_folder(shard_folder(draft_folder, shard)));
    }
    for (std::size_t shard = 0; shard < old.shard_count; ++shard) {
      auto recovered = recover(files_, shard_folder(old.folder(), shard), sizes_, 0);
      WARREN_TRY(recovered);
      if (recovered->inventory->memory.unfiled_bytes() > 0) {
        return Error{"the disk has no space for a copy"};
      }
      WARREN_TRY(distribute(*recovered->inventory, recovered->start.next_record));
    }
    for (std::size_t shard = 0; shard < checkpoints_.size(); ++shard) {
      WARREN_TRY(
          create_shard(files_, shard_folder(draft_folder, shard), sizes_, checkpoints_[shard]));
    }
    return {};
  }

 private:
  Status distribute(Inventory& source, RecordNumber next_record) {
    source.next_file = std::max(source.next_file, next_file_);
    std::vector<std::vector<Contents*>> logs(checkpoints_.size());
    for (auto& [id, contents] : source.logs) {
      logs[raw(shard_of(id, checkpoints_.size()))].push_back(&contents);
    }
    for (std::size_t shard = 0; shard < checkpoints_.size(); ++shard) {
      WARREN_TRY(copy_messages(source, logs[shard], shard_folder(draft_folder, shard)));
      Checkpoint& checkpoint = checkpoints_[shard];
      for (Contents* contents : logs[shard]) source.describe(*contents, checkpoint);
      checkpoint.logs_in_doubt |= source.logs_in_doubt;
      // No later log may be born with the number of one that came from here.
      checkpoint.tail.first_unapplied = std::max(checkpoint.tail.first_unapplied, next_record);
      checkpoint.tail.first_unfiled = checkpoint.tail.first_unapplied;
    }
    next_file_ = source.next_file;
    return {};
  }

  Status copy_messages(Inventory& source, const std::vector<Contents*>& logs,
                       const std::string& folder) {
    std::vector<std::pair<const Contents*, SpanMap::Entry>> spans;
    for (const Contents* contents : logs) {
      for (const auto& [first, entry] : contents->spans(Tier::stored).entries()) {
        spans.emplace_back(contents, entry);
      }
    }
    for (auto next = spans.begin(); next != spans.end();) {
      Compaction job(source.folder, {folder, source.next_file, Tier::stored, sizes_});
      for (; next != spans.end() && !job.full(); ++next) job.add(*next->first, next->second);
      WARREN_TRY(job.run(files_));
      for (const Loss& loss : job.finish(source)) source.find(loss.log)->lose(loss.ids);
    }
    return {};
  }

  io::FileSystem& files_;
  const Sizes sizes_;
  std::vector<Checkpoint> checkpoints_;
  FileNumber next_file_ = 0;
};

// The first layout is made from one without shards. So every shard has a checkpoint from the start,
// and one that has none is damaged.
Status make_draft(io::FileSystem& files, const Layout& old, std::uint16_t shard_count,
                  const Sizes& sizes) {
  if (old.shard_count == 0) return Resharding(files, shard_count, sizes).run(old);
  log::info("copying the stored messages from {} shards to {}", old.shard_count, shard_count);
  const Status copied = Resharding(files, shard_count, sizes).run(old);
  if (copied) return {};
  WARREN_TRY(files.remove(draft_folder));
  return Error{fmt::format("cannot go from {0} shards to {1}: {2}; WARREN_SHARDS={0} needs no copy",
                           old.shard_count, shard_count, copied.error().message)};
}

}  // namespace

bool has_layout(io::FileSystem& files) {
  const auto layouts = list_layouts(files);
  return layouts && !layouts->empty();
}

Status prepare_layout(io::FileSystem& files, std::uint16_t shard_count, const Sizes& sizes) {
  WARREN_CHECK(shard_count > 0);
  WARREN_TRY(files.make_folder(store_folder));
  auto layouts = list_layouts(files);
  WARREN_TRY(layouts);
  const Layout newest = layouts->empty() ? Layout{} : layouts->back();
  for (std::size_t shard = 0; shard < newest.shard_count; ++shard) {
    WARREN_TRY(check_versions(files, shard_folder(newest.folder(), shard)));
  }

  WARREN_TRY(files.remove(draft_folder));
  if (newest.shard_count != shard_count) {
    WARREN_TRY(make_draft(files, newest, shard_count, sizes));
    layouts->push_back({newest.generation + 1, shard_count});
    WARREN_TRY(files.rename(draft_folder, layouts->back().folder()));
  }
  layouts->pop_back();
  WARREN_TRY(files.sync_folder(store_folder));
  for (const Layout& replaced : *layouts) WARREN_TRY(files.remove(replaced.folder()));
  return {};
}

Result<std::string> find_shard_folder(io::FileSystem& files, ShardIndex shard) {
  const auto layouts = list_layouts(files);
  WARREN_TRY(layouts);
  if (layouts->empty() || raw(shard) >= layouts->back().shard_count) {
    return Error{fmt::format("{} has not been prepared for shard {}", store_folder, raw(shard))};
  }
  return shard_folder(layouts->back().folder(), raw(shard));
}

}  // namespace warren::storage
