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

// Copies the logs of an old layout into the draft, by their new shards.
class Resharding {
 public:
  Resharding(io::FileSystem& files, std::uint16_t shard_count)
      : files_(files), checkpoints_(shard_count) {}

  Status run(const Layout& old) {
    for (std::size_t shard = 0; shard < checkpoints_.size(); ++shard) {
      WARREN_TRY(files_.make_folder(shard_folder(draft_folder, shard)));
    }
    for (std::size_t shard = 0; shard < old.shard_count; ++shard) {
      auto recovered = recover(files_, shard_folder(old.folder(), shard), sizes_, 0);
      WARREN_TRY(recovered);
      WARREN_TRY(distribute(*recovered->inventory, recovered->tail.first_unapplied));
    }
    for (std::size_t shard = 0; shard < checkpoints_.size(); ++shard) {
      const std::string folder = shard_folder(draft_folder, shard);
      WARREN_TRY(SegmentWriter::open(files_, folder, sizes_));
      WARREN_TRY(write_checkpoint(files_, folder, checkpoints_[shard]));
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
  const Sizes sizes_{StoreOptions{}};
  std::vector<Checkpoint> checkpoints_;
  FileNumber next_file_ = 0;
};

}  // namespace

bool has_layout(io::FileSystem& files) {
  const auto layouts = list_layouts(files);
  return layouts && !layouts->empty();
}

Status prepare_layout(io::FileSystem& files, std::uint16_t shard_count) {
  WARREN_CHECK(shard_count > 0);
  WARREN_TRY(files.make_folder(store_folder));
  auto layouts = list_layouts(files);
  WARREN_TRY(layouts);
  if (layouts->empty()) return files.make_folder(Layout{1, shard_count}.folder());

  const Layout newest = layouts->back();
  WARREN_TRY(files.remove(draft_folder));
  if (newest.shard_count != shard_count) {
    log::info("copying the stored messages from {} shards to {}", newest.shard_count, shard_count);
    WARREN_TRY(Resharding(files, shard_count).run(newest));
    layouts->push_back({newest.generation + 1, shard_count});
    WARREN_TRY(files.rename(draft_folder, layouts->back().folder()));
  }
  layouts->pop_back();
  if (layouts->empty()) return {};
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
