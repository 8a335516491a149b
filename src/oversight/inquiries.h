#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <optional>
#include <set>
#include <utility>
#include <vector>

#include "io/clock.h"
#include "io/postbox.h"
#include "oversight/questions.h"
#include "replication/cluster_view.h"

namespace warren::oversight {

class Observer;

// The answers to one question. They are still encoded, so that another thread can do that work.
struct Replies {
  std::vector<std::pair<NodeId, Bytes>> parts;
  std::set<NodeId> silent_nodes;  // They are up, but did not answer in time.

  template <class Answer, class Visit>
  void for_each(Visit visit) const {
    for (const auto& [node, bytes] : parts) {
      if (std::optional<Answer> answer = decoded<Answer>(bytes.view())) visit(node, *answer);
    }
  }
  template <class Answer>
  Answer sum() const {
    Answer whole;
    for_each<Answer>([&whole](NodeId /*node*/, const Answer& part) { whole += part; });
    return whole;
  }
};

// From the replies to an Inquiry. The connections are in order of age.
Findings findings_of(const Replies& replies);

// Puts an operator's questions to other shards, and passes theirs to the observer. Each `done` runs
// later, and within `patience`. Nodes that are down are not asked or waited for.
class Inquiries {
 public:
  using Done = std::function<void(Replies)>;

  Inquiries(io::Postbox& postbox, const io::Clock& clock, const replication::ClusterView& view,
            Observer& observer)
      : postbox_(postbox), clock_(clock), view_(view), observer_(observer) {}

  void ask_each(const std::map<io::Address, Question>& questions, Duration patience, Done done);
  // These ask one node, or all.
  void ask_shards(const Question& question, std::optional<NodeId> only, Duration patience,
                  Done done);
  void ask_nodes(const Question& question, std::optional<NodeId> only, Duration patience,
                 Done done);
  void ask(const Inquiry& inquiry, std::optional<NodeId> only, Duration patience,
           std::function<void(Findings)> done);

  void tell_nodes(const Question& news) {
    ask_nodes(news, std::nullopt, Duration::zero(), [](const Replies& /*replies*/) {});
  }

  Observer& observer() { return observer_; }

  void on_message(io::Address from, Decoder& decoder);
  // Returns when it is next wanted.
  Instant end_turn();

 private:
  // Tells a reply from one that was meant for an earlier boot.
  using Ticket = std::pair<Incarnation, std::uint64_t>;
  struct Pending {
    std::set<io::Address> awaited;
    Instant deadline;
    Done done;
    Replies replies;
  };

  bool can_answer(NodeId node) const { return node == postbox_.self().node || view_.is_up(node); }

  io::Postbox& postbox_;
  const io::Clock& clock_;
  const replication::ClusterView& view_;
  Observer& observer_;
  std::uint64_t asked_ = 0;
  std::map<Ticket, Pending> pending_;
};

}  // namespace warren::oversight
