#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "io/clock.h"
#include "io/postbox.h"
#include "replication/cluster_view.h"
#include "session/sessions.h"

namespace warren::oversight {

struct Inquiry {
  session::Selection selection;
  std::optional<std::string> reason_to_close;  // Without one, the connections are reported.
};

struct Findings {
  std::vector<session::ConnectionReport> connections;
  std::uint64_t closed = 0;
  std::set<NodeId> silent_nodes;  // They are up, but did not answer in time.
};

// Puts an operator's question about clients to every shard, and answers those of other shards.
class Inquiries {
 public:
  Inquiries(io::Postbox& postbox, const io::Clock& clock, const replication::ClusterView& view,
            session::Sessions& sessions)
      : postbox_(postbox), clock_(clock), view_(view), sessions_(sessions) {}

  // Asks one node, or all that are up. `done` runs later, and within `patience`.
  void ask(const Inquiry& inquiry, std::optional<NodeId> only, Duration patience,
           std::function<void(Findings)> done);

  void on_message(io::Address from, Decoder& decoder);
  // Returns when it is next wanted.
  Instant end_turn();

 private:
  // Tells a reply from one that was meant for an earlier boot.
  using Ticket = std::pair<Incarnation, std::uint64_t>;
  struct Pending {
    std::set<io::Address> awaited;
    Instant deadline;
    std::function<void(Findings)> done;
    Findings findings;
  };

  Findings carry_out(const Inquiry& inquiry);

  io::Postbox& postbox_;
  const io::Clock& clock_;
  const replication::ClusterView& view_;
  session::Sessions& sessions_;
  std::uint64_t asked_ = 0;
  std::map<Ticket, Pending> pending_;
};

}  // namespace warren::oversight
