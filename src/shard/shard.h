#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "io/actor.h"
#include "io/stream.h"
#include "queue/gateway.h"
#include "registry/registry.h"
#include "replication/cluster_view.h"
#include "session/options.h"
#include "storage/store.h"

namespace warren::shard {

struct ShardOptions {
  controller::Replica self;
  ShardIndex index{};
  std::uint16_t shard_count = 1;
  storage::StoreOptions store;
  session::Options sessions;
  // What a new cluster starts with: its first virtual host and user.
  std::vector<definitions::Request> first_definitions;
};

// Called on the shard's loop.
class ShardListener {
 public:
  virtual ~ShardListener() = default;
  // The AMQP port is to be open while every shard admits clients. A shard that loses its lease
  // pauses its clients, and after a few seconds closes them and stops admitting.
  virtual void on_admitting(ShardIndex shard, bool admitting) = 0;
  // The node must stop.
  virtual void on_disk_failed(const Error& error) = 0;
};

// Everything that one event loop runs: its share of the clients and of the queues' replicas, over
// its own store. Every method belongs to that loop.
class Shard : public io::Actor {
 public:
  // Recovers the shard's store, after storage::Store::prepare. Blocks.
  static Result<std::unique_ptr<Shard>> open(const io::Environment& environment,
                                             ShardOptions options, ShardListener& listener);

  // Speaks AMQP on a new client connection.
  virtual std::unique_ptr<io::StreamHandler> accept(io::Stream& stream) = 0;

  virtual bool serving() const = 0;
  virtual const replication::ClusterView& view() const = 0;
  virtual registry::Registry& registry() = 0;
  virtual queue::Gateway& gateway() = 0;
  // This node's copy of one of this shard's logs, if it has one.
  virtual const storage::Log* stored(LogId log) const = 0;

  // A clean stop is `close_clients` on every shard, then leaving the controller, then `sync`.
  // `done` runs once the clients' last publishes and acks are committed, or after two seconds.
  virtual void close_clients(std::function<void()> done) = 0;
  virtual void sync(std::function<void()> done) = 0;
};

}  // namespace warren::shard
