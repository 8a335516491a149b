#include "controller/controller.h"

#include <algorithm>
#include <utility>

#include "base/log.h"
#include "base/overloaded.h"
#include "controller/contacts.h"
#include "controller/generation.h"
#include "controller/identity.h"
#include "controller/journal_writer.h"
#include "controller/member_log.h"
#include "controller/members.h"
#include "controller/overseer.h"
#include "controller/requests.h"
#include "controller/shard_feed.h"
#include "controller/timing.h"
#include "controller/votes.h"
#include "io/postbox.h"
#include "raft/journal.h"
#include "raft/node.h"
#include "raft/timing.h"

namespace warren::controller {
namespace {

// The log is compacted once it outgrows both this and the snapshot.
constexpr std::size_t compaction_bytes_least = std::size_t{64} << 10;

// Wires the parts together, and gives each its share of a turn.
class RunningController final : public Controller {
 public:
  RunningController(const io::Environment& environment, Options options, raft::Journal journal,
                    Boot boot)
      : clock_(environment.clock),
        on_disk_failed_(std::move(options.on_disk_failed)),
        on_notice_(std::move(options.on_notice)),
        random_(~environment.seed),
        cluster_(boot.identity.cluster),
        self_{boot.identity.id, boot.identity.incarnation},
        postbox_({self_.node, control_shard}, environment.network),
        raft_(self_.node, std::move(boot.stored), environment.seed, now()),
        writer_(environment, std::move(journal), raft_,
                [this](const Error& error) { fail(error); }),
        members_(std::move(boot.members)),
        logged_generation_(boot.generation),
        boot_index_(raft_.log().last().index),
        contacts_(self_, {options.host, options.port, options.shard_count}, environment.network,
                  now()),
        feed_(self_, options.shard_count, postbox_) {
    contacts_.introduce(members_, now());
  }

  Replica self() const override { return self_; }

  ClusterStatus status() const override {
    ClusterStatus status{.cluster = cluster_,
                         .members = members_,
                         .voters = raft_.log().voters().nodes,
                         .leader = failure_ ? std::nullopt : raft_.leader(now()),
                         .term = raw(raft_.term()),
                         .has_lease = feed_.has_lease(now()),
                         .definition_holders = state_.definition_holders(),
                         .generation = generation()};
    status.has_majority = status.leader && (status.leader != self_.node ||
                                            contacts_.reaches_majority(raft_.log().voters()));
    if (status.has_majority) return status;
    for (const Member& member : members_) {
      const bool may_vote = status.voters.empty() || raft_.log().voters().contains(member.id);
      if (may_vote && !contacts_.is_reachable(member.id)) status.waiting_for.push_back(member.name);
    }
    return status;
  }

  void admit(std::string name, std::string host, std::uint16_t port, NodeType type, NodeId id,
             std::function<void(Result<Invitation>)> done) override {
    const auto answer = [this, id, done = std::move(done)](const Status& admitted) {
      if (!admitted) return done(admitted.error());
      done(Invitation{cluster_, id, state_.members(), generation()});
    };
    changes_.add(Admit{{id, std::move(name), std::move(host), port, type}}, answer, now());
  }

  void forget(NodeId node, Done done) override {
    changes_.add(Remove{node}, std::move(done), now());
  }

  void change_type(NodeId node, NodeType type, Done done) override {
    changes_.add(Retype{node, type}, std::move(done), now());
  }

  void set_drained(NodeId node, bool is_drained, Done done) override {
    changes_.add(Drain{{node}, is_drained}, std::move(done), now());
  }

  Status force_boot(std::optional<NodeId> forgetting) override {
    if (failure_) return *failure_;
    WARREN_TRY(begin_generation(raft_, self_.node, forgetting, random_.next(), now()));
    contacts_.estrange_all();
    return {};
  }

  void leave(std::function<void()> done) override {
    on_left_.push_back(std::move(done));
    if (leave_by_) return;
    leave_by_ = now() + leave_timeout;
    feed_.give_up_lease();
  }

  void on_parcel(io::Parcel parcel) override {
    Decoder decoder(parcel.fields, parcel.attachments);
    const bool is_local = parcel.from.node == self_.node;
    while (!failure_ && !decoder.at_end()) {
      io::Protocol protocol{};
      decoder(protocol);
      if (protocol == io::Protocol::controller && !is_local) {
        Envelope envelope;
        decoder(envelope);
        if (decoder.ok()) on_envelope(parcel.from.node, envelope);
      } else if (protocol == io::Protocol::to_control && is_local) {
        ToControl message;
        decoder(message);
        if (decoder.ok()) on_shard_message(parcel.from.shard, message);
      } else {
        decoder.fail();
      }
    }
    if (!decoder.ok()) log::warning("ignored a malformed message to the controller");
  }

  void on_link_up(NodeId node) override {
    contacts_.on_link_up(node);
    raft_.on_link_up(node, now());
    if (raft_.leader(now()) == node) lease_asked_in_.reset();
  }

  void on_link_down(NodeId node) override {
    contacts_.on_link_down(node);
    raft_.on_link_down(node, now());
  }

