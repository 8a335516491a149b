#include "fakes/fake_network.h"

#include <algorithm>

namespace warren::fakes {
namespace {

constexpr Duration redial_back_off_least = 10ms;
constexpr Duration redial_back_off_most = 250ms;
constexpr Latency unanswered_dial{200ms, 1s};

}  // namespace

void Fabric::on_started(Machine machine, Loops loops) {
  sites_.at(machine) = {.loops = std::move(loops)};
  reset_orphans();
}

void Fabric::on_ended(Machine machine, bool powered) {
  sites_.at(machine) = {.powered = powered};
  for (const auto& [ends, connection] : connections_) {
    if (connection->from != machine) continue;
    close(*connection);
    if (!powered) connection->in_flight.clear();
  }
  reset_orphans();
}

void Fabric::heal(Machine one, Machine other, Healing healing) {
  if (blocked_.erase({one, other}) + blocked_.erase({other, one}) == 0) return;
  for (const auto& [ends, connection] : connections_) {
    if (std::minmax(connection->from, connection->to) != std::minmax(one, other)) continue;
    if (healing == Healing::stall) {
      connection->stalled = true;
      timeline_.after(stall_max, [this, stalled = connection] { reset(*stalled); });
    }
    if (healing == Healing::reset) reset(*connection);
    deliver_due(*connection);
  }
  reset_orphans();
}

void Fabric::break_links(Machine from, Machine to) {
  for (const auto& [ends, connection] : connections_) {
    if (connection->from == from && connection->to == to) reset(*connection);
  }
}

FakeLoop* Fabric::loop(Machine machine, ShardIndex shard) const {
  const Loops& loops = sites_[machine].loops;
  const auto found = loops.find(shard);
  return found != loops.end() ? found->second : nullptr;
}

std::optional<Machine> Fabric::resolve(const std::string& host) const {
  for (Machine machine = 0; machine < sites_.size(); ++machine) {
    if (World::host(machine) == host) return machine;
  }
  return std::nullopt;
}

bool Fabric::is_open_both_ways(Machine one, Machine other) const {
  return !blocked_.contains({one, other}) && !blocked_.contains({other, one});
}

Fabric::Answer Fabric::dial(Machine from, const io::Peer& peer) const {
  const auto to = resolve(peer.host);
  if (!to) return Answer::refused;
  if (!sites_[*to].powered || !is_open_both_ways(from, *to)) return Answer::silence;
  const FakeLoop* listener = loop(*to, control_shard);
  if (listener == nullptr || listener->address().node != peer.node) return Answer::refused;
  return listener->is_paused() ? Answer::silence : Answer::accepted;
}

Fabric::SharedConnection Fabric::connect(const FakeLoop& from, const io::Peer& peer,
                                         std::function<void()> on_broken) {
  const Machine to = resolve(peer.host).value();
  SharedConnection& latest = connections_[{from.machine(), from.address().shard, to}];
  if (latest) {
    reset(*latest);
    latest->in_flight.clear();
  }
  latest = std::make_shared<Connection>(
      Connection{from.machine(), to, sites_[to].loops, std::move(on_broken)});
  return latest;
}

void Fabric::send(const SharedConnection& connection, io::Parcel parcel) {
  if (!connection->on_broken || connection->stalled) return;
  const Instant arrival = timeline_.now() + timeline_.draw(timeline_.options().between_machines);
  connection->in_flight.emplace_back(arrival, std::move(parcel));
  timeline_.at(arrival, [this, connection] { deliver_due(*connection); });
}

void Fabric::deliver_due(Connection& connection) {
  if (connection.stalled || blocked_.contains({connection.from, connection.to})) return;
  auto& in_flight = connection.in_flight;
  for (; !in_flight.empty() && in_flight.front().first <= timeline_.now(); in_flight.pop_front()) {
    io::Parcel& parcel = in_flight.front().second;
    const auto target = connection.targets.find(parcel.to.shard);
    if (target != connection.targets.end()) target->second->deliver(std::move(parcel));
  }
}

void Fabric::close(Connection& connection) {
  if (!std::exchange(connection.on_broken, nullptr)) return;
  connection.in_flight.resize(timeline_.random().below(connection.in_flight.size() + 1));
}

void Fabric::reset(Connection& connection) {
  if (connection.on_broken) connection.on_broken();
  close(connection);
}

// A connection to a process that has ended breaks as soon as its machine can say so.
void Fabric::reset_orphans() {
  for (const auto& [ends, connection] : connections_) {
    if (connection->targets.begin()->second->is_stopped() && !connection->stalled &&
        sites_[connection->to].powered && !blocked_.contains({connection->to, connection->from})) {
      reset(*connection);
    }
  }
}

void FakeNetwork::send(io::Parcel parcel) {
  if (loop_.is_stopped()) return;
  if (parcel.to.node == loop_.address().node) {
    send_within_node(std::move(parcel));
    return;
  }
  const auto link = links_.find(parcel.to.node);
  if (link != links_.end() && link->second.connection) {
    fabric_.send(link->second.connection, std::move(parcel));
  }
}

void FakeNetwork::send_within_node(io::Parcel parcel) {
  FakeLoop* target = fabric_.loop(loop_.machine(), parcel.to.shard);
  if (target == nullptr) return;
  Instant& arrival = last_local_arrival_[parcel.to.shard];
  arrival = std::max(arrival, timeline_.now() + timeline_.draw(timeline_.options().between_loops));
  timeline_.at(arrival,
               [target, held = std::move(parcel)]() mutable { target->deliver(std::move(held)); });
}

void FakeNetwork::set_peers(const std::vector<io::Peer>& peers) {
  for (auto& [node, link] : links_) {
    if (!link.peer || std::find(peers.begin(), peers.end(), *link.peer) != peers.end()) continue;
    drop(link);
    link.peer.reset();
  }
  for (const io::Peer& peer : peers) {
    Link& link = links_[peer.node];
    if (link.peer) continue;
    link.peer = peer;
    reconnect(peer.node);
  }
}

void FakeNetwork::reconnect(NodeId node) {
  const auto link = links_.find(node);
  if (link == links_.end() || !link->second.peer) return;
  link->second.back_off = redial_back_off_least;
  dial_after(link->second, 0s);
}

void FakeNetwork::drop(Link& link) {
  ++link.attempt;
  if (link.connection) fabric_.close(*std::exchange(link.connection, nullptr));
}

void FakeNetwork::dial_after(Link& link, Duration delay) {
  drop(link);
  later(link, delay + 2 * timeline_.draw(timeline_.options().between_machines), &FakeNetwork::dial);
}

void FakeNetwork::dial(Link& link) {
  const Fabric::Answer answer = fabric_.dial(loop_.machine(), *link.peer);
  if (answer == Fabric::Answer::silence) {
    dial_after(link, timeline_.draw(unanswered_dial));
  } else if (answer == Fabric::Answer::refused) {
    on_failed(link);
  } else {
    link.back_off = redial_back_off_least;
    link.connection = fabric_.connect(loop_, *link.peer, [this, &link] {
      later(link, timeline_.draw(timeline_.options().between_machines), &FakeNetwork::on_failed);
    });
    if (io::Actor* actor = loop_.actor()) actor->on_link_up(link.peer->node);
  }
}

void FakeNetwork::on_failed(Link& link) {
  dial_after(link, link.back_off);
  link.back_off = std::min(2 * link.back_off, redial_back_off_most);
  if (io::Actor* actor = loop_.actor()) actor->on_link_down(link.peer->node);
}

void FakeNetwork::later(Link& link, Duration delay, void (FakeNetwork::*task)(Link&)) {
  timeline_.after(delay, [this, &link, task, attempt = link.attempt] {
    loop_.post([this, &link, task, attempt] {
      if (link.attempt == attempt) (this->*task)(link);
    });
  });
}

}  // namespace warren::fakes
