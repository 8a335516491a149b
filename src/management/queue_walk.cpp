#include "management/queue_walk.h"

#include <fmt/core.h>

#include <chrono>
#include <ctime>

namespace warren::management {
namespace {

constexpr Duration walk_slice = 500us;
// Only a pattern that backtracks without end comes near it.
constexpr std::chrono::seconds walk_work_max = 5s;

// Unlike the time that passes, this does not grow with the machine's load.
Duration processor_time_of_thread() {
  timespec used{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
  return std::chrono::seconds(used.tv_sec) + Duration(used.tv_nsec);
}

struct QueueWalk {
  CallPointer call;
  std::unique_ptr<QueueVisitor> visitor;
  std::vector<QueueId> remaining;
  Duration worked{};
};

void walk_one_slice(const std::shared_ptr<QueueWalk>& walk) {
  Call& call = *walk->call;
  const definitions::Catalog& catalog = call.catalog();
  const Duration worked_before = processor_time_of_thread();
  const Instant until = std::chrono::steady_clock::now() + walk_slice;
  while (!walk->remaining.empty() && std::chrono::steady_clock::now() < until) {
    if (const auto* queue = catalog.queue(walk->remaining.back())) walk->visitor->visit(*queue);
    walk->remaining.pop_back();
  }
  walk->worked += processor_time_of_thread() - worked_before;

  if (walk->remaining.empty()) return call.answer_json(walk->visitor->answer());
  if (walk->worked > walk_work_max) {
    return call.refuse(bad_request(
        fmt::format("looking at every queue takes over {} s: a policy's pattern is too costly",
                    walk_work_max.count())));
  }
  call.host.on_shard([walk] { walk_one_slice(walk); });
}

}  // namespace

void walk_queues(const CallPointer& call, std::unique_ptr<QueueVisitor> visitor) {
  walk_one_slice(std::make_shared<QueueWalk>(
      QueueWalk{call, std::move(visitor), call->catalog().queue_ids()}));
}

void NameSample::add(std::string_view vhost, std::string_view name,
                     definitions::ResourceKind kind) {
  add_unnamed(kind);
  using View = std::tuple<definitions::ResourceKind, std::string_view, std::string_view>;
  if (first_.size() == size_max && View(*first_.rbegin()) < View(kind, vhost, name)) return;
  first_.emplace(kind, vhost, name);
  if (first_.size() > size_max) first_.erase(std::prev(first_.end()));
}

void NameSample::add_unnamed(definitions::ResourceKind kind) {
  ++(kind == definitions::ResourceKind::queue ? queue_count_ : exchange_count_);
}

json::object NameSample::to_json() const {
  json::array sample;
  for (const auto& [kind, vhost, name] : first_) {
    sample.emplace_back(json::object{{"vhost", vhost}, {"name", name}, {"kind", name_of(kind)}});
  }
  return {{"queue_count", queue_count_},
          {"exchange_count", exchange_count_},
          {"sample", std::move(sample)}};
}

}  // namespace warren::management
