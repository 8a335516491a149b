#include "shard/disk_watch.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "controller/timing.h"

namespace warren::shard {

bool DiskWatch::probe(storage::Store& store) {
  constexpr int probes_max = controller::probe_patience / controller::probe_interval;
  const bool was_stalled = probes_without_progress_ == probes_max;
  const bool has_moved = std::exchange(reached_, store.reached()) != store.reached();
  const bool is_done = reached_ >= awaited_;
  probes_without_progress_ =
      has_moved || is_done ? 0 : std::min(probes_without_progress_ + 1, probes_max);
  if (is_done) awaited_ = store.sync_all();

  const bool is_stalled = probes_without_progress_ == probes_max;
  if (is_stalled && !was_stalled) {
    log::error("the disk has finished no write for {} s. Other nodes take over if they can",
               controller::probe_patience / 1s);
  } else if (was_stalled && !is_stalled) {
    log::info("the disk finishes writes again");
  }
  return is_stalled;
}

}  // namespace warren::shard
