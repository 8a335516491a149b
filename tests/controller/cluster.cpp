#include "controller/cluster.h"

#include <gtest/gtest.h>

#include <algorithm>

#include "base/checksum.h"
#include "base/log.h"
#include "base/overloaded.h"

namespace warren::controller {
namespace {

constexpr std::uint16_t peer_port = 25672;

const Member* find_member(const std::vector<Member>& members, NodeId node) {
  for (const Member& member : members) {
    if (member.id == node) return &member;
  }
  return nullptr;
}

}  // namespace

ShardSpy::ShardSpy(Cluster& cluster, Replica self, ShardIndex shard,
                   const io::Environment& environment)
    : cluster_(cluster),
      self_(self),
      clock_(environment.clock),
      postbox_({self.node, shard}, environment.network) {}

void ShardSpy::on_parcel(io::Parcel parcel) {
  Decoder decoder(parcel.fields, parcel.attachments);
  while (!decoder.at_end()) {
    io::Protocol protocol{};
    FromControl message;
    decoder(protocol, message);
    ASSERT_TRUE(decoder.ok() && protocol == io::Protocol::from_control);
    std::visit(Overloaded{
                   [this](const ViewUpdate& update) { apply(update); },
                   [this](const Lease& lease) {
                     EXPECT_GT(index, 0U) << "a lease came before the first view";
                     lease_until_ = Instant(lease.until_since_clock_epoch);
                   },
                   [this](const Probe&) { ask(ProbeAnswer{}); },
                   [this](const Relink& relink) { relinked.insert(relink.node); },
               },
               message);
    cluster_.check_leases();
  }
}

void ShardSpy::apply(const ViewUpdate& update) {
  EXPECT_GT(update.index, index);
  members = update.members;
  EXPECT_GE(update.generation, generation);
  generation = update.generation;
  definition_holders = update.definition_holders;
  EXPECT_FALSE(definition_holders.empty());
  for (const NodeId holder : definition_holders) {
    EXPECT_TRUE(member(holder) != nullptr && member(holder)->type == NodeType::disc);
  }
  if (std::exchange(index, update.index) == 0) {
    EXPECT_EQ(member(self_.node)->incarnation, self_.incarnation);
    EXPECT_EQ(member(self_.node)->presence, Presence::up);
  }
  for (const auto& [log, placement] : update.placed) placements[log] = placement;
  for (const LogId log : update.forgotten) placements.erase(log);
  cluster_.check_view(*this);
}

Instant ShardSpy::end_turn() {
  postbox_.flush();
  return never;
}

void ShardSpy::ask(const ToControl& request) {
  postbox_.send({self_.node, control_shard}, io::Protocol::to_control, request);
}

const Member* ShardSpy::member(NodeId node) const {
  return find_member(members, node);
}

std::uint64_t ShardSpy::version_of(LogId log) const {
  const auto found = placements.find(log);
  return found != placements.end() ? found->second.version : 0;
}

// Looks at a controller after each of its turns.
class Cluster::Watched final : public io::Actor {
 public:
  Watched(Cluster& cluster, Machine machine, std::unique_ptr<Controller> controller)
      : cluster_(cluster), machine_(machine), controller_(std::move(controller)) {}

  void on_parcel(io::Parcel parcel) override { controller_->on_parcel(std::move(parcel)); }
  void on_link_up(NodeId node) override { controller_->on_link_up(node); }
  void on_link_down(NodeId node) override { controller_->on_link_down(node); }
  Instant end_turn() override {
    const Instant next = controller_->end_turn();
    cluster_.check_leader(machine_);
    return next;
  }

