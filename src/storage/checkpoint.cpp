#include "storage/checkpoint.h"

#include "base/codec.h"
#include "base/log.h"
#include "storage/ranges.h"

namespace warren::storage {
namespace {

constexpr io::FileFormat checkpoint_format{"WARRENCP", format_version};

bool is_sound_image(const LogImage& image) {
  const auto is_sound = [](const Span& span) {
    return span.ids.count > 0 && is_well_formed(span.ids) && span.extent.bytes_per_message > 0;
  };
  return are_well_formed(image.live) && are_well_formed(image.staged) &&
         std::all_of(image.spans.begin(), image.spans.end(), is_sound);
}

std::optional<Checkpoint> checkpoint_in(std::string_view file) {
  const auto body = body_in(checkpoint_format, file);
  auto checkpoint = body ? decoded<Checkpoint>(*body) : std::nullopt;
  if (!checkpoint) return std::nullopt;
  const std::vector<LogImage>& logs = checkpoint->logs;
  if (!std::all_of(logs.begin(), logs.end(), is_sound_image)) return std::nullopt;
  return checkpoint;
}

}  // namespace

Result<CheckpointFiles> CheckpointFiles::open(io::FileSystem& files, const std::string& folder,
                                              const Sizes& sizes) {
  CheckpointFiles opened;
  opened.folder_ = folder;
  opened.spare_bytes_ = sizes.growth_bytes;
  for (std::size_t copy = 0; copy < opened.copies_.size(); ++copy) {
    auto file = files.open(fmt::format("{}/checkpoint-{}", folder, copy), io::FileMode::create);
    WARREN_TRY(file);
    opened.copies_[copy] = std::move(*file);
  }
  WARREN_TRY(files.sync_folder(folder));
  return opened;
}

Result<std::optional<Checkpoint>> CheckpointFiles::read() {
  for (std::size_t copy = 0; copy < copies_.size(); ++copy) {
    const auto contents = read_whole(*copies_[copy]);
    WARREN_TRY(contents);
    if (auto checkpoint = checkpoint_in(contents->view())) {
      // A killed process may have left it in the page cache.
      WARREN_TRY(copies_[copy]->sync());
      trusted_ = copy;
      return checkpoint;
    }
    log::warning("{}/checkpoint-{} is damaged, or its writing was cut short", folder_, copy);
  }
  return std::nullopt;
}

Status CheckpointFiles::write(const Checkpoint& checkpoint) {
  const std::string contents = enveloped(checkpoint_format, encoded(checkpoint));
  for (const auto& copy : copies_) WARREN_TRY(make_room(*copy, contents.size()));
  for (std::size_t count = 0; count < copies_.size(); ++count) {
    const std::size_t other = 1 - trusted_;
    WARREN_TRY(copies_[other]->write(0, contents));
    WARREN_TRY(copies_[other]->sync());
    trusted_ = other;
  }
  return {};
}

Status CheckpointFiles::make_room(io::File& file, std::uint64_t needed_bytes) const {
  const auto size = file.size();
  WARREN_TRY(size);
  const std::uint64_t spare_bytes = needed_bytes + spare_bytes_;
  if (*size >= needed_bytes + spare_bytes / 2) return {};
  if (file.truncate(aligned_up(needed_bytes + spare_bytes)) || *size >= needed_bytes) return {};
  return file.truncate(needed_bytes);
}

}  // namespace warren::storage
