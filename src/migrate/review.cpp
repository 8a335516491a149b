#include "migrate/review.h"

#include <fmt/core.h>

#include "migrate/source.h"
#include "migrate/transfer.h"

namespace warren::migrate {
namespace {

// Below it, a few crashes of this program would use up a sound message's deliveries.
constexpr std::uint64_t safe_delivery_limit = 5;

std::string obstacle_to_taking(const Job& job, const Options& options,
                               std::uint64_t message_bytes_max) {
  if (job.delivery_limit.value_or(UINT64_MAX) < safe_delivery_limit &&
      !options.moves_despite_delivery_limits) {
    return fmt::format(
        "its delivery limit is below {}, so the source might drop what a crash gives back. Add "
        "--despite-delivery-limits to take that risk",
        safe_delivery_limit);
  }
  if (options.dry_run && job.mean_body_bytes > message_bytes_max) {
    return fmt::format("it holds a message above Warren's max_message_size of {}",
                       message_bytes_max);
  }
  return consumers_obstacle(job, options.moves_despite_consumers);
}

}  // namespace

void hold_back_unsafe(Jobs& jobs, const Options& options, std::uint64_t message_bytes_max) {
  for (auto& [queue, job] : jobs) {
    if (job.is_movable()) job.obstacle = obstacle_to_taking(job, options, message_bytes_max);
  }
}

void note_effects(const Jobs& jobs, std::uint64_t message_bytes_max, Findings& notes) {
  const std::string may_be_large = fmt::format(
      "a message above Warren's max_message_size of {} would stay, with those behind it. These "
      "hold enough bytes for one",
      message_bytes_max);
  for (const auto& entry : jobs) {
    const Job& job = entry.second;
    const auto note_if = [&](bool applies, std::string_view reason) {
      if (applies) notes.add(std::string(reason), describe(entry.first));
    };
    note_if(job.obstacle.empty() && job.consumers > 0,
            "consumers are still attached at the source");
    if (!job.is_movable()) continue;
    note_if(job.has_message_ttl, "a message's time to live starts anew in Warren");
    note_if(job.expires, "the queue expires, with its messages, unless it is used in time");
    note_if(job.delivery_limit.has_value(),
            "a crash costs the messages on their way one of their limited deliveries");
    note_if(job.body_bytes > message_bytes_max, may_be_large);
    note_if(job.ready > job.length_max.value_or(UINT64_MAX) ||
                job.body_bytes > job.body_bytes_max.value_or(UINT64_MAX),
            "not all messages fit the queue's length limit in Warren, and the rest would stay");
  }
}

Findings what_stays(const Jobs& jobs, Moment moment) {
  Findings stays;
  for (const auto& entry : jobs) {
    const Job& job = entry.second;
    const auto add = [&](std::string reason, std::optional<std::uint64_t> count) {
      stays.add(std::move(reason),
                fmt::format("{}: {}", describe(entry.first),
                            count ? counted(*count, "message") : "an unknown number of messages"));
    };
    if (job.unacked > 0) add("clients hold them unacked. Stop those clients", job.unacked);
    if (!job.obstacle.empty() && job.ready != 0U) add(job.obstacle, job.ready);
    if (moment == Moment::after && job.is_movable()) {
      add("they arrived during the move. Stop the publishers", job.ready);
    }
  }
  return stays;
}

}  // namespace warren::migrate
