#pragma once

#include <gtest/gtest.h>

#include <deque>
#include <numeric>

#include "simulator/client.h"

namespace warren::sim {

// Three nodes, a ledger, and the words that the stories are told in.
class Story : public testing::Test {
 protected:
  explicit Story(const ClusterOptions& options = {}) : cluster(options) {}

  Client& connect(Machine machine) { return clients_.emplace_back(cluster, ledger, machine); }

  template <class Condition>
  bool eventually(Condition condition, Duration limit = 30s) {
    return world.run_until(condition, limit);
  }

  QueueId declare_mirrored(Machine home, const amqp::Table& arguments = {}) {
    cluster.mirror_all();
    return cluster.declare(home, "orders", arguments);
  }

  // Publishes and waits for the answers.
  void send(Client& client, QueueId queue, const Outgoing& outgoing = {}) {
    const std::size_t goal = client.confirmed() + client.nacked() + outgoing.count;
    client.publish(queue, outgoing);
    ASSERT_TRUE(eventually([&] { return client.confirmed() + client.nacked() == goal; }));
  }

  void receive(const Client& client, std::size_t count) {
    ASSERT_TRUE(eventually([&] { return client.received().size() >= count; }));
  }

  void fail_over(QueueId queue) {
    const Machine old_primary = cluster.primary(queue);
    world.kill(old_primary);
    ASSERT_TRUE(eventually([&] { return cluster.primary(queue) != old_primary; }));
  }

  std::vector<Serial> drain(Machine machine, QueueId queue) {
    EXPECT_TRUE(eventually([&] { return cluster.serves(machine); }));
    Client& client = connect(machine);
    const std::uint64_t count = client.ask(queue, queue::Question::count).ready;
    client.consume(queue, 100, true);
    receive(client, count);
    client.close_channel();
    return client.received_serials();
  }

  static std::vector<Serial> serials(Serial first, std::size_t count) {
    std::vector<Serial> all(count);
    std::iota(all.begin(), all.end(), first);
    return all;
  }

 private:
  std::deque<Client> clients_;

 protected:
  Cluster cluster;
  Ledger ledger{cluster};
  fakes::World& world = cluster.world();
};

}  // namespace warren::sim
