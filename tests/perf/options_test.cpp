#include <gtest/gtest.h>

#include "perf/command_line.h"
#include "perf/topology.h"

namespace warren::perf {
namespace {

TEST(Uri, ReadsEveryPart) {
  const Uri uri = *Uri::parse("amqp://app:p%40ss:word@[::1]:5673/%2Fshop");
  EXPECT_EQ(uri.user, "app");
  EXPECT_EQ(uri.password, "p@ss:word");
  EXPECT_EQ(uri.address(), "[::1]:5673");
  EXPECT_EQ(uri.vhost, "/shop");
  EXPECT_EQ(Uri::parse("amqp://")->address(), "localhost:5672");
  EXPECT_EQ(Uri::parse("amqps://")->address(), "localhost:5671");
  EXPECT_EQ(Uri::parse("amqp://host/")->vhost, "/");
}

TEST(Uri, RefusesWhatItCannotHonour) {
  for (const char* text : {"host", "http://host", "amqp://host:0", "amqp://host:65536",
                           "amqp://host:x", "amqp://host/%2", "amqp://host?heartbeat=5"}) {
    EXPECT_FALSE(Uri::parse(text)) << text;
  }
}

TEST(Options, ReadSizesAndTypedQueueArguments) {
  const Options options = *options_from(
      "--size 16MiB --queue-type quorum --queue-arg n=-5 --queue-arg b=true --queue-arg s=5x");
  EXPECT_EQ(options.body_bytes, 16U << 20);
  EXPECT_EQ(options.queue_arguments,
            (amqp::Table{{"x-queue-type", "quorum"}, {"n", -5}, {"b", true}, {"s", "5x"}}));
}

TEST(Options, DefaultsCannotStallOrFloodABroker) {
  EXPECT_EQ(options_from("--prefetch 10")->ack_every, 10U);
  EXPECT_EQ(options_from("")->in_flight_max, 50'000U);
  EXPECT_EQ(options_from("--size 1MiB")->in_flight_max, 16U);
  EXPECT_EQ(options_from("")->duration, 10s);
  EXPECT_EQ(options_from("--count 5")->duration, 0s);
}

TEST(Options, RefuseNonsenseByName) {
  for (const std::string line :
       {"--size 17MiB", "--queues 0", "--count -1", "--ack-every 2000", "--fill-only",
        "--queue-arg novalue", "--reconnect", "--in-flight 5 --consumers 0", "--reject",
        "--tx 5 --confirm 5", "--rpc pigeon", "--rpc queue --consumers 0", "--priorities 256",
        "--unique-keys", "--slow-consumers 2", "--cacert ca.pem"}) {
    const Result<Options> options = options_from(line);
    ASSERT_FALSE(options) << line;
    EXPECT_NE(options.error().message.find(line.substr(0, line.find(' '))), std::string::npos)
        << options.error().message;
  }
}

TEST(Topology, LeavesNoQueueAndNoClientOut) {
  const Options options = *options_from("--queue q --queues 3 --publishers 2 --consumers 4");
  const Topology topology(options, 1);
  EXPECT_EQ(topology.addresses_of(0), (std::vector<Address>{{"q-1"}, {"q-3"}}));
  EXPECT_EQ(topology.addresses_of(1), std::vector<Address>{{"q-2"}});
  EXPECT_EQ(topology.queues_of(2), std::vector<std::size_t>{2});
  EXPECT_EQ(topology.queues_of(3), std::vector<std::size_t>{0});
}

TEST(Topology, DeletesOnlyQueuesThatItNamedItself) {
  EXPECT_TRUE(Topology(*options_from("--queue mine --fanout"), 1).clean_up().empty());
  EXPECT_EQ(Topology(*options_from("--queues 2 --fanout"), 1).clean_up().size(), 3U);
}

}  // namespace
}  // namespace warren::perf
