#pragma once

#include <functional>
#include <map>
#include <memory>
#include <unordered_map>
#include <vector>

#include "base/fifo.h"
#include "queue/gateway.h"
#include "queue/messages.h"
#include "registry/registry.h"
#include "replication/context.h"

namespace warren::queue {

// What the proxies of one shard share.
struct ProxyContext : replication::Surroundings {
  ProxyContext(const Surroundings& surroundings, registry::Registry& definitions)
      : Surroundings(surroundings), registry(definitions) {}

  Sequence next_sequence() { return sequence = successor(sequence); }

  registry::Registry& registry;
  Sequence sequence{};
  std::unordered_map<ConsumerId, QueueId> queue_of;
};

// Stands in for one queue on one shard. It keeps all that the queue has not committed, and what its
// consumers hold, so that it can start over with any primary at any time.
class Proxy {
 public:
  Proxy(ProxyContext& context, QueueId id) : context_(context), id_(id) {}

  // As in Gateway.
  void publish(Publication publication, std::shared_ptr<PublishListener> listener,
               std::uint64_t token);
  void consume(ConsumerId consumer, ConsumerTerms terms, ConsumerListener& listener);
  void allow(ConsumerId consumer, Credit allowance);
  void cancel(ConsumerId consumer);
  void settle(IdRange ids, Settlement settlement);
  void ask(Ask request, std::function<void(Answer)> done);

  NodeId primary() const { return primary_.node; }
  bool has_uncommitted() const;
  // What was said to the primary, or by it, may have been lost.
  void detach();
  void on_replies(Token token, std::vector<Reply>& replies);
  // Follows the queue's placement and sends what has gathered. False once the queue is deleted and
  // nothing is left to do.
  bool flush();

 private:
  enum class State : std::uint8_t {
    unknown,  // The primary has never heard of this proxy.
    detached,
    attaching,
    attached,
  };
  struct PendingPublish {
    Sequence sequence;
    Publication publication;
    std::shared_ptr<PublishListener> listener;
    std::uint64_t token;
  };
  struct PendingAsk {
    Ask request;
    std::function<void(Answer)> done;
  };
  struct Subscription {
    ConsumerListener* listener;
    ConsumerTerms terms;
    bool has_started = false;
    bool has_received = false;
    bool is_pausing = false;
    bool is_changed = false;
    std::uint64_t allow_calls = 0;
    Credit allowance;  // What the listener can still take.
    Credit received;   // These two count as Allow does.
    Credit granted;
    std::map<std::uint8_t, MessageId> next_first_by_lane;
  };

  void send(Request request);
  Publish request_for(const PendingPublish& publish) const;
  void seal_settlement();
  void mark_changed(ConsumerId consumer, Subscription& subscription);
  void grant_credit();
  bool is_idle() const;
  void attach();
  bool await_heir(const definitions::Queue& queue, const controller::Placement& placement);
  void on_new_epoch(const controller::Placement& placement);
  void give_up(Outcome outcome);
  void end(ConsumerId consumer, Outcome outcome);
  void answer_once_deleted(PendingAsk ask, Answer answer);

  void handle(Delivered& delivered);
  void handle(const Published& published);
  void handle(const Settled& settled);
  void handle(Answered& answered);
  void handle(const Started& started);
  void handle(const Paused& paused);
  void handle(const Standby& standby);
  void handle(const Attached& attached);
  void handle(Detached /*reply*/) { detach(); }

  ProxyContext& context_;
  QueueId id_;
  State state_ = State::unknown;
  Epoch epoch_{};
  io::Address primary_;
  Token token_{};
  std::vector<Request> outbox_;

  Fifo<PendingPublish> publishes_;
  Fifo<Settle> settles_;
  Settle open_settlement_;  // Still gathering neighbours.
  std::map<Sequence, PendingAsk> asks_;
  std::map<ConsumerId, Subscription> subscriptions_;
  std::vector<ConsumerId> changed_;
  IdSet held_;
};

}  // namespace warren::queue
