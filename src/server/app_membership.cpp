#include "admin/export.h"
#include "admin/peers.h"
#include "server/app.h"
#include "server/app_steps.h"

// The part of App that deals with the node's place in its cluster.
namespace warren::server {
namespace {

constexpr Duration look_patience = 10s;

}  // namespace

// Returns once `look` has run there. Empty if the loop is too busy.
template <class T>
std::optional<T> App::look_at(ShardIndex loop, std::function<T()> look) {
  auto results =
      run_on<T>({loop}, look_patience, [look](ShardIndex, const auto& done) { done(look()); });
  if (!results) return std::nullopt;
  return std::move(results->front());
}

std::optional<controller::ClusterStatus> App::cluster_status() {
  return look_at<controller::ClusterStatus>(control_shard,
                                            [this] { return controller_->status(); });
}

std::optional<admin::StopRisks> App::stop_risks() {
  return look_at<admin::StopRisks>(ShardIndex{0}, [this] {
    shard::Shard& first = *shards_.front();
    return admin::stop_risks(first.registry().catalog(), first.view(), id());
  });
}

std::optional<std::string> App::definitions_if_alone() {
  return look_at<std::string>(ShardIndex{0}, [this] {
    shard::Shard& first = *shards_.front();
    const bool is_alone = first.view().members().size() == 1;
    return is_alone ? admin::export_definitions(first.registry().catalog()) : "";
  });
}

std::optional<controller::Notice> App::notice() {
  const std::lock_guard lock(mutex_);
  return notice_;
}

void App::on_notice(const controller::Notice& notice) {
  const std::lock_guard lock(mutex_);
  notice_ = notice;
  wake_();
}

bool App::is_witnessing() {
  const auto cluster = cluster_status();
  if (!cluster || !cluster->has_lease) return false;
  const auto own = admin::find_member(cluster->members, settings_.node.full);
  return own && own->type == controller::NodeType::witness;
}

void App::change_membership(const std::shared_ptr<admin::Call>& call) {
  admin::change_membership(*controller_, call, [this, call](std::optional<NodeId> forgotten) {
    const std::lock_guard lock(mutex_);
    settling_.push_back({call,
                         std::chrono::steady_clock::now() + call->request.timeout + look_patience,
                         controller_->status().generation, forgotten});
    wake_();
  });
}

bool App::has_settled(const Settling& change) {
  shard::Shard& first = *shards_.front();
  const replication::ClusterView& view = first.view();
  if (!first.serving() || view.generation() != change.generation) return false;
  if (!change.forgotten) return true;
  return view.member(*change.forgotten) == nullptr &&
         !admin::has_abandoned_queue(first.registry().catalog(), view);
}

bool App::answer_settled() {
  std::unique_lock lock(mutex_);
  std::vector<Settling> changes = std::exchange(settling_, {});
  lock.unlock();
  std::erase_if(changes, [this](const Settling& change) {
    if (change.give_up_at <= std::chrono::steady_clock::now()) return true;
    if (phase_ != admin::Phase::serving) return false;
    const auto settled =
        look_at<bool>(ShardIndex{0}, [this, change] { return has_settled(change); });
    if (!settled.value_or(false)) return false;
    loop_for(*change.call).post([call = change.call] { call->answer(admin::success()); });
    return true;
  });
  lock.lock();
  settling_.insert(settling_.end(), changes.begin(), changes.end());
  return settling_.empty();
}

}  // namespace warren::server
