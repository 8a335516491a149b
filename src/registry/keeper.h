#pragma once

#include <map>
#include <optional>
#include <variant>
#include <vector>

#include "registry/editor.h"
#include "registry/messages.h"
#include "replication/replicator.h"

namespace warren::registry {

// Runs where the definitions' log has its primary. It carries out every shard's requests, sends the
// committed results to all shards, and answers once each one that may be serving has applied them.
class Keeper final : public replication::Leader {
 public:
  Keeper(const replication::Surroundings& surroundings,
         std::vector<definitions::Request> first_definitions, definitions::Locator default_locator)
      : surroundings_(surroundings),
        first_definitions_(std::move(first_definitions)),
        default_locator_(default_locator) {}

  void on_lead_started(replication::Primary& primary) override;
  void on_lead_ended(LogId /*log*/) override { term_.reset(); }
  void on_log_advanced(LogId /*log*/) override { has_work_ = true; }

  void on_message(io::Address from, Decoder& decoder);
  void on_view(const controller::ViewUpdate& update, bool members_changed);
  void on_link_up(NodeId node);
  // Does what has become possible, and says whether there was anything.
  bool run();

 private:
  struct Subscriber {
    Token token{};
    std::optional<IdSet> have;  // Until its first Update has been worked out.
    bool is_fed = false;        // That Update has been sent.
    // One of its requests is waiting for a disc node to take over, and so are all that follow it.
    bool is_deferred = false;
    Index applied = 0;
  };
  struct Welcome {
    io::Address to;
    Token token;
    Revision revision;
  };
  // What must not leave this node before the log is committed through `index`.
  struct Held {
    Index index;
    std::variant<Revision, Welcome, controller::Forget> news;
  };
  struct Unanswered {
    Index index;
    io::Address to;
    Token token;
    Done done;
  };
  struct Term {
    Term(const replication::Surroundings& surroundings, replication::Primary& leading,
         definitions::Locator default_locator)
        : primary(leading), editor(surroundings, leading, default_locator) {}

    replication::Primary& primary;
    Editor editor;
    bool is_loaded = false;
    std::map<io::Address, Subscriber> subscribers;
    // Those that have been asked to subscribe again. A link may lose that request too.
    std::map<io::Address, Token> lapsed;
    Fifo<Held> held;
    Fifo<Unanswered> unanswered;
    Index published = 0;
    Index stable = 0;
  };

  void on_submit(io::Address from, Token token, const Submit& submit);
  std::optional<amqp::Error> carry_out(const definitions::Request& request, io::Address from,
                                       const std::function<void(Change&)>& annotate = {});
  bool is_disc_node_coming() const;
  void finish_loading();
  void delete_orphans(const std::vector<QueueId>& queues);
  void forget_placements(const std::vector<LogId>& logs);
  void publish(Held held);
  void send_update(io::Address to, Token token, const Revision& revision);
  void answer_stable();

  replication::Surroundings surroundings_;
  std::vector<definitions::Request> first_definitions_;
  definitions::Locator default_locator_;
  std::optional<Term> term_;
  bool has_work_ = false;
};

}  // namespace warren::registry
