#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <vector>

#include "fakes/timeline.h"
#include "io/actor.h"

namespace warren::fakes {

// Shows the true time with an offset, and runs a little fast or slow.
class DriftingClock final : public io::Clock {
 public:
  explicit DriftingClock(Timeline& timeline);

  Instant now() const override;
  WallMillis wall_millis() const override;
  // The true time by which this clock has reached `reading`; at most an hour ahead.
  Instant true_time_of(Instant reading) const;
  void step(Duration step);
  void step_wall(Duration step) { wall_offset_ += step; }

 private:
  Duration elapsed() const;
  const Timeline& timeline_;
  Duration offset_;
  Duration wall_offset_{};
  Instant floor_;  // After a step back, it shows this until it has caught up.
  std::int64_t drift_ppm_ = 0;
};

// An event loop. It outlives its process, stopped, so that late events may still point to it.
class FakeLoop {
 public:
  FakeLoop(Timeline& timeline, const DriftingClock& clock, Machine machine, io::Address address)
      : timeline_(timeline), clock_(clock), machine_(machine), address_(address) {}

  Machine machine() const { return machine_; }
  io::Address address() const { return address_; }
  bool is_stopped() const { return stopped_; }
  bool is_paused() const { return paused_; }

  void install(std::unique_ptr<io::Actor> actor);
  // Null if it has none.
  io::Actor* actor() { return actor_.get(); }
  void post(std::function<void()> task);
  void deliver(io::Parcel parcel);
  void call(const std::function<void()>& task);
  void set_paused(bool paused);
  // Drops its pending events and takes no more.
  void stop();
  void destroy_actor() { actor_.reset(); }

 private:
  void want_turn_at(Instant time);
  void on_alarm();
  void end_turn();

  Timeline& timeline_;
  const DriftingClock& clock_;
  Machine machine_;
  io::Address address_;
  std::unique_ptr<io::Actor> actor_;
  std::vector<std::function<void()>> inbox_;
  Instant turn_at_ = never;
  std::vector<Instant> alarms_;  // Those on the timeline, the earliest last.
  bool paused_ = false;
  bool stopped_ = false;
};

// How a machine's disk behaves towards its workers.
struct Drive {
  Latency latency;
  bool is_hung = false;
};

// Runs each job all at once, when its latency has passed.
class FakeWorker final : public io::Worker {
 public:
  // `drive` is read for each job. `after_work` runs after each job's work, before its `done`.
  FakeWorker(Timeline& timeline, FakeLoop& loop, const Drive& drive,
             std::function<void()> after_work)
      : timeline_(timeline), loop_(loop), drive_(drive), after_work_(std::move(after_work)) {}

  void submit(std::function<void()> work, std::function<void()> done) override;
  // Does the work of the job that is under way, if any, and never its `done`.
  void rush();
  // The drive may have stopped hanging.
  void go_on();
  void drop_jobs() { jobs_.clear(); }

 private:
  struct Job {
    std::function<void()> work;
    std::function<void()> done;
  };

  void start_job();
  void finish_job();

  Timeline& timeline_;
  FakeLoop& loop_;
  const Drive& drive_;
  std::function<void()> after_work_;
  std::deque<Job> jobs_;
  bool is_waiting_for_drive_ = false;
};

}  // namespace warren::fakes
