#include "server/app.h"

#include <algorithm>
#include <future>
#include <numeric>

#include "admin/operations.h"
#include "definitions/planner.h"
#include "runtime/entropy.h"

namespace warren::server {
namespace {

// These steps end within about two seconds by themselves, unless a loop is stuck.
constexpr Duration step_patience = 10s;
constexpr Duration sync_patience = 60s;

Result<std::vector<definitions::Request>> first_definitions_of(const config::FirstUser& user) {
  using namespace definitions;
  const auto salt = static_cast<std::uint32_t>(runtime::secure_random_number());
  std::vector<Request> requests{
      AddVhost{user.vhost},
      AddUser{{user.name, hash_password(user.password, salt), user.tags}},
      SetPermissions{{user.name, user.vhost, user.configure, user.write, user.read}},
  };
  Catalog trial;
  for (const Request& request : requests) {
    auto edit = plan(trial, request, {});
    if (!edit) return Error{"the default_* settings are not valid: " + edit.error().text};
    trial.apply(std::move(*edit));
  }
  return requests;
}

}  // namespace

App::App(const config::Settings& settings, std::function<void()> wake)
    : settings_(settings),
      wake_(std::move(wake)),
      admitting_(settings.shard_count),
      shards_(settings.shard_count) {
  for (std::uint16_t index = 0; index < settings.shard_count; ++index) {
    shard_indexes_.push_back(ShardIndex{index});
  }
}

App::~App() {
  listener_.reset();
  loops_.reset();
}

Result<std::unique_ptr<App>> App::start(const config::Settings& settings, io::FileSystem& files,
                                        runtime::PeerPort& peer_port, std::function<void()> wake) {
  auto app = std::make_unique<App>(settings, std::move(wake));
  auto first = first_definitions_of(settings.first_user);
  if (!first) return first.error();
  app->first_definitions_ = std::move(*first);

  const auto id =
      controller::Controller::identify(files, settings.node.full, runtime::secure_random_number());
  if (!id) return id.error();
  WARREN_TRY(storage::Store::prepare(files, settings.shard_count));
  auto loops = runtime::Loops::start({*id, settings.shard_count}, files, peer_port);
  if (!loops) return loops.error();
  app->loops_ = std::move(*loops);
  WARREN_TRY(app->open_actors());

  std::vector<runtime::ListenAddress> addresses;
  for (const auto& [name, address] : settings.amqp_listeners) addresses.push_back(address);
  app->listener_ = runtime::ClientListener::create(
      *app->loops_, std::move(addresses), [self = app.get()](ShardIndex index, io::Stream& stream) {
        return self->shards_[raw(index)]->accept(stream);
      });
  return app;
}

// Runs the step on all the loops at once. Empty unless each has finished in time.
template <class T>
std::optional<std::vector<T>> App::run_on(const std::vector<ShardIndex>& loops, Duration patience,
                                          Step<T> step) {
  std::vector<std::future<T>> futures;
  for (const ShardIndex index : loops) {
    const auto promise = std::make_shared<std::promise<T>>();
    futures.push_back(promise->get_future());
    loops_->loop(index).post(
        [=] { step(index, [promise](T result) { promise->set_value(std::move(result)); }); });
  }
  const Instant deadline = std::chrono::steady_clock::now() + patience;
  std::vector<T> results;
  for (std::future<T>& future : futures) {
    if (future.wait_until(deadline) != std::future_status::ready) return std::nullopt;
    try {
      results.push_back(future.get());
    } catch (const std::future_error&) {
      return std::nullopt;  // The step dropped `done`, as one does after a disk failure.
    }
  }
  return results;
}

Status App::open_actors() {
  const Step<Status> open = [this](ShardIndex index, const auto& done) {
    done(index == control_shard ? open_controller() : open_shard(index));
  };
  for (const auto& loops : {std::vector{control_shard}, shard_indexes_}) {
    const auto results = run_on(loops, admin::timeout_max, open);
    WARREN_CHECK(results);
    for (const Status& opened : *results) WARREN_TRY(opened);
  }
  return {};
}

Status App::open_controller() {
  runtime::Loop& loop = loops_->loop(control_shard);
  auto opened = controller::Controller::open(
      loop.environment(),
      {.name = settings_.node.full,
       .host = settings_.node.host,
       .port = settings_.peer_listener.port,
       .shard_count = settings_.shard_count,
       .on_disk_failed = [this](const Error& error) { on_disk_failed(error); }});
  if (!opened) return opened.error();
  controller_ = opened->get();
  loop.host(std::move(*opened));
  return {};
}

Status App::open_shard(ShardIndex index) {
  shard::ShardOptions options{.self = controller_->self(),
                              .index = index,
                              .shard_count = settings_.shard_count,
                              .sessions = settings_.sessions,
                              .first_definitions = first_definitions_};
  if (const auto& total = settings_.message_memory_bytes) {
    options.store.memory_bytes_max = *total / settings_.shard_count;
  }
  runtime::Loop& loop = loops_->loop(index);
  auto opened = shard::Shard::open(loop.environment(), std::move(options), *this);
  if (!opened) return opened.error();
  shards_[raw(index)] = opened->get();
  loop.host(std::move(*opened));
  return {};
}

void App::on_admitting(ShardIndex shard, bool admitting) {
  const std::lock_guard lock(mutex_);
  admitting_[raw(shard)] = admitting;
  wake_();
}

void App::on_disk_failed(const Error& error) {
  const std::lock_guard lock(mutex_);
  if (disk_health_) disk_health_ = Error{"the disk failed: " + error.message};
  wake_();
}

Status App::disk_health() {
  const std::lock_guard lock(mutex_);
  return disk_health_;
}

Status App::refresh() {
  WARREN_TRY(disk_health());
  std::unique_lock lock(mutex_);
  const bool admitting = std::count(admitting_.begin(), admitting_.end(), false) == 0;
  lock.unlock();
  if (admitting == (phase_ == admin::Phase::serving)) return {};
  if (admitting) {
    WARREN_TRY(listener_->open());
  } else {
    listener_->close();
  }
  phase_ = admitting ? admin::Phase::serving : admin::Phase::paused;
  return {};
}

std::optional<controller::ClusterStatus> App::cluster_status() {
  auto results = run_on<controller::ClusterStatus>(
      {control_shard}, step_patience,
      [this](ShardIndex, const auto& done) { done(controller_->status()); });
  if (!results) return std::nullopt;
  return std::move(results->front());
}

runtime::Loop& App::loop_for(const admin::Call& call) {
  return loops_->loop(call.request.op == admin::Op::admit_node ? control_shard : ShardIndex{0});
}

void App::carry_out(const std::shared_ptr<admin::Call>& call) {
  loop_for(*call).post([this, call] {
    if (call->request.op == admin::Op::admit_node) return admin::admit(*controller_, call);
    shard::Shard& first = *shards_.front();
    admin::carry_out({first.registry(), first.gateway(), first.view()}, call);
  });
}

void App::expire(const std::shared_ptr<admin::Call>& call) {
  loop_for(*call).post([call] { call->expire(); });
}

std::uint64_t App::messages_held(ShardIndex index) {
  shard::Shard& shard = *shards_[raw(index)];
  const definitions::Catalog& catalog = shard.registry().catalog();
  std::uint64_t messages = 0;
  for (const QueueId id : catalog.queue_ids()) {
    if (shard_of(id, settings_.shard_count) != index) continue;
    const storage::Log* log = shard.stored(id);
    if (log != nullptr && is_durable(catalog.queue(id)->record)) messages += log->live().count();
  }
  return messages;
}

Result<std::uint64_t> App::stop() {
  using Count = std::uint64_t;
  listener_->close();
  const auto closed =
      run_on<Count>(shard_indexes_, step_patience, [this](ShardIndex index, const auto& done) {
        shards_[raw(index)]->close_clients([this, index, done] { done(messages_held(index)); });
      });
  const auto left = run_on<Count>(
      {control_shard}, step_patience,
      [this](ShardIndex, const auto& done) { controller_->leave([done] { done(0); }); });
  WARREN_TRY(disk_health());
  const auto synced =
      run_on<Count>(shard_indexes_, sync_patience, [this](ShardIndex index, const auto& done) {
        shards_[raw(index)]->sync([done] { done(0); });
      });
  loops_->stop();
  WARREN_TRY(disk_health());
  if (!closed || !left || !synced) {
    return Error{"the stop was not clean: an event loop or the disk is stuck"};
  }
  return std::accumulate(closed->begin(), closed->end(), Count{0});
}

}  // namespace warren::server