  Instant end_turn() override {
    const Instant time = now();
    if (!failure_) {
      excuse_stall(time);
      raft_.tick(time);
      if (const Status applied = apply_committed(time); !applied) fail(applied.error());
    }
    if (failure_) return stay_silent();
    exchange_heartbeats(time);
    appoint_overseer(time);
    ask_for_lease(time);
    if (overseer_) lead(time);
    feed_.pass_on_leases(state_.index(), time);
    const bool is_current = feed_.has_begun() && raft_.leader(time);
    changes_.tick(is_current ? &state_ : nullptr, contacts_, requests_, time);
    pass_on_requests(time);
    for (raft::Outgoing& out : raft_.take_messages()) send(out.to, std::move(out.message));
    writer_.start_write(time);
    postbox_.flush();
    finish_leaving(time);
    return next_turn_at_ =
               std::min({raft_.deadline(), contacts_.deadline(), writer_.wake_at(time)});
  }

 private:
  Instant now() const { return clock_.now(); }
  std::uint32_t generation() const { return generation_of(raft_.term()); }

  void send(NodeId to, Envelope::Body body) {
    if (to == self_.node) {
      on_message(self_, body);
    } else {
      postbox_.send({to, control_shard}, io::Protocol::controller,
                    Envelope{cluster_, generation(), self_.incarnation, std::move(body)});
    }
  }

  void on_envelope(NodeId from, Envelope& envelope) {
    const Replica sender{from, envelope.sender};
    if (envelope.cluster != cluster_) return;
    const bool is_outdated = envelope.generation < generation() || state_.has_forgotten(from);
    if (!is_outdated && envelope.generation == generation()) {
      if (contacts_.is_current(sender)) on_message(sender, envelope.body);
    } else if (const auto* beat = std::get_if<Heartbeat>(&envelope.body)) {
      contacts_.on_stranger(sender, *beat, is_outdated, now());
    } else if (const auto* notice = std::get_if<Notice>(&envelope.body)) {
      heed(*notice);
    }
  }

  // Only a node that has the generation's beginning on disk can make up for what others discard.
  void notify(NodeId outdated) {
    if (logged_generation_ != generation()) return;
    const bool is_member = member_with_id(members_, outdated) != nullptr;
    send(outdated, Notice{generation(), !is_member, members_});
  }

  void heed(const Notice& notice) {
    if (notice.generation < generation()) return;
    if (notice.generation == generation() && !notice.is_forgotten) return;
    failure_ = Error{"the cluster has gone on without this node"};
    feed_.give_up_lease();
    if (on_notice_) on_notice_(notice);
  }

  void on_message(Replica sender, Envelope::Body& body) {
    std::visit(
        Overloaded{
            [&](Heartbeat& beat) { contacts_.on_heartbeat(sender, std::move(beat), now()); },
            [&](raft::Message& message) { raft_.receive(sender.node, std::move(message), now()); },
            [&](Request& request) { requests_.add(std::move(request), now()); },
            [&](const LeaseRequest& request) {
              appoint_overseer(now());
              if (overseer_) overseer_->on_lease_request(sender, request);
            },
            [&](const LeaseGrant& grant) { feed_.on_grant(grant); },
            [&](const Farewell& farewell) { has_left_ |= leave_by_ && farewell.to == self_; },
            [&](const Notice& notice) { heed(notice); },
        },
        body);
  }

  void on_shard_message(ShardIndex shard, ToControl& message) {
    std::visit(Overloaded{
                   [&](ProbeAnswer& answer) { feed_.on_probe_answer(shard, answer); },
                   [&](auto& request) { requests_.add(std::move(request), now()); },
               },
               message);
  }

  // A process that was frozen, or starved of CPU, has not read what the others sent meanwhile.
  void excuse_stall(Instant time) {
    if (time - raft::heartbeat_interval <= next_turn_at_) return;
    contacts_.excuse(time - next_turn_at_, time);
    feed_.excuse(time - next_turn_at_);
    if (overseer_) overseer_->distrust(time - next_turn_at_ + raft::heartbeat_interval);
  }

  Status apply_committed(Instant time) {
    const raft::Log& entries = raft_.log();
    if (state_.index() < entries.base()) WARREN_TRY(state_.restore(entries.snapshot()));
    while (state_.index() < raft_.commit())
      WARREN_TRY(state_.apply(entries.at(state_.index() + 1)));
    if (const auto changes = state_.take_changes()) {
      logged_generation_ = std::max(logged_generation_, state_.generation());
      adopt_members(time);
      feed_.publish(state_, *changes);
    }
    const std::size_t limit = std::max(compaction_bytes_least, entries.snapshot().state.size());
    if (entries.bytes_through(state_.index()) > limit) raft_.compact(state_.index(), state_.save());
    return {};
  }

  void adopt_members(Instant time) {
    std::vector<NodeId> ids;
    for (const Member& member : state_.members()) ids.push_back(member.id);
    raft_.set_learners(std::move(ids), time);
    contacts_.introduce(state_.members(), time);
    if (feed_.has_begun()) log_member_changes(members_, state_.members());
    // Until the log has been replayed, what was read at the start is the better guess.
    const Member* own = state_.member(self_.node);
    if (own != nullptr && (state_.index() >= boot_index_ || replica_of(*own) == self_)) {
      members_ = state_.members();
    }
  }

