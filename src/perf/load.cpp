#include "perf/load.h"

#include <fmt/core.h>

#include <algorithm>
#include <deque>
#include <span>

#include "perf/consumer.h"
#include "perf/publisher.h"
#include "perf/stopwatch.h"

namespace warren::perf {
namespace {

using State = Connection::State;
constexpr Duration tick_interval = 50ms;

// Runs connections that carry no load until each has reached `goal`.
Status await_state(Poller& poller, std::span<Connection* const> connections, State goal,
                   Instant deadline = never) {
  for (;;) {
    const Instant now = read_clock();
    bool reached = true;
    for (Connection* connection : connections) {
      connection->tick(now);
      connection->flush();
      if (connection->state() == State::failed) return connection->failure();
      reached = reached && connection->state() == goal;
    }
    if (reached) return {};
    if (now > deadline) return Error{"the broker did not answer in time"};
    WARREN_TRY(poller.wait(now + tick_interval));
  }
}

// Tries each URI once, if the run is one that reconnects.
Status run_errand(Poller& poller, Errand& errand, const Options& options) {
  Connection* const connection = &errand;
  for (std::size_t attempt = 1;; ++attempt) {
    errand.open(read_clock());
    Status status = await_state(poller, {&connection, 1}, State::closed);
    if (status || !options.reconnect || attempt >= options.publisher_uris.size()) return status;
  }
}

class Load {
 public:
  Load(Poller& poller, const Options& options, const Topology& topology, std::uint16_t run,
       Report& report)
      : poller_(poller),
        options_(options),
        report_(report),
        tally_(run, options.copies(), options.priority_max),
        bodies_(options.body_bytes) {
    const auto add_consumers = [&](Consumer::Job job) {
      for (std::size_t i = 0; i < options.consumers; ++i) {
        connections_.push_back(&consumers_.emplace_back(poller, options, topology, i, job, tally_));
      }
    };
    add_consumers(options.replies == Replies::none ? Consumer::Job::count : Consumer::Job::reply);
    if (options.rejects) add_consumers(Consumer::Job::reject);
    for (std::size_t i = 0; i < options.publishers; ++i) {
      connections_.push_back(
          &publishers_.emplace_back(poller, options, topology, i, bodies_, tally_));
    }
  }

  // `backlog` is what the queues held beforehand.
  Status run(std::uint64_t backlog, const std::atomic<bool>& stop) {
    if (options_.count > 0 || options_.drain_only)
      goal_ = options_.count > 0 ? options_.count : backlog;
    if (publishers_.empty()) tally_.deliveries_max = goal_;
    // Consumers alone may get their first messages at once, so the clock starts before them.
    start_ = read_clock();
    for (Connection* connection : connections_) connection->open(start_);
    WARREN_TRY(await_state(poller_, connections_, State::ready));
    if (!publishers_.empty()) start_ = read_clock();

    Stopwatch stopwatch(options_, tally_, report_, start_);
    WARREN_TRY(drive(stopwatch, stop));
    for (Publisher& publisher : publishers_) publisher.note_confirm_gap(read_clock());
    stopwatch.finish();
    report_.findings = tally_.ledger.findings();
    return close();
  }

 private:
  Status drive(Stopwatch& stopwatch, const std::atomic<bool>& stop) {
    for (Instant tick_due = start_;;) {
      const Instant now = read_clock();
      stopwatch.update(now, blocked() ? "  blocked by the broker" : "");
      const bool loading = !stop && !stopwatch.time_is_up() && progress() < goal_;
      if (!loading && drained()) return {};
      if (stalled(loading, now - stopwatch.progress_at())) return give_up(loading);

      const bool ticks = now >= tick_due;
      if (ticks) tick_due = now + tick_interval;
      WARREN_TRY(tend_connections(now, ticks));
      const Instant publish_due = loading ? publish() : never;
      WARREN_TRY(poller_.wait(std::min({publish_due, tick_due, stopwatch.next_boundary()})));
    }
  }

  Status tend_connections(Instant now, bool ticks) {
    if (ticks) {
      for (Consumer& consumer : consumers_) consumer.settle_if_slow();
    }
    for (Connection* connection : connections_) {
      if (ticks) connection->tick(now);
      connection->flush();
      if (connection->state() != State::failed) continue;
      if (!options_.reconnect) return connection->failure();
      if (connection->was_ready()) {
        fmt::print(stderr, "{}; reconnecting\n", connection->failure().message);
        ++report_.reconnects;
      }
      if (connection->was_ready() || ticks) connection->open(now);
    }
    return {};
  }