 private:
  Cluster& cluster_;
  Machine machine_;
  std::unique_ptr<Controller> controller_;
};

Cluster::Cluster(const fakes::WorldOptions& options)
    : random_(~options.seed), nodes_(options.machines), world_(options) {
  log::set_level(log::Level::off);
}

void Cluster::form(std::size_t size) {
  start(0);
  for (Machine machine = 1; machine < size; ++machine) join(machine, random_.below(machine));
  ASSERT_TRUE(world_.run_until([this] { return all_running_serve(); }));
  // Until every link is up and every voter knows the others.
  world_.run_for(50ms);
}

void Cluster::start(Machine machine, std::optional<Machine> as) {
  if (nodes_[machine].is_forgotten) return;
  const std::string node_name = name(as.value_or(machine));
  const auto node_id = Controller::identify(world_.disk(machine), node_name, random_.next());
  ASSERT_TRUE(node_id) << node_id.error().message;
  world_.start(machine, *node_id, shard_count);
  Node& node = nodes_[machine];
  auto controller =
      Controller::open(world_.environment(machine, control_shard),
                       {node_name, fakes::World::host(machine), peer_port, shard_count,
                        [&node](const Error& error) { node.disk_failure = error; },
                        [this, machine](const Notice& notice) { on_notice(machine, notice); }});
  ASSERT_TRUE(controller) << controller.error().message;
  node = {.self = (*controller)->self(), .controller = controller->get()};
  world_.install(machine, control_shard,
                 std::make_unique<Watched>(*this, machine, std::move(*controller)));
  for (ShardIndex index{}; raw(index) < shard_count; index = successor(index)) {
    auto spy =
        std::make_unique<ShardSpy>(*this, node.self, index, world_.environment(machine, index));
    node.shards.push_back(spy.get());
    world_.install(machine, index, std::move(spy));
  }
}

void Cluster::on_notice(Machine machine, const Notice& notice) {
  world_.after(1ms, [this, machine, notice, told = replica(machine)] {
    if (!world_.is_running(machine) || replica(machine) != told) return;
    world_.kill(machine);
    ASSERT_TRUE(Controller::yield(world_.disk(machine), notice));
    nodes_[machine].is_forgotten = notice.is_forgotten;
    start(machine);
  });
}

void Cluster::start_stopped() {
  for (Machine machine = 0; machine < nodes_.size(); ++machine) {
    if (!world_.is_running(machine)) start(machine);
  }
}

Result<Invitation> Cluster::invite(Machine machine, Machine through, NodeType type) {
  std::optional<Result<Invitation>> answer;
  world_.call(through, control_shard, [&] {
    nodes_[through].controller->admit(
        name(machine), fakes::World::host(machine), peer_port, type, NodeId{random_.next()},
        [&answer](Result<Invitation> given) { answer = std::move(given); });
  });
  WARREN_CHECK(world_.run_until([&answer] { return answer.has_value(); }, 10s));
  return *answer;
}

void Cluster::join(Machine machine, Machine through, NodeType type) {
  const auto invitation = invite(machine, through, type);
  ASSERT_TRUE(invitation) << invitation.error().message;
  world_.disk(machine).wipe();
  nodes_[machine].is_forgotten = false;
  const auto carried = decoded<Invitation>(encoded(*invitation));
  ASSERT_TRUE(carried && Controller::accept_invitation(world_.disk(machine), *carried));
  start(machine);
}

void Cluster::begin_stop(Machine machine) {
  const auto end_process = [this, machine, leaver = replica(machine)] {
    if (replica(machine) == leaver) world_.kill(machine);
  };
  nodes_[machine].is_leaving = true;
  world_.post(machine, control_shard, [this, machine, end_process] {
    nodes_[machine].controller->leave(
        [this, end_process] { world_.after(random_.between(0ms, 3ms), end_process); });
  });
}

void Cluster::stop(Machine machine) {
  begin_stop(machine);
  ASSERT_TRUE(world_.run_until([&] { return !world_.is_running(machine); }, 2500ms));
}

void Cluster::ask(Machine machine, const ToControl& request) {
  world_.post(machine, ShardIndex{0},
              [this, machine, request] { nodes_[machine].shards.front()->ask(request); });
}

void Cluster::call(Machine machine, const std::function<void(Controller&)>& task) {
  world_.call(machine, control_shard, [&] { task(*nodes_[machine].controller); });
}

Status Cluster::await(Machine machine,
                      const std::function<void(Controller&, Controller::Done)>& task) {
  std::optional<Status> outcome;
  call(machine, [&](Controller& controller) {
    task(controller, [&outcome](Status given) { outcome = std::move(given); });
  });
  WARREN_CHECK(world_.run_until([&outcome] { return outcome.has_value(); }, 10s));
  return *outcome;
}

Status Cluster::forget(Machine machine, Machine through) {
  return await(through, [&](Controller& one, auto done) { one.forget(id(machine), done); });
}

Status Cluster::change_type(Machine machine, NodeType type, Machine through) {
  return await(through,
               [&](Controller& one, auto done) { one.change_type(id(machine), type, done); });
}

Status Cluster::force_boot(Machine machine, std::optional<NodeId> forgetting) {
  if (!world_.is_running(machine)) {
    return Controller::force_next_boot(world_.disk(machine), random_.next(), forgetting);
  }
  Status outcome;
  call(machine, [&](Controller& controller) { outcome = controller.force_boot(forgetting); });
  return outcome;
}

void Cluster::place(LogId log, const std::vector<Machine>& in_sync,
                    const std::vector<Machine>& stale) {
  const Machine primary = in_sync.front();
  Placement next{shard(primary).version_of(log) + 1, Epoch{1}, replica(primary)};
  for (const Machine machine : in_sync) next.in_sync.push_back(replica(machine));
  for (const Machine machine : stale) next.stale.push_back(id(machine));
  ask(primary, Place{{{log, next}}});
  world_.run_for(50ms);
  ASSERT_EQ(shard(primary).version_of(log), next.version);
}

std::optional<Machine> Cluster::leader() const {
  std::optional<Machine> found;
  for (Machine machine = 0; machine < nodes_.size(); ++machine) {
    const std::uint64_t best = found ? nodes_[*found].leads_in_term : 0;
    if (world_.is_running(machine) && nodes_[machine].leads_in_term > best) found = machine;
  }
  return found;
}

std::vector<Machine> Cluster::followers() const {
  std::vector<Machine> found;
  for (Machine machine = 0; machine < nodes_.size(); ++machine) {
    if (world_.is_running(machine) && machine != leader()) found.push_back(machine);
  }
  return found;
}

const Member& Cluster::member(Machine machine) const {
  const Member* found = find_member(newest_members_, id(machine));
  WARREN_CHECK(found != nullptr);
  return *found;
}

bool Cluster::serves(Machine machine) const {
  const Member* seen = find_member(newest_members_, id(machine));
  return world_.is_running(machine) && shard(machine).has_lease() && is_current(shard(machine)) &&
         seen != nullptr && seen->presence == Presence::up;
}

bool Cluster::all_running_serve() const {
  for (Machine machine = 0; machine < nodes_.size(); ++machine) {
    if (world_.is_running(machine) && !serves(machine)) return false;
  }
  return true;
}

bool Cluster::others_see(Machine machine, Presence presence) const {
  for (Machine other = 0; other < nodes_.size(); ++other) {
    if (other == machine || !world_.is_running(other)) continue;
    const Member* seen = shard(other).member(id(machine));
    if (seen == nullptr || seen->presence != presence) return false;
  }
  return true;
}

void Cluster::check_leader(Machine machine) {
  const ClusterStatus seen = status(machine);
  Node& node = nodes_[machine];
  node.leads_in_term = seen.leader == node.self.node ? seen.term : 0;
  if (node.leads_in_term == 0) return;
  EXPECT_EQ(leaders_.emplace(seen.term, node.self).first->second, node.self)
      << "two leaders in term " << seen.term;
}

void Cluster::check_view(const ShardSpy& spy) {
  const std::uint32_t sum = checksum(encoded(spy.members), checksum(encoded(spy.placements)));
  const std::pair key(spy.generation, spy.index);
  EXPECT_EQ(view_checksums_.emplace(key, sum).first->second, sum)
      << "two views differ at index " << spy.index;
  if (view_checksums_.rbegin()->first == key) newest_members_ = spy.members;
}

void Cluster::check_leases() const {
  for (Machine machine = 0; machine < nodes_.size(); ++machine) {
    if (!world_.is_running(machine) || nodes_[machine].is_leaving) continue;
    for (const ShardSpy* spy : nodes_[machine].shards) {
      if (!spy->has_lease() || !is_current(*spy)) continue;
      const Member* seen = find_member(newest_members_, id(machine));
      EXPECT_TRUE(seen != nullptr && seen->presence != Presence::fenced)
          << name(machine) << " has a lease";
    }
  }
}

Place place_on(Replica replica, LogId log, std::uint64_t version) {
  return {{{log, {version, Epoch{version}, replica, {replica}}}}};
}

}  // namespace warren::controller
