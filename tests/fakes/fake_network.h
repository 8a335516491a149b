#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>
#include <utility>
#include <vector>

#include "fakes/fake_loop.h"
#include "fakes/timeline.h"
#include "io/network.h"

namespace warren::fakes {

// What lies between the machines: who listens where, the partitions, and the open connections.
class Fabric {
 public:
  using Loops = std::map<ShardIndex, FakeLoop*>;

  // One loop's parcels to one process.
  struct Connection {
    Machine from = 0;
    Machine to = 0;
    Loops targets;
    std::function<void()> on_broken;  // Empty once either end has closed it.
    std::deque<std::pair<Instant, io::Parcel>> in_flight;
    bool stalled = false;  // For good.
  };
  using SharedConnection = std::shared_ptr<Connection>;

  enum class Answer : std::uint8_t { accepted, refused, silence };

  explicit Fabric(Timeline& timeline) : timeline_(timeline), sites_(timeline.options().machines) {}

  void on_started(Machine machine, Loops loops);
  void on_ended(Machine machine, bool powered);
  void block(Machine from, Machine to) { blocked_.emplace(from, to); }
  void heal(Machine one, Machine other, Healing healing);
  void break_links(Machine from, Machine to);

  // Null if the machine's process has no such loop.
  FakeLoop* loop(Machine machine, ShardIndex shard) const;
  Answer dial(Machine from, const io::Peer& peer) const;
  // After `dial` was accepted. What the loop's previous connection there still held is lost.
  SharedConnection connect(const FakeLoop& from, const io::Peer& peer,
                           std::function<void()> on_broken);
  void send(const SharedConnection& connection, io::Parcel parcel);
  // The sender's end goes away, and takes a tail of the parcels with it.
  void close(Connection& connection);

 private:
  struct Site {
    Loops loops;
    bool powered = true;
  };

  std::optional<Machine> resolve(const std::string& host) const;
  bool is_open_both_ways(Machine one, Machine other) const;
  void deliver_due(Connection& connection);
  void reset(Connection& connection);
  void reset_orphans();

  Timeline& timeline_;
  std::vector<Site> sites_;
  std::set<std::pair<Machine, Machine>> blocked_;
  std::map<std::tuple<Machine, ShardIndex, Machine>, SharedConnection> connections_;
};

// One loop's links.
class FakeNetwork final : public io::Network {
 public:
  FakeNetwork(Timeline& timeline, Fabric& fabric, FakeLoop& loop)
      : timeline_(timeline), fabric_(fabric), loop_(loop) {}

  void send(io::Parcel parcel) override;
  void set_peers(const std::vector<io::Peer>& peers) override;
  void reconnect(NodeId node) override;

 private:
  struct Link {
    std::optional<io::Peer> peer;  // Empty once it is no longer wanted.
    Fabric::SharedConnection connection;
    std::uint64_t attempt = 0;  // Events of earlier attempts are ignored.
    Duration back_off{};
  };

  void send_within_node(io::Parcel parcel);
  void drop(Link& link);
  void dial_after(Link& link, Duration delay);
  void dial(Link& link);
  void on_failed(Link& link);
  // Runs `task` in a turn of the loop, unless the link has moved on by then.
  void later(Link& link, Duration delay, void (FakeNetwork::*task)(Link&));

  Timeline& timeline_;
  Fabric& fabric_;
  FakeLoop& loop_;
  std::map<NodeId, Link> links_;
  std::map<ShardIndex, Instant> last_local_arrival_;
};

}  // namespace warren::fakes
