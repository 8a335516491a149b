#include "server/resource_watch.h"

#include <mimalloc.h>

#include <ctime>

#include "base/huge_blocks.h"
#include "base/log.h"
#include "config/machine.h"
#include "config/text.h"

// Weak, because sanitizer builds and unit tests have another allocator.
#pragma weak mi_collect
#pragma weak mi_option_get
#pragma weak mi_option_set

namespace warren::server {
namespace {

constexpr Duration measuring_interval = 250ms;
// By then the store has moved the end of a backlog out of memory.
constexpr Duration rest_duration = 5s;
constexpr std::uint64_t negligible_memory_bytes = 12 << 20;

Result<config::Watermark> read_watermark(const std::string& text, bool is_ratio, double ratio_max) {
  if (is_ratio) {
    const auto ratio = config::parse_ratio(text, ratio_max);
    if (!ratio) return ratio.error();
    return config::Watermark{.ratio = *ratio};
  }
  const auto bytes = config::parse_bytes(text);
  if (!bytes) return bytes.error();
  return config::Watermark{.bytes = *bytes};
}

void log_alarm(std::string_view resource, bool was_raised, bool is_raised,
               std::string_view figures) {
  if (is_raised && !was_raised) {
    log::warning("{} alarm: {}; publishers are blocked until it clears", resource, figures);
  } else if (was_raised && !is_raised) {
    log::info("{} alarm cleared: {}", resource, figures);
  }
}

// The allocator usually keeps freed pages until it next works near them, which may be never.
void return_pages_at_once(bool wanted) {
  if (mi_option_set == nullptr) return;
  static const long usual_delay_ms = mi_option_get(mi_option_decommit_delay);
  mi_option_set(mi_option_decommit_delay, wanted ? 0 : usual_delay_ms);
}

}  // namespace

ResourceWatch::ResourceWatch(const config::Settings& settings)
    : data_folder_(settings.data_folder),
      watermarks_(settings.watermarks),
      resources_{settings.total_memory_bytes.value_or(config::usable_memory_bytes())} {}

void return_threads_free_memory() {
  if (mi_collect != nullptr) mi_collect(true);
}

bool ResourceWatch::refresh(Instant now) {
  if (now < next_) return false;
  next_ = now + measuring_interval;
  watch_for_rest(now);
  measure();
  huge_blocks::trim(should_return_memory());
  return true;
}

// Returning pages at once slows a busy node. But the buffers that filled a backlog would stay for
// good if they were freed in the usual way, after the work has stopped.
void ResourceWatch::watch_for_rest(Instant now) {
  static_assert(CLOCKS_PER_SEC == 1'000'000);
  const Duration cpu_time = std::chrono::microseconds(std::clock());
  const Duration used = cpu_time - std::exchange(cpu_time_, cpu_time);
  if (used > measuring_interval / 4) rests_until_ = now + rest_duration;
  is_resting_ = now < rests_until_ && used < measuring_interval / 10 &&
                resources_.memory_bytes > negligible_memory_bytes;
}

void ResourceWatch::set_disk_full(bool is_full) {
  if (std::exchange(is_disk_full_, is_full) != is_full) measure();
}

void ResourceWatch::measure() {
  const oversight::Alarms before = resources_.alarms();
  const std::uint64_t total = resources_.total_memory_bytes;
  resources_ = {total, config::resident_bytes(), watermarks_.memory_bytes_max(total),
                config::free_disk_bytes(data_folder_), watermarks_.free_disk_bytes_min(total)};
  resources_.is_disk_full = is_disk_full_;
  return_pages_at_once(should_return_memory());
  const oversight::Alarms after = resources_.alarms();
  if (after == before) return;
  log_alarm("memory", before.memory, after.memory,
            fmt::format("{} bytes are in use, and the watermark is {}", resources_.memory_bytes,
                        resources_.memory_bytes_max));
  log_alarm("disk", before.disk, after.disk,
            fmt::format("{}{} bytes are free, and the limit is {}",
                        is_disk_full_ ? "the store is out of space, " : "",
                        resources_.free_disk_bytes.value_or(0), resources_.free_disk_bytes_min));
}

admin::Reply ResourceWatch::set_watermark(const admin::Request& request) {
  // The usual form is one word. The other is a keyword and then its value.
  const bool is_memory = request.op == admin::Op::set_memory_watermark;
  const std::string first = request[is_memory ? "fraction" : "size"];
  const auto second = request.find(is_memory ? "size" : "fraction");
  const std::string_view keyword = is_memory ? "absolute" : "mem_relative";
  if (second.has_value() != (first == keyword)) {
    return admin::Refusal{admin::Failure::usage,
                          fmt::format("give one value, or '{}' and a value", keyword)};
  }
  const auto watermark = read_watermark(second.value_or(first), is_memory != second.has_value(),
                                        is_memory ? 1 : config::Watermarks::disk_ratio_max);
  if (!watermark) return admin::Refusal{admin::Failure::bad_data, watermark.error().message};
  (is_memory ? watermarks_.memory : watermarks_.disk) = *watermark;
  measure();
  return admin::success();
}

}  // namespace warren::server
