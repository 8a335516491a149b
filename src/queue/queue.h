#pragma once

#include <map>
#include <optional>
#include <set>
#include <variant>

#include "queue/consumers.h"
#include "queue/contents.h"
#include "queue/exposure.h"
#include "queue/figures.h"
#include "queue/lifetime.h"
#include "queue/publish_ledger.h"
#include "queue/tally.h"
#include "registry/registry.h"
#include "replication/primary.h"

namespace warren::queue {

// What the queues of one shard share.
struct QueueContext : replication::Surroundings {
  QueueContext(const Surroundings& surroundings, registry::Registry& definitions, Forwarder& onward,
               metering::Meters& counters, std::uint64_t budget_bytes)
      : Surroundings(surroundings),
        registry(definitions),
        forwarder(onward),
        meters(counters),
        budget(budget_bytes) {}

  registry::Registry& registry;
  Forwarder& forwarder;
  metering::Meters& meters;
  Budget budget;
  replication::Schedule schedule;
  // Until then no other node can have been given this one's queues for its silence.
  Instant trusted_until = Instant::min();
  std::set<QueueId> awaiting_trust;
  bool is_stopping = false;
};

// A queue at its primary, for one epoch: turns its gateways' requests into records of its log, and
// answers them once those are committed.
class Queue {
 public:
  Queue(QueueContext& context, replication::Primary& primary, const definitions::Queue& definition);

  Epoch epoch() const { return primary_.epoch(); }
  void configure(const definitions::QueueSettings& settings) { contents_.configure(settings); }
  // A queue that has failed over hands nothing out until the gateways have said what they hold.
  void end_collecting() { is_collecting_ = false; }

  void on_attach(io::Address from, Token token, const Attach& attach);
  void on_requests(io::Address from, Token token, std::vector<Request>& requests);
  void on_link_up(NodeId node);
  void on_members_changed();
  // Does all that has become possible, and returns when to call it again.
  Instant run();

  const replication::Primary& primary() const { return primary_; }
  const definitions::QueueSettings& settings() const { return contents_.settings(); }
  // Null until there has been something to count.
  const metering::QueueMeters* meters() const { return tally_ ? &tally_->meters() : nullptr; }
  bool is_hidden() const { return settings().type == definitions::QueueType::delayed; }
  Figures figures() const;
  // First reads the sizes that it lacks, if they are few and in memory.
  Figures measured_figures();
  // What Question::count would say, unless it would have to wait.
  std::optional<Answer> counts_at_rest() const;

 private:
  struct Stored {
    Sequence sequence;
    std::uint32_t accepted;
    Contents::Admission admission;
    std::optional<Instant> arrived_at;  // None for a repeat.
  };
  struct Moved {};  // Delayed messages, by the queue itself.
  // Something to do, mostly for a gateway, once the log is committed through `index`.
  struct Waiter {
    replication::Index index;
    io::Address address;
    Token token;
    std::variant<Stored, Ask, Reply, Moved> work;
  };

  // A Question::measure that is reading the bodies.
  struct Measuring {
    Waiter asker;
    IdSet held;
    std::uint64_t held_bytes = 0;
  };

  void handle(Attachment& from, Publish& publish);
  void handle(Attachment& from, const Settle& settle);
  void handle(Attachment& from, const Ask& ask);
  void handle(Attachment& from, const Consume& consume);
  void handle(Attachment& from, const Allow& allow);
  void handle(Attachment& from, const Pause& pause);
  void handle(Attachment& from, const Cancel& cancel);

  Attachment* attachment_for(io::Address address, Token token);
  void reply(const Waiter& waiter, Reply reply);
  void release(Attachment& attachment, const IdSet& kept);
  void suspend(Attachment& attachment);
  void settle_foreign(IdRange ids, Settlement settlement);

  replication::Index draft_index() const;
  void append_draft();
  void finish_committed();
  bool is_active() const;
  IdSet all_held() const;
  bool is_leaving() const { return context_.is_stopping || primary_.is_handing_over(); }
  void unseal();
  Instant review_seal();
  bool may_hand_out();
  void dispatch();

  void on_consumers_left(Duration grace);
  Instant review_lifetime();
  void send_replies();

  // answers.cpp
  bool answer(const Waiter& waiter, Ask ask);
  Answer counts() const;
  bool get(Attachment& asker, Ask ask, Answer& answer);
  void purge(const Waiter& waiter, Answered answered);
  void go_on_measuring();

  // figures.cpp
  Tally& tally();
  void tally_lengths();
  std::uint64_t unacked_count() const;

  QueueContext& context_;
  replication::Primary& primary_;
  bool is_collecting_ = true;

  // The next record. Acks alone wait in it a moment for company: no client is waiting for them.
  Change draft_;
  Instant append_at_ = never;
  Fifo<Waiter> waiters_;
  Fifo<Waiter> settlers_;

  PublishLedger ledger_;
  Exposure exposure_;
  Contents contents_;
  Consumers consumers_;
  std::map<io::Address, Attachment> attachments_;
  std::vector<Measuring> measuring_;
  WallMillis next_due_ = 0;

  Lifetime lifetime_;
  std::unique_ptr<Tally> tally_;  // Made when first needed.
};

}  // namespace warren::queue
