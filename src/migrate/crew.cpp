#include "migrate/crew.h"

#include <algorithm>
#include <deque>
#include <vector>

#include "migrate/lane.h"
#include "migrate/progress.h"

namespace warren::migrate {
namespace {

using client::read_clock;

class Crew {
 public:
  Crew(client::Poller& poller, const Lane::Terms& terms, Jobs& jobs)
      : poller_(poller), terms_(terms) {
    for (auto& entry : jobs) {
      const Job& job = entry.second;
      if (terms.only_counts ? !job.obstacle.empty() : !job.is_movable()) continue;
      waiting_.push_back(&entry);
      total_.messages += job.ready.value_or(0);
    }
    total_.queues = waiting_.size();
    while (lanes_.size() < std::min<std::size_t>(terms.options.parallel, waiting_.size())) {
      lanes_.emplace_back(poller, terms, lanes_.size());
    }
  }

  Status run(const std::atomic<bool>& stop) {
    std::optional<Progress> progress;
    if (!terms_.only_counts) progress.emplace(total_, read_clock());
    while (true) {
      const Instant now = read_clock();
      if (stop || !status_) wind_down();
      for (Lane& lane : lanes_) attend(lane, now);
      if (!any_lane([](const Lane& lane) { return lane.job() != nullptr; })) break;
      if (progress) {
        progress->show(done_, any_lane([](const Lane& lane) { return lane.is_blocked(); }), now);
      }
      WARREN_TRY(poller_.wait(now + tick));
    }
    if (progress) progress->finish(done_, read_clock());
    WARREN_TRY(say_goodbye());
    return status_;
  }

 private:
  static constexpr Duration tick = 50ms;

  bool any_lane(const auto& test) const { return std::any_of(lanes_.begin(), lanes_.end(), test); }

  // Hands the lane its next job as soon as it has ended one.
  void attend(Lane& lane, Instant now) {
    do {
      if (lane.job() == nullptr && !waiting_.empty()) {
        lane.begin(*waiting_.front(), now);
        waiting_.pop_front();
      }
      advance(lane, now);
    } while (lane.job() == nullptr && !waiting_.empty());
  }

  void advance(Lane& lane, Instant now) {
    Jobs::value_type* const job = lane.job();
    const std::optional<Lane::Setback> setback = lane.advance(now);
    done_.messages += lane.take_moved();
    if (job != nullptr && lane.job() == nullptr) ++done_.queues;
    if (!setback) return;
    if (setback->reach == Lane::Setback::Reach::run) {
      if (status_) status_ = Error{setback->reason};
      return waiting_.clear();
    }
    job->second.obstacle = setback->reason;
    while (!waiting_.empty() && waiting_.front()->first.vhost == job->first.vhost) {
      waiting_.front()->second.obstacle = setback->reason;
      waiting_.pop_front();
    }
  }

  void wind_down() {
    waiting_.clear();
    for (Lane& lane : lanes_) lane.wind_down();
  }

  // The source has handled every ack once it has answered.
  Status say_goodbye() {
    constexpr Duration goodbye_time_max = 10s;
    const Instant deadline = read_clock() + goodbye_time_max;
    for (Lane& lane : lanes_) lane.close();
    while (true) {
      const Instant now = read_clock();
      for (Lane& lane : lanes_) lane.advance(now);
      if (now > deadline || !any_lane([](const Lane& lane) { return lane.is_closing(); }))
        return {};
      WARREN_TRY(poller_.wait(now + tick));
    }
  }

  client::Poller& poller_;
  const Lane::Terms& terms_;
  std::deque<Jobs::value_type*> waiting_;  // In order of vhosts, so that connections last.
  std::deque<Lane> lanes_;
  Progress::Figures total_;
  Progress::Figures done_;
  Status status_;
};

Status run_crew(Jobs& jobs, const Lane::Terms& terms, const std::atomic<bool>& stop) {
  auto poller = client::Poller::create();
  WARREN_TRY(poller);
  return Crew(*poller, terms, jobs).run(stop);
}

}  // namespace

Status count_queues(Jobs& jobs, const Options& options) {
  return run_crew(jobs, {.options = options, .only_counts = true}, /*stop=*/false);
}

Status move_queues(Jobs& jobs, const Options& options, std::uint64_t message_bytes_max,
                   const std::atomic<bool>& stop) {
  return run_crew(
      jobs, {options, {options.window, message_bytes_max, options.moves_despite_consumers}}, stop);
}

}  // namespace warren::migrate
