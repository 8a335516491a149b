#include "definitions/fixture.h"

namespace warren::definitions {
namespace {

using Topology = Definitions;

TEST_F(Topology, ANewQueueIsPlacedAndLosesLineBreaksFromItsName) {
  must(queue("a\r\nb"));
  EXPECT_EQ(effects.added_queues, std::vector{id_of("ab")});
  EXPECT_EQ(catalog.queue("/", "ab")->record.first_placement.primary.node, alice.node.node);
}

TEST_F(Topology, ARedeclareIgnoresIntegerWidthsUnknownArgumentsAndTheDefaultType) {
  must(queue("q", {{"x-max-length", 5}}));
  must(queue("q", {{"x-ha-policy", "all"},
                   {"x-queue-type", "classic"},
                   {"x-max-length", amqp::Value::integer(amqp::FieldType::int8, 5)}}));
  EXPECT_TRUE(last_edit.empty());
}

TEST_F(Topology, ADifferentRedeclareNamesTheDifference) {
  must(queue("q", {{"x-max-length", 5}}));
  const std::string start = "PRECONDITION_FAILED - inequivalent arg ";
  EXPECT_EQ(attempt(DeclareQueue{"/", "q"}),
            start + "'durable' for queue 'q' in vhost '/': received 'false' but current is 'true'");
  EXPECT_EQ(attempt(queue("q", {{"x-max-length", 6}})),
            start + "'x-max-length' for queue 'q' in vhost '/': received '6' but current is '5'");
  EXPECT_EQ(attempt(queue("q")), start +
                                     "'x-max-length' for queue 'q' in vhost '/': received none but "
                                     "current is the value '5' of type 'long'");
  EXPECT_EQ(attempt(exchange("amq.topic", "x-consistent-hash")),
            start +
                "'type' for exchange 'amq.topic' in vhost '/': received ''x-consistent-hash'' but "
                "current is 'topic'");
}

TEST_F(Topology, BadQueueArgumentsAreRefusedWithTheReason) {
  const std::vector<std::pair<amqp::Table, std::string>> cases = {
      {{{"x-expires", 0}}, ": {value_zero,0}"},
      {{{"x-message-ttl", -1}}, ": {value_negative,-1}"},
      {{{"x-message-ttl", 315360000001}}, ": {value_too_large,315360000001}"},
      {{{"x-max-length", "5"}}, ": \"expected integer, got longstr\""},
      {{{"x-max-priority", 256}}, ": {max_value_exceeded,256}"},
      {{{"x-overflow", "{spill"}}, ": invalid_overflow"},
      {{{"x-single-active-consumer", 1}}, ": {unacceptable_type,long}"},
      {{{"x-dead-letter-routing-key", "k"}}, ": routing_key_but_no_dlx_defined"},
      {{{"x-dead-letter-exchange", std::string(256, 'x')}}, ": name_too_long"},
      {{{"x-queue-type", "heap"}}, ": \"unsupported queue type 'heap'\""},
      {{{"x-queue-type", "stream"}},
       ": Warren does not support streams; use 'classic' or 'quorum'"},
      {{{"x-delivery-limit", 1}}, " of queue type rabbit_classic_queue"},
  };
  for (const auto& [arguments, reason] : cases) {
    EXPECT_EQ(attempt(queue("q", arguments)), "PRECONDITION_FAILED - invalid arg '" +
                                                  std::string(arguments.begin()->key) +
                                                  "' for queue 'q' in vhost '/'" + reason);
  }
}

TEST_F(Topology, AQuorumQueueMustBeDurableAndShared) {
  const auto refusal = [](const std::string& property) {
    return "PRECONDITION_FAILED - invalid property '" + property + "' for queue 'q' in vhost '/'";
  };
  DeclareQueue request = queue("q", {{"x-queue-type", "quorum"}});
  request.durable = false;
  EXPECT_EQ(attempt(request), refusal("non-durable"));
  request.exclusive = true;
  EXPECT_EQ(attempt(request), refusal("exclusive-owner"));
  request.auto_delete = true;
  EXPECT_EQ(attempt(request), refusal("auto-delete"));
}

TEST_F(Topology, AVhostsDefaultTypeAppliesWhereItCan) {
  must(AddVhost{.name = "/", .default_queue_type = "quorum"});
  must(queue("durable"));
  must(queue("durable"));
  must(DeclareQueue{"/", "transient"});
  EXPECT_EQ(settings("durable").type, QueueType::quorum);
  EXPECT_EQ(settings("transient").type, QueueType::classic);
}

TEST_F(Topology, AnExclusiveQueueIsLockedToItsConnectionAndNeverDurable) {
  DeclareQueue request = queue("q");
  request.exclusive = true;
  must(request);
  EXPECT_FALSE(is_durable(last_edit.put.at(0)));
  must(request);
  must(Bind{to_queue("amq.direct", "q"), alice});
  EXPECT_FALSE(is_durable(last_edit.put.at(0)));

  request.caller = bob;
  for (const Request& other :
       std::vector<Request>{request, queue("q"), Bind{to_queue("amq.topic", "q"), bob},
                            Unbind{to_queue("amq.direct", "q"), bob}}) {
    EXPECT_TRUE(attempt(other).starts_with("RESOURCE_LOCKED - cannot obtain exclusive access"));
  }
}

TEST_F(Topology, NamesThatStartWithAmqAreReserved) {
  EXPECT_EQ(attempt(queue("amq.q")),
            "ACCESS_REFUSED - queue name 'amq.q' contains reserved prefix 'amq.*'");
  EXPECT_EQ(attempt(exchange("amq.x")),
            "ACCESS_REFUSED - exchange name 'amq.x' contains reserved prefix 'amq.*'");
  EXPECT_EQ(attempt(DeleteExchange{"/", "amq.topic"}),
            "ACCESS_REFUSED - deletion of system exchange 'amq.topic' in vhost '/' not allowed");
  must(exchange("amq.topic", "topic"));
  must(DeclareQueue{.vhost = "/", .name = "amq.gen-1", .server_named = true});
}

TEST_F(Topology, TheDefaultExchangeCannotBeTouched) {
  for (const Request& request : std::vector<Request>{
           exchange("", "direct"), DeleteExchange{"/", ""}, Bind{to_queue("", "q")},
           Unbind{to_queue("", "q")}, Bind{to_exchange("amq.topic", "")}}) {
    EXPECT_EQ(attempt(request), "ACCESS_REFUSED - operation not permitted on the default exchange");
  }
}

TEST_F(Topology, BadExchangesAndBindingsAreRefused) {
  must(queue("q"));
  must(exchange("hash", "x-consistent-hash"));
  EXPECT_EQ(attempt(exchange("x", "odd")), "COMMAND_INVALID - unknown exchange type 'odd'");
  const std::vector<std::pair<Request, std::string>> cases = {
      {exchange("x", "x-delayed-message"), "Invalid argument, 'x-delayed-type' must be"},
      {exchange("x", "direct", {{"alternate-exchange", 1}}), "invalid type 'long' for arg"},
      {exchange("x", "x-consistent-hash", {{"hash-property", "type"}}), "Unsupported property"},
      {exchange(std::string(256, 'x')), "the exchange's name is 256 bytes long"},
      {Bind{to_queue("hash", "q", "one")}, "The binding key must be an integer"},
      {Bind{to_queue("hash", "q", "0")}, "The binding key must be greater than 0"},
      {Bind{to_queue("amq.match", "q", "", {{"x-match", "most"}})}, "Invalid x-match field value"},
  };
  for (const auto& [request, reason] : cases) {
    const std::string answer = attempt(request);
    EXPECT_TRUE(answer.starts_with("PRECONDITION_FAILED - " + reason)) << answer;
  }
}

TEST_F(Topology, BindingNeedsBothEndsButUnbindingAndDeletingNeedNothing) {
  EXPECT_EQ(attempt(Bind{to_queue("x", "q")}), "NOT_FOUND - no exchange 'x' in vhost '/'");
  EXPECT_EQ(attempt(Bind{to_queue("amq.topic", "q")}), "NOT_FOUND - no queue 'q' in vhost '/'");
  must(Unbind{to_queue("x", "q")});
  must(DeleteExchange{"/", "x"});
  must(DeleteQueue{QueueId{99}});
}

TEST_F(Topology, TheOrderOfArgumentsDoesNotMakeANewBinding) {
  must(queue("q"));
  must(Bind{to_queue("amq.match", "q", "", {{"a", 1}, {"b", 2}})});
  EXPECT_TRUE(is_durable(last_edit.put.at(0)));
  must(Bind{to_queue("amq.match", "q", "", {{"b", 2}, {"a", 1}})});
  EXPECT_TRUE(last_edit.empty());
}

TEST_F(Topology, IfUnusedSparesAnExchangeWithBindings) {
  must(exchange("x"));
  must(Bind{to_exchange("x", "amq.topic")});
  EXPECT_EQ(attempt(DeleteExchange{"/", "x", true}),
            "PRECONDITION_FAILED - exchange 'x' in vhost '/' in use");
  must(DeleteExchange{"/", "x"});
  EXPECT_TRUE(catalog.bindings("/").empty());
}

TEST_F(Topology, AutoDeleteExchangesFallInAChainWithTheirLastBinding) {
  const auto before = catalog.records();
  for (const char* name : {"outer", "inner"}) {
    must(DeclareExchange{.vhost = "/", .name = name, .auto_delete = true});
  }
  must(queue("q"));
  must(Bind{to_exchange("outer", "inner")});
  for (const char* key : {"a", "b", "c"}) must(Bind{to_queue("inner", "q", key)});

  must(Unbind{to_queue("inner", "q", "a")});
  EXPECT_NE(catalog.exchange("/", "inner"), nullptr);
  must(DeleteQueue{id_of("q")});
  EXPECT_EQ(catalog.records(), before);
}

}  // namespace
}  // namespace warren::definitions
