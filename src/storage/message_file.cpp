#include "storage/message_file.h"

#include <algorithm>
#include <charconv>

#include "base/checksum.h"
#include "base/codec.h"
#include "io/trouble.h"
#include "storage/ranges.h"

namespace warren::storage {
namespace {

constexpr io::FileFormat message_file_format{"WARRENMS", format_version};
constexpr std::string_view message_file_suffix = ".messages";
constexpr std::size_t write_buffer_bytes = 256 << 10;

std::uint64_t packed_bytes_of(const std::vector<Run>& runs) {
  std::uint64_t bytes = 0;
  for (const Run& run : runs) bytes += run.batch.bytes.size();
  return bytes;
}

// A block is read whole, so each reader must have room for one. But so is the index.
std::uint64_t choose_block_bytes(const Destination& destination, std::uint64_t extent_bytes) {
  constexpr std::uint64_t blocks_wanted_max = 512;
  const Sizes& sizes = destination.sizes;
  const std::uint64_t bytes =
      std::max(sizes.load_bytes_among(destination.backlog_count), extent_bytes / blocks_wanted_max);
  return std::clamp(bytes, sizes.small_block_bytes, sizes.block_bytes);
}

class MessageFileWriter {
 public:
  MessageFileWriter(std::unique_ptr<io::File> file, FileNumber number)
      : file_(std::move(file)), number_(number), buffer_(io::preamble_of(message_file_format)) {}

  Result<Extent> write_extent(std::vector<Run> runs, std::uint64_t block_bytes) {
    std::sort(runs.begin(), runs.end(),
              [](const Run& left, const Run& right) { return left.first < right.first; });
    const std::uint64_t start = position();
    std::uint64_t count = 0;
    for (Run& run : runs) {
      count += run.batch.count;
      while (run.batch.count > 0) {
        add_to_block(run.take_front(run.batch.count, block_bytes - packed_bytes_));
        if (packed_bytes_ >= block_bytes) WARREN_TRY(end_block());
      }
    }
    if (!heads_.empty()) WARREN_TRY(end_block());

    const std::string index = encoded(std::exchange(blocks_, {}));
    Extent extent{number_, position(), static_cast<std::uint32_t>(index.size()), checksum(index)};
    // Twice, so that one bad byte costs no more than one block.
    WARREN_TRY(put(index));
    WARREN_TRY(put(index));
    extent.bytes_per_message = (position() - start + count - 1) / count;
    return extent;
  }

  // Returns the size of the extents.
  Result<std::uint64_t> finish(Tier tier) {
    WARREN_TRY(file_->write(written_bytes_, buffer_));
    if (tier == Tier::stored) WARREN_TRY(file_->sync());
    return position() - io::preamble_bytes;
  }

 private:
  std::uint64_t position() const { return written_bytes_ + buffer_.size(); }

  // Joins the run to the one before if it can, so that runs of one are read back as long ones.
  void add_to_block(Run run) {
    const RunHead head = RunHead::of(run);
    RunHead* last = heads_.empty() ? nullptr : &heads_.back();
    if (last != nullptr && last->first + last->count == head.first &&
        last->persistent == head.persistent && last->expires_at == head.expires_at) {
      last->count += head.count;
      last->packed_bytes += head.packed_bytes;
      last->body_bytes += head.body_bytes;
    } else {
      heads_.push_back(head);
    }
    packed_bytes_ += head.packed_bytes;
    packed_.push_back(std::move(run.batch.bytes));
  }

  Status end_block() {
    const std::string heads = encoded(heads_);
    IndexedBlock block{heads_[0].first, position(), heads.size() + packed_bytes_, checksum(heads)};
    WARREN_TRY(put(heads));
    for (const Bytes& part : packed_) {
      block.checksum = checksum(part.view(), block.checksum);
      WARREN_TRY(put(part.view()));
    }
    blocks_.push_back(block);
    heads_.clear();
    packed_.clear();
    packed_bytes_ = 0;
    return {};
  }

