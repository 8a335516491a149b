#include "fakes/fake_loop.h"

#include <algorithm>
#include <utility>

namespace warren::fakes {
namespace {

constexpr std::int64_t million = 1'000'000;
constexpr WallMillis wall_millis_at_start = 1'800'000'000'000;
// Long enough for events to share a turn now and then. It also makes time pass for a busy loop.
constexpr Latency wake_up{1us, 10us};

}  // namespace

DriftingClock::DriftingClock(Timeline& timeline)
    : timeline_(timeline), offset_(timeline.random().between(1h, 1000h)) {
  const std::uint64_t most = timeline.options().clock_drift_ppm_max;
  drift_ppm_ = static_cast<std::int64_t>(timeline.random().below(2 * most + 1) - most);
}

Duration DriftingClock::elapsed() const {
  const Duration truly = timeline_.now().time_since_epoch();
  return truly + truly * drift_ppm_ / million;
}

Instant DriftingClock::now() const {
  return std::max(floor_, Instant(offset_ + elapsed()));
}

void DriftingClock::step(Duration step) {
  floor_ = now();
  offset_ = floor_.time_since_epoch() - elapsed() + step;
}

WallMillis DriftingClock::wall_millis() const {
  return wall_millis_at_start + (elapsed() + wall_offset_) / 1ms;
}

Instant DriftingClock::true_time_of(Instant reading) const {
  const Instant shown = reading <= floor_ ? now() : Instant(offset_ + elapsed());
  const Duration ahead = std::clamp(reading, shown, shown + 1h) - shown;
  return timeline_.now() + ahead - ahead * drift_ppm_ / (million + drift_ppm_) + wake_up.least;
}

void FakeLoop::install(std::unique_ptr<io::Actor> actor) {
  actor_ = std::move(actor);
  post([] {});
}

void FakeLoop::post(std::function<void()> task) {
  if (stopped_) return;
  inbox_.push_back(std::move(task));
  if (inbox_.size() == 1) want_turn_at(timeline_.now() + timeline_.draw(wake_up));
}

void FakeLoop::deliver(io::Parcel parcel) {
  timeline_.trace_bytes(parcel.fields);
  for (const Bytes& attachment : parcel.attachments) timeline_.trace_bytes(attachment.view());
  post([this, held = std::move(parcel)]() mutable {
    if (actor_) actor_->on_parcel(std::move(held));
  });
}

void FakeLoop::call(const std::function<void()>& task) {
  task();
  end_turn();
}

void FakeLoop::set_paused(bool paused) {
  if (std::exchange(paused_, paused) && !paused) want_turn_at(timeline_.now());
}

void FakeLoop::stop() {
  stopped_ = true;
  inbox_.clear();
}

void FakeLoop::want_turn_at(Instant time) {
  turn_at_ = std::min(turn_at_, time);
  if (turn_at_ >= (alarms_.empty() ? never : alarms_.back())) return;
  alarms_.push_back(turn_at_);
  timeline_.at(turn_at_, [this] { on_alarm(); });
}

void FakeLoop::on_alarm() {
  alarms_.pop_back();
  if (stopped_ || paused_) return;
  if (turn_at_ > timeline_.now()) {
    want_turn_at(turn_at_);
    return;
  }
  for (const auto& task : std::exchange(inbox_, {})) task();
  end_turn();
}

void FakeLoop::end_turn() {
  const Instant wanted = actor_ ? actor_->end_turn() : never;
  timeline_.on_turn_ended(machine_, address_.shard);
  turn_at_ = never;
  if (!inbox_.empty()) {
    want_turn_at(timeline_.now() + wake_up.least);
  } else if (wanted != never) {
    want_turn_at(clock_.true_time_of(wanted));
  }
}

void FakeWorker::submit(std::function<void()> work, std::function<void()> done) {
  if (loop_.is_stopped()) return;
  jobs_.push_back({std::move(work), std::move(done)});
  if (jobs_.size() == 1) start_job();
}

void FakeWorker::start_job() {
  timeline_.after(timeline_.draw(drive_.latency), [this] { finish_job(); });
}

void FakeWorker::go_on() {
  if (std::exchange(is_waiting_for_drive_, false)) start_job();
}

void FakeWorker::finish_job() {
  is_waiting_for_drive_ = drive_.is_hung;
  if (jobs_.empty() || is_waiting_for_drive_) return;
  Job job = std::move(jobs_.front());
  jobs_.pop_front();
  if (!jobs_.empty()) start_job();
  std::exchange(job.work, nullptr)();
  if (job.done) loop_.post(std::exchange(job.done, nullptr));
  after_work_();
}

void FakeWorker::rush() {
  if (!jobs_.empty()) jobs_.front().work();
}

}  // namespace warren::fakes