  // Gives each publisher a turn, and returns when the next is due.
  Instant publish() {
    Instant due = never;
    // Whoever goes first may take the whole allowance, so the next turn starts after the last
    // taker.
    for (std::size_t i = 0, first = next_publisher_; i < publishers_.size(); ++i) {
      const std::size_t index = (first + i) % publishers_.size();
      if (publishers_[index].publish(allowance(), start_) > 0) next_publisher_ = index + 1;
      due = std::min(due, publishers_[index].next_due(start_));
    }
    if (progress() == goal_) return start_;
    return allowance() > 0 ? due : never;
  }

  std::uint64_t allowance() const {
    const std::uint64_t left = goal_ - tally_.counts.published;
    if (options_.in_flight_max == 0) return left;
    return std::min(left, options_.in_flight_max - std::min(options_.in_flight_max, in_flight()));
  }

  std::uint64_t in_flight() const {
    const std::uint64_t expected =
        tally_.counts.published - tally_.counts.nacked - tally_.abandoned;
    return expected - std::min(expected, tally_.arrived / options_.copies());
  }

  // What counts towards the goal.
  std::uint64_t progress() const {
    return publishers_.empty() ? tally_.counts.delivered : tally_.counts.published;
  }

  bool blocked() const {
    return std::any_of(publishers_.begin(), publishers_.end(),
                       [](const Publisher& publisher) { return publisher.blocked(); });
  }

  bool drained() const {
    if (options_.confirms() && tally_.unconfirmed() > 0) return false;
    if (consumers_.empty()) return true;
    // Messages that were nacked or abandoned may arrive too, and make up the numbers.
    return in_flight() == 0 && (!options_.traceable() || tally_.ledger.findings().lost == 0);
  }

  bool stalled(bool loading, Duration idle) const {
    if (loading && (options_.duration > 0s || blocked())) return false;
    // The slowest rate leaves a second between messages.
    return idle > options_.patience + (loading && options_.rate > 0 ? 1s : 0s);
  }

  // What the consumers did not get counts as lost only if they were there to get it.
  Status give_up(bool loading) {
    for (const Connection* connection : connections_) {
      if (connection->state() != State::ready) return connection->failure();
    }
    if (loading) {
      report_.shortfall = fmt::format("stalled after {} of {} messages", progress(), goal_);
    } else if (options_.confirms() && tally_.unconfirmed() > 0) {
      report_.shortfall =
          fmt::format("no confirm came for {} of the messages{}", tally_.unconfirmed(),
                      blocked() ? ": the broker is blocking publishers" : "");
    }
    return {};
  }

  Status close() {
    // A broker does not read from a connection that it has blocked.
    std::erase_if(connections_, [](const Connection* connection) { return connection->blocked(); });
    for (Connection* connection : connections_) connection->close();
    const Status status =
        await_state(poller_, connections_, State::closed, read_clock() + options_.patience);
    if (!status && !report_.shortfall && !options_.reconnect) {
      report_.shortfall = "could not close cleanly: " + status.error().message;
    }
    return {};
  }

  Poller& poller_;
  const Options& options_;
  Report& report_;
  Tally tally_;
  BodyFrames bodies_;
  std::deque<Consumer> consumers_;
  std::deque<Publisher> publishers_;
  std::vector<Connection*> connections_;
  std::uint64_t goal_ = UINT64_MAX;
  std::size_t next_publisher_ = 0;
  Instant start_;
};

void clean_up(Poller& poller, const Options& options, const Topology& topology) {
  std::vector<std::string> requests = topology.clean_up();
  if (requests.empty()) return;
  Errand errand(poller, options, std::move(requests));
  if (const Status status = run_errand(poller, errand, options); !status) {
    fmt::print(stderr, "could not delete the run's queues, such as {}: {}\n", topology.queue(0),
               status.error().message);
  }
}

}  // namespace

Result<Report> run_load(const Options& options, std::uint64_t run_id,
                        const std::atomic<bool>& stop) {
  Result<Poller> poller = Poller::create();
  WARREN_TRY(poller);
  const Topology topology(options, run_id);
  Errand set_up(*poller, options, topology.set_up());
  Status status = run_errand(*poller, set_up, options);
  Report report{.set_up = set_up.elapsed()};
  if (status && options.publishers + options.consumers > 0) {
    status = Load(*poller, options, topology, static_cast<std::uint16_t>(run_id), report)
                 .run(set_up.messages_found(), stop);
  }
  if (set_up.was_ready()) clean_up(*poller, options, topology);
  WARREN_TRY(status);
  return report;
}

}  // namespace warren::perf