  Status put(std::string_view bytes) {
    if (buffer_.size() + bytes.size() <= write_buffer_bytes) {
      buffer_.append(bytes);
      return {};
    }
    const std::array<std::string_view, 2> parts{buffer_, bytes};
    WARREN_TRY(file_->write(written_bytes_, parts));
    written_bytes_ += buffer_.size() + bytes.size();
    buffer_.clear();
    return {};
  }

  std::unique_ptr<io::File> file_;
  FileNumber number_;
  std::uint64_t written_bytes_ = 0;
  std::string buffer_;

  std::vector<IndexedBlock> blocks_;  // Of the extent being written.
  std::vector<RunHead> heads_;        // Of the block being gathered.
  std::vector<Bytes> packed_;
  std::uint64_t packed_bytes_ = 0;
};

Status write_message_file(io::FileSystem& files, const Destination& destination, RunsByLog& runs,
                          Written& written) {
  const FileNumber number = destination.first_file + written.file_bytes.size();
  auto file = files.open(message_file_path(destination.folder, number), io::FileMode::create);
  WARREN_TRY(file);
  MessageFileWriter writer(std::move(*file), number);
  for (auto& [log, of_log] : runs) {
    const std::uint64_t block_bytes = choose_block_bytes(destination, packed_bytes_of(of_log));
    const auto extent = writer.write_extent(std::move(of_log), block_bytes);
    WARREN_TRY(extent);
    written.extents[log] = *extent;
  }
  const auto size = writer.finish(destination.tier);
  WARREN_TRY(size);
  written.file_bytes[number] = *size;
  return {};
}

Status write_by_size(io::FileSystem& files, const Destination& destination, RunsByLog runs,
                     Written& written) {
  RunsByLog sharing;
  while (!runs.empty()) {
    auto log = runs.extract(runs.begin());
    const std::uint64_t size = packed_bytes_of(log.mapped());
    // The definitions hold password hashes, which must not linger in a queue's file.
    if (size < destination.sizes.own_file_bytes && log.key() != definitions_log) {
      sharing.insert(std::move(log));
      continue;
    }
    RunsByLog alone;
    alone.insert(std::move(log));
    WARREN_TRY(write_message_file(files, destination, alone, written));
  }
  if (!sharing.empty()) WARREN_TRY(write_message_file(files, destination, sharing, written));
  if (destination.tier == Tier::spilled || written.file_bytes.empty()) return {};
  return files.sync_folder(destination.folder);
}

// Shorter than `size` if the file is.
Result<Bytes> read_part(io::File& file, std::uint64_t position, std::uint64_t size) {
  Bytes bytes = Bytes::allocate(size);
  const auto read = io::read_around_damage(file, position, {bytes.writable(), size});
  WARREN_TRY(read);
  return bytes.slice(0, *read);
}

// The blocks are in id order, and lie one after another up to their index.
bool is_index_of(const Extent& extent, const std::vector<IndexedBlock>& blocks) {
  std::uint64_t end = extent.index_position;
  for (auto block = blocks.rbegin(); block != blocks.rend(); end = block++->position) {
    if (block->position >= end || block->bytes != end - block->position) return false;
    if (block != blocks.rbegin() && block->first >= std::prev(block)->first) return false;
  }
  return true;
}

void collect_runs(Bytes block, ExtentReader::Found& found) {
  std::vector<RunHead> heads;
  Decoder decoder(block.view());
  decoder(heads);
  block.remove_prefix(block.size() - decoder.rest().size());
  for (const RunHead& head : heads) {
    auto run = head.take_run(block);
    if (!run) return;
    if (const auto ids = overlap(run->ids(), found.searched)) {
      found.runs.push_back(cut_out(*run, *ids));
    }
  }
}

}  // namespace

std::string message_file_path(const std::string& folder, FileNumber number) {
  return folder + "/" + std::to_string(number) + std::string(message_file_suffix);
}

std::optional<FileNumber> message_file_number(std::string_view name) {
  FileNumber number = 0;
  const auto parsed = std::from_chars(name.begin(), name.end(), number);
  const bool matches =
      parsed.ec == std::errc{} && std::string_view(parsed.ptr, name.end()) == message_file_suffix;
  return matches ? std::optional(number) : std::nullopt;
}

Result<Written> write_message_files(io::FileSystem& files, const Destination& destination,
                                    RunsByLog runs) {
  Written written;
  const Status outcome = write_by_size(files, destination, std::move(runs), written);
  if (outcome) return written;
  if (!io::is_shortage(outcome.error())) return outcome.error();
  // The space is wanted, and the numbers will be used again.
  for (std::size_t index = 0; index <= written.file_bytes.size(); ++index) {
    WARREN_TRY(files.remove(message_file_path(destination.folder, destination.first_file + index)));
  }
  return outcome.error();
}

Result<ExtentReader> ExtentReader::open(io::FileSystem& files, const std::string& folder,
                                        IndexPart index) {
  auto file = files.open(message_file_path(folder, index.extent.file), io::FileMode::existing);
  ExtentReader reader;
  if (!file && file.error().trouble == Trouble::unreadable) return reader;
  WARREN_TRY(file);
  reader.file_ = std::move(*file);
  reader.index_ = std::move(index);
  return reader;
}

Result<ExtentReader> ExtentReader::open(io::FileSystem& files, const std::string& folder,
                                        const Extent& extent) {
  auto reader = open(files, folder, IndexPart{extent});
  if (!reader || reader->file_ == nullptr) return reader;
  for (const std::uint64_t copy : {0, 1}) {
    const std::uint64_t position = extent.index_position + copy * extent.index_bytes;
    const auto index = read_part(*reader->file_, position, extent.index_bytes);
    WARREN_TRY(index);
    if (checksum(index->view()) != extent.index_checksum) continue;
    auto blocks = decoded<std::vector<IndexedBlock>>(index->view());
    if (!blocks || !is_index_of(extent, *blocks)) continue;
    reader->index_.blocks = std::move(*blocks);
    break;
  }
  return reader;
}

std::vector<IndexedBlock>::const_iterator ExtentReader::block_for(MessageId id) const {
  const auto starts_by_id = [id](const IndexedBlock& block) { return block.first <= id; };
  return std::prev(
      std::partition_point(index_.blocks.begin() + 1, index_.blocks.end(), starts_by_id));
}

IndexPart ExtentReader::index_from(MessageId id, std::size_t block_count) const {
  if (index_.blocks.empty()) return {};
  const auto first = block_for(id);
  const auto end = first + std::min<std::ptrdiff_t>(static_cast<std::ptrdiff_t>(block_count),
                                                    index_.blocks.end() - first);
  return {index_.extent, {first, end}, end == index_.blocks.end() ? index_.end : end->first};
}

Result<ExtentReader::Found> ExtentReader::read(IdRange range, std::uint64_t bytes_max) {
  if (index_.end < range.end()) range = between(range.first, index_.end);
  Found found{.searched = range};
  if (index_.blocks.empty()) return found;
  const auto first = block_for(range.first);
  auto end = std::next(first);
  std::uint64_t size = first->bytes;
  for (; end != index_.blocks.end() && end->first < range.end(); ++end) {
    if (size + end->bytes > bytes_max) {
      found.searched = between(range.first, end->first);
      break;
    }
    size += end->bytes;
  }

  auto rest = read_part(*file_, first->position, size);
  WARREN_TRY(rest);
  for (auto block = first; block != end && block->bytes <= rest->size(); ++block) {
    Bytes bytes = rest->slice(0, block->bytes);
    rest->remove_prefix(block->bytes);
    if (checksum(bytes.view()) == block->checksum) collect_runs(std::move(bytes), found);
  }
  return found;
}

}  // namespace warren::storage
