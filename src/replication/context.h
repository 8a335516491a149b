#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <queue>
#include <set>
#include <utility>
#include <vector>

#include "base/fifo.h"
#include "base/random.h"
#include "base/share.h"
#include "io/clock.h"
#include "io/postbox.h"
#include "replication/cluster_view.h"
#include "replication/gate.h"
#include "replication/messages.h"
#include "replication/schedule.h"
#include "storage/store.h"

namespace warren::replication {

// What every part of a shard needs in order to talk to the cluster.
struct Surroundings {
  Replica self;
  io::Clock& clock;
  io::Postbox& postbox;
  const ClusterView& view;
  Gate& gate;
  Random& random;
};

// Limits the backlog on its way to one node, however many logs are catching up there.
struct CopyBudget {
  static constexpr std::uint64_t bytes_max = 4 << 20;
  // Past this, backups that are catching up get new messages later, as part of the backlog.
  Share tails{16 << 20};

  std::uint64_t bytes = 0;
  std::set<LogId> waiting;
};

// What the replicas of one shard share.
struct Context : Surroundings {
  Context(const Surroundings& surroundings, storage::Store& logs)
      : Surroundings(surroundings), store(logs) {}

  void send(NodeId to, LogId log, Token token, const Message& message);

  using Awaited = std::pair<storage::Ticket, LogId>;

  storage::Store& store;
  Schedule schedule;
  std::priority_queue<Awaited, std::vector<Awaited>, std::greater<>> awaited;
  std::map<NodeId, CopyBudget> budgets;
  controller::Place proposals;
};

// Follows how far one replica's own writes are safe. `Step` says how far it had come at each.
template <class Step>
class SafeMark {
 public:
  void on_written(Step step, storage::Ticket ticket, LogId log, Context& context) {
    if (!waiting_.empty() && ticket <= waiting_.back().second) {
      waiting_.back().first = step;
    } else if (waiting_.empty() && ticket <= context.store.reached()) {
      safe_ = step;
    } else {
      waiting_.push({step, ticket});
      context.awaited.emplace(ticket, log);
    }
  }

  Step safe(const Context& context) {
    while (!waiting_.empty() && waiting_.front().second <= context.store.reached()) {
      safe_ = waiting_.pop().first;
    }
    return safe_;
  }

 private:
  Step safe_{};
  Fifo<std::pair<Step, storage::Ticket>> waiting_;
};

}  // namespace warren::replication
