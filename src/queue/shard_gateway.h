#pragma once

#include <map>

#include "queue/proxy.h"

namespace warren::queue {

// The gateway of one shard: a proxy for each queue that its clients have used.
class ShardGateway final : public Gateway {
 public:
  ShardGateway(const replication::Surroundings& surroundings, registry::Registry& registry)
      : context_(surroundings, registry) {}

  void publish(QueueId queue, Publication publication, std::shared_ptr<PublishListener> listener,
               std::uint64_t token) override;
  ConsumerId consume(QueueId queue, ConsumerTerms terms, ConsumerListener& listener) override;
  void allow(ConsumerId consumer, std::uint64_t messages, std::uint64_t bytes) override;
  void cancel(ConsumerId consumer, std::function<void()> done) override;
  void settle(QueueId queue, IdRange ids, Settlement settlement) override;
  void ask(QueueId queue, Question question, std::function<void(Answer)> done) override;
  void get(QueueId queue, std::uint32_t count_max, std::function<void(Answer)> done,
           bool no_ack) override;

  bool has_uncommitted() const;

  void on_message(Decoder& decoder);
  void on_view(const controller::ViewUpdate& update, bool members_changed);
  void on_queue_deleted(QueueId queue) { touch_existing(queue); }
  void on_link_up(NodeId node);
  // Sends what has gathered, and says whether there was anything.
  bool run();

 private:
  Proxy& touch(QueueId queue);
  void touch_existing(QueueId queue);

  ProxyContext context_;
  std::map<QueueId, Proxy> proxies_;
  replication::Schedule schedule_;
  std::vector<std::function<void()>> deferred_;  // No callback runs inside the call that gave it.
  std::uint64_t up_since_ = 0;
  std::set<NodeId> to_tell_;  // Nodes that are owed a CaughtUp.
};

}  // namespace warren::queue