  Condition condition(Instant time) const {
    if (leave_by_) return has_left_ ? Condition::left : Condition::leaving;
    if (feed_.is_stuck(time) || feed_.health() == Health::unfit) return Condition::stuck;
    return feed_.health() == Health::disk_stalled ? Condition::disk_stalled : Condition::working;
  }

  void exchange_heartbeats(Instant time) {
    feed_.probe(time);
    if (feed_.has_begun()) contacts_.retain(state_, time);
    const Condition current = condition(time);
    if (feed_.is_stuck(time) && contacts_.own_heartbeat().condition != current) {
      log::error("a shard has not answered for {} s, so this node stops serving until it does",
                 probe_patience / 1s);
    }
    const Contacts::Chores chores = contacts_.tick(current, time);
    for (const NodeId node : chores.due_heartbeat) {
      send(node, contacts_.own_heartbeat());
      if (contacts_.is_outdated(node)) notify(node);
    }
    for (const NodeId node : chores.reconnected) feed_.relink(node);
  }

  void appoint_overseer(Instant time) {
    if (raft_.leading() == nullptr) {
      overseer_.reset();
    } else if (!overseer_ || overseer_->term() != raft_.term()) {
      log::debug("This node leads the controller in term {}", raw(raft_.term()));
      overseer_.emplace(raft_, state_, contacts_, time);
    }
  }

  void ask_for_lease(Instant time) {
    const auto leader = raft_.leader(time);
    if (!leader || condition(time) >= Condition::stuck) return;
    if (contacts_.own_heartbeat().is_inquiring) return;
    if (lease_asked_in_ == raft_.term() && time < lease_asked_at_ + lease_renewal_interval) return;
    lease_asked_in_ = raft_.term();
    lease_asked_at_ = time;
    send(*leader, LeaseRequest{time.time_since_epoch()});
  }

  Votes votes() { return {self_.node, raft_, state_, contacts_}; }

  void lead(Instant time) {
    for (const LeaseGrant& grant : overseer_->tick(time)) send(grant.to.node, grant);
    for (const Replica leaver : votes().arrange(time)) {
      send(leaver.node, Farewell{leaver});
    }
  }

  void pass_on_requests(Instant time) {
    requests_.expire(time);
    const auto leader = raft_.leader(time);
    if (!leader) return;
    while (leader != self_.node || (raft_.is_established() && raft_.can_propose())) {
      auto request = requests_.take();
      if (!request) return;
      if (leader != self_.node) {
        send(*leader, std::move(*request));
      } else if (const auto command = command_for(std::move(*request), state_)) {
        if (votes().clear_way_for(*command, time)) raft_.propose(encoded(*command));
      }
    }
  }

  // Without a majority nothing can be handed over, so there is nothing to wait for. But a node that
  // is being led may not have heard of the latest voters yet.
  void finish_leaving(Instant time) {
    if (!leave_by_) return;
    const bool is_led = raft_.leader(time).value_or(self_.node) != self_.node;
    has_left_ |= failure_ || time >= *leave_by_ ||
                 (!is_led && !contacts_.reaches_majority(raft_.log().voters()));
    if (!has_left_) return;
    for (const auto& done : std::exchange(on_left_, {})) done();
  }

  void fail(const Error& error) {
    if (failure_) return;
    failure_ = error;
    if (on_disk_failed_) on_disk_failed_(error);
  }

  Instant stay_silent() {
    changes_.fail_all(*failure_);
    postbox_.flush();
    finish_leaving(now());
    return never;
  }

  io::Clock& clock_;
  std::function<void(const Error&)> on_disk_failed_;
  std::function<void(const Notice&)> on_notice_;
  Random random_;
  const ClusterId cluster_;
  const Replica self_;
  io::Postbox postbox_;
  raft::Node raft_;
  JournalWriter writer_;
  State state_;
  std::vector<Member> members_;
  std::uint32_t
      logged_generation_;  // It lags behind the term's until that generation's log is here.
  raft::Index boot_index_;
  Contacts contacts_;
  ShardFeed feed_;
  RequestQueue requests_;
  PendingChanges changes_;
  std::optional<Overseer> overseer_;

  Instant next_turn_at_ = never;
  std::optional<raft::Term> lease_asked_in_;
  Instant lease_asked_at_;
  std::optional<Instant> leave_by_;
  bool has_left_ = false;
  std::vector<std::function<void()>> on_left_;
  std::optional<Error> failure_;
};

}  // namespace

Result<std::unique_ptr<Controller>> Controller::open(const io::Environment& environment,
                                                     Options options) {
  raft::Journal journal(environment.files, controller_folder);
  auto boot = begin_incarnation(environment.files, options, environment.seed, journal);
  WARREN_TRY(boot);
  return std::make_unique<RunningController>(environment, std::move(options), std::move(journal),
                                             std::move(*boot));
}

}  // namespace warren::controller
