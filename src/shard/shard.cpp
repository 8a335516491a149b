#include "shard/shard.h"

#include <algorithm>

#include "base/log.h"
#include "base/overloaded.h"
#include "controller/timing.h"
#include "metering/timed_worker.h"
#include "oversight/bulletins.h"
#include "oversight/inquiries.h"
#include "oversight/observer.h"
#include "publishing/forwarder.h"
#include "queue/host.h"
#include "queue/shard_gateway.h"
#include "registry/keeper.h"
#include "registry/shard_registry.h"
#include "session/sessions.h"
#include "shard/damage.h"
#include "shard/disk_watch.h"
#include "shard/doorkeeper.h"
#include "shard/generation_filter.h"

namespace warren::shard {
namespace {

constexpr Duration closing_time_max = 2s;
// The parts hand work to each other within a turn. This keeps a loop of them from starving sockets.
constexpr int rounds_per_turn_max = 32;

// Wires the parts of a shard together and passes each event to those that it concerns.
class AssembledShard final : public Shard,
                             storage::StoreListener,
                             registry::ShardRegistry::Listener {
 public:
  AssembledShard(const io::Environment& environment, ShardOptions options, ShardListener& listener)
      : options_(std::move(options)),
        listener_(listener),
        network_(environment.network, view_),
        random_(environment.seed),
        postbox_({options_.self.node, options_.index}, network_),
        around_{options_.self, environment.clock, postbox_, view_, gate_, random_},
        log_worker_(environment.log_worker, environment.clock, meters_.disk_syncs),
        registry_(around_, *this),
        keeper_(around_, std::move(options_.first_definitions), options_.default_locator),
        gateway_(around_, registry_),
        forwarder_(registry_, gateway_, environment.clock),
        host_(around_, registry_, forwarder_, meters_, options_.queue_memory_bytes),
        sessions_({environment.clock, postbox_, registry_, gateway_, meters_}, options_.self,
                  random_.next(), options_.sessions),
        bulletins_(options_.self, postbox_, view_, registry_, sessions_),
        observer_(around_, registry_, host_, sessions_, meters_),
        inquiries_(postbox_, environment.clock, view_, observer_) {}

  Status recover(const io::Environment& environment) {
    const io::Environment timed{environment.clock, environment.network,     environment.files,
                                log_worker_,       environment.bulk_worker, environment.seed};
    auto store = storage::Store::open(timed, options_.index, options_.store, *this);
    WARREN_TRY(store);
    store_ = std::move(*store);
    replicator_.emplace(around_, *store_);
    return {};
  }

  std::unique_ptr<io::StreamHandler> accept(io::Stream& stream) override {
    return sessions_.accept(stream);
  }
  bool serving() const override { return around_.clock.now() < serving_until(); }
  const replication::ClusterView& view() const override { return view_; }
  registry::Registry& registry() override { return registry_; }
  queue::Gateway& gateway() override { return gateway_; }
  oversight::Bulletins& bulletins() override { return bulletins_; }
  oversight::Inquiries& inquiries() override { return inquiries_; }
  const storage::Log* stored(LogId log) const override { return replicator_->stored(log); }

  void instruct(QueueId queue, replication::Instruction instruction) override {
    const definitions::Queue* known = registry_.catalog().queue(queue);
    if (known == nullptr) return;
    const NodeId primary = view_.placement(queue, known->record.first_placement).primary.node;
    replicator_->instruct(primary, queue, instruction);
  }

  void close_clients(std::function<void()> done) override {
    doorkeeper_.close();
    on_clients_closed_ = std::move(done);
    closing_deadline_ = around_.clock.now() + closing_time_max;
  }

  void sync(std::function<void()> done) override {
    sync_ticket_ = store_->close();
    on_synced_ = std::move(done);
  }

  void on_parcel(io::Parcel parcel) override {
    if (!network_.admit(parcel)) return;
    Decoder decoder(parcel.fields, parcel.attachments);
    while (!decoder.at_end()) {
      io::Protocol protocol{};
      decoder(protocol);
      on_message(parcel.from, protocol, decoder);
    }
    if (!decoder.ok())
      log::error("dropped a malformed parcel from node {:016x}", raw(parcel.from.node));
  }

  void on_link_up(NodeId node) override {
    log::debug("Shard {} of node {:016x} has a new link to node {:016x}", raw(options_.index),
               raw(options_.self.node), raw(node));
    postbox_.discard(node);
    replicator_->on_link_up(node);
    keeper_.on_link_up(node);
    registry_.on_link_up(node);
    host_.on_link_up(node);
    gateway_.on_link_up(node);
    bulletins_.on_link_up(node);
  }

  void on_link_down(NodeId /*node*/) override {}

  Instant end_turn() override {
    const Instant reviewed_until = serving_until();
    Instant next = doorkeeper_.review(around_.clock.now(), reviewed_until,
                                      view_.is_drained(options_.self.node));
    bool is_busy = true;
    Instant clients_next = never;
    for (int round = 0; is_busy && round < rounds_per_turn_max; ++round) {
      clients_next = std::min(sessions_.end_turn(), forwarder_.end_turn());
      bulletins_.end_turn();
      is_busy = run_parts();
    }
    // The store goes first, since it may reach tickets that the others wait for.
    next = std::min({next, store_->end_turn(), clients_next, inquiries_.end_turn(), review_stop(),
                     host_.next(), replicator_->next()});
    set_disk_full(store_->lacks_space());
    postbox_.flush();
    return is_busy || serving_until() != reviewed_until ? around_.clock.now() : next;
  }

 private:
  bool run_parts() {
    bool is_busy = registry_.run();
    is_busy |= gateway_.run();
    is_busy |= take_own_parcel();
    is_busy |= replicator_->run();
    is_busy |= keeper_.run();
    is_busy |= host_.run();
    is_busy |= take_own_parcel();
    return is_busy;
  }

  bool take_own_parcel() {
    std::optional<io::Parcel> parcel = postbox_.take_own();
    if (parcel) on_parcel(std::move(*parcel));
    return parcel.has_value();
  }

  void on_message(io::Address from, io::Protocol protocol, Decoder& decoder) {
    switch (protocol) {
      case io::Protocol::to_queue:
        return host_.on_message(from, decoder);
      case io::Protocol::from_queue:
        return gateway_.on_message(decoder);
      case io::Protocol::replication:
        return replicator_->on_message(from, decoder);
      case io::Protocol::to_keeper:
        return keeper_.on_message(from, decoder);
      case io::Protocol::from_keeper:
        return registry_.on_message(decoder);
      case io::Protocol::reply:
        return sessions_.on_reply(from, decoder);
      case io::Protocol::inquiry:
        return inquiries_.on_message(from, decoder);
      case io::Protocol::bulletin:
        return bulletins_.on_message(from, decoder);
      case io::Protocol::from_control:
        return on_control(from, decoder);
      default:
        return decoder.fail();
    }
  }

  void on_control(io::Address from, Decoder& decoder) {
    if (from.node != options_.self.node) return decoder.fail();
    controller::FromControl message;
    decoder(message);
    if (!decoder.ok()) return;
    std::visit(
        Overloaded{
            [&](const controller::ViewUpdate& update) { on_view(update); },
            [&](controller::Lease lease) {
              lease_until_ = Instant(lease.until_since_clock_epoch);
              host_.trust_until(lease_until_ - controller::lease_length + controller::silence_max);
            },
            [&](controller::Relink relink) { network_.reconnect(relink.node); },
            [&](controller::Probe) {
              postbox_.send(from, io::Protocol::to_control,
                            controller::ToControl{controller::ProbeAnswer{probe_health()}});
            },
        },
        message);
    update_lease();
  }

  controller::Health probe_health() {
    const bool is_stalled = disk_watch_.probe(*store_);
    if (is_stalled) inquiries_.tell_nodes(oversight::DiskStalled{});
    if (replicator_->awaits_fencing()) return controller::Health::unfit;
    return is_stalled ? controller::Health::disk_stalled : controller::Health::sound;
  }

  void on_view(const controller::ViewUpdate& update) {
    const bool is_first = view_.index() == 0;
    observer_.on_view(update);
    const bool members_changed = view_.apply(update, around_.clock.now());
    if (members_changed) follow_members();
    if (is_first && is_home_of(definitions_log)) {
      if (store_->has_logs_in_doubt()) store_->log(definitions_log, true);
      if (view_.is_disc(options_.self.node)) report_any_damage(definitions_log);
      replicator_->track(definitions_log,
                         {.durable = true, .mirroring = {definitions::MirrorMode::all}}, keeper_);
    }
    replicator_->on_view(update, members_changed);
    keeper_.on_view(update, members_changed);
    if (members_changed) host_.on_members_changed();
    if (members_changed) bulletins_.on_members_changed();
    gateway_.on_view(update, members_changed);
    registry_.on_view();
    catch_up_with_cluster();
  }

  void follow_members() {
    std::vector<io::Peer> peers;
    for (const controller::Member& member : view_.members()) {
      if (member.id != options_.self.node) peers.push_back({member.id, member.host, member.port});
    }
    network_.set_peers(peers);
  }

  void on_definitions_changed(const definitions::Effects& effects, Proof proof) override {
    observer_.on_definitions_changed(effects);
    if (store_->has_logs_in_doubt()) end_doubt();
    for (const QueueId id : effects.added_queues) report_any_damage(id);
    for (const QueueId id : effects.removed_queues) {
      if (is_home_of(id) && proof.of_removals) replicator_->erase(id);
      if (is_home_of(id) && !proof.of_removals) replicator_->untrack(id);
      gateway_.on_queue_deleted(id);
    }
    for (const auto* queues : {&effects.added_queues, &effects.changed_queues}) {
      for (const QueueId id : *queues) {
        if (!is_home_of(id)) continue;
        const definitions::Queue& queue = *registry_.catalog().queue(id);
        replicator_->track(id, replication::terms_of(queue.record, queue.settings), host_);
        host_.on_settings_changed(id);
      }
    }
    if (proof.of_absences) replicator_->erase_untracked();
    sessions_.on_definitions_changed(effects);
    bulletins_.on_definitions_changed(effects);
    update_lease();
    catch_up_with_cluster();
  }

  void end_doubt() {
    std::vector<LogId> logs = registry_.catalog().queue_ids();
    std::erase_if(logs, [this](LogId id) {
      return !is_home_of(id) ||
             !predates_boot(registry_.catalog().queue(id)->record, view_, options_.self);
    });
    store_->end_doubt(logs);
  }

  void report_any_damage(LogId log) {
    if (const auto damage = store_->damage(log)) {
      report_damage(log, *damage, registry_.catalog(), view_, options_.self.node);
    }
  }

  void catch_up_with_cluster() {
    view_.prune([this](LogId log) { return registry_.catalog().queue(log) != nullptr; });
    gate_.advance({view_.index(), registry_.position()});
  }

  bool is_home_of(LogId log) const { return shard_of(log, options_.shard_count) == options_.index; }

  Instant serving_until() const { return registry_.is_current() ? lease_until_ : Instant::min(); }
  void update_lease() { sessions_.set_lease(serving_until()); }

  void set_disk_full(bool is_full) {
    if (std::exchange(is_disk_full_, is_full) != is_full)
      listener_.on_disk_full(options_.index, is_full);
  }

  Instant review_stop() {
    if (on_synced_ && store_->reached() >= sync_ticket_) std::exchange(on_synced_, {})();
    if (!on_clients_closed_) return never;
    const bool is_quiet =
        sessions_.idle() && !gateway_.has_uncommitted() && !registry_.has_unanswered();
    if (!is_quiet && around_.clock.now() < closing_deadline_) return closing_deadline_;
    host_.prepare_to_stop();
    std::exchange(on_clients_closed_, {})();
    return around_.clock.now();
  }

  void on_reached(storage::Ticket ticket) override { replicator_->on_reached(ticket); }
  void on_loaded(LogId log) override { replicator_->on_loaded(log); }
  void on_disk_failed(const Error& error) override { listener_.on_disk_failed(error); }
  void on_damaged(LogId log, const IdSet& /*lost*/) override {
    report_any_damage(log);
    replicator_->on_damaged(log);
  }

  ShardOptions options_;
  ShardListener& listener_;
  replication::ClusterView view_;
  GenerationFilter network_;
  Random random_;
  io::Postbox postbox_;
  replication::Gate gate_;
  replication::Surroundings around_;
  metering::Meters meters_;
  metering::TimedWorker log_worker_;
  std::unique_ptr<storage::Store> store_;
  std::optional<replication::Replicator> replicator_;
  registry::ShardRegistry registry_;
  registry::Keeper keeper_;
  queue::ShardGateway gateway_;
  publishing::Forwarder forwarder_;
  queue::Host host_;
  session::Sessions sessions_;
  oversight::Bulletins bulletins_;
  oversight::Observer observer_;
  oversight::Inquiries inquiries_;

  Doorkeeper doorkeeper_{options_.index, sessions_, listener_};
  DiskWatch disk_watch_;
  Instant lease_until_ = Instant::min();
  bool is_disk_full_ = false;
  Instant closing_deadline_ = never;
  std::function<void()> on_clients_closed_;
  storage::Ticket sync_ticket_{};
  std::function<void()> on_synced_;
};

}  // namespace

Result<std::unique_ptr<Shard>> Shard::open(const io::Environment& environment, ShardOptions options,
                                           ShardListener& listener) {
  auto shard = std::make_unique<AssembledShard>(environment, std::move(options), listener);
  WARREN_TRY(shard->recover(environment));
  return std::unique_ptr<Shard>(std::move(shard));
}

}  // namespace warren::shard
