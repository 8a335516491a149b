#include "definitions/fixture.h"

namespace warren::definitions {
namespace {

class Policies : public Definitions {
 protected:
  void impose(const amqp::Table& definition) {
    SetPolicy request = policy("imposed", definition);
    request.policy.is_operator = true;
    must(request);
  }
};

TEST_F(Policies, TheHighestPriorityAppliesAloneAndOnlyChangedQueuesAreReported) {
  must(queue("log"));
  must(queue("other"));
  SetPolicy high = policy("high", {{"max-length", 2}}, 10);
  high.policy.pattern = "^(?!oth)";
  must(high);
  EXPECT_EQ(effects.changed_queues, std::vector{id_of("log")});
  must(policy("low", {{"message-ttl", 9}}));
  EXPECT_EQ(effects.changed_queues, std::vector{id_of("other")});
  EXPECT_EQ(settings("log"), (QueueSettings{.max_length = 2, .policy = "high"}));

  must(ClearPolicy{"/", "high"});
  EXPECT_EQ(settings("log"), (QueueSettings{.message_ttl_ms = 9, .policy = "low"}));
}

TEST_F(Policies, TheLowestLimitWinsAndOtherwiseTheArgument) {
  must(queue("q", {{"x-max-length", 1},
                   {"x-expires", 9},
                   {"x-message-ttl", 9},
                   {"x-overflow", "reject-publish"},
                   {"x-dead-letter-exchange", ""}}));
  must(policy("p", {{"max-length", 5},
                    {"expires", 2},
                    {"message-ttl", 5},
                    {"overflow", "drop-head"},
                    {"dead-letter-exchange", "x"},
                    {"dead-letter-routing-key", "k"}}));
  impose({{"expires", 7}, {"message-ttl", 0}});
  EXPECT_EQ(settings("q"), (QueueSettings{.message_ttl_ms = 0,
                                          .expires_ms = 2,
                                          .max_length = 1,
                                          .overflow = Overflow::reject_publish,
                                          .dead_letter_exchange = "",
                                          .dead_letter_routing_key = "k",
                                          .policy = "p",
                                          .operator_policy = "imposed"}));
}

TEST_F(Policies, AQuorumQueueTakesItsOverflowAndExpiryFromThePolicy) {
  must(queue("q", {{"x-queue-type", "quorum"}, {"x-overflow", "drop-head"}, {"x-expires", 1}}));
  must(policy("p", {{"overflow", "reject-publish-dlx"}, {"expires", 9}}));
  EXPECT_EQ(settings("q").expires_ms, 9U);
  EXPECT_EQ(settings("q").overflow, Overflow::reject_publish_dlx);
}

TEST_F(Policies, AQueuePassesOverAPolicyForAnotherType) {
  must(queue("classic"));
  must(queue("quorum", {{"x-queue-type", "quorum"}}));
  must(policy("ha", {{"ha-mode", "all"}}, 1));
  must(policy("retries", {{"delivery-limit", 4}}));
  EXPECT_EQ(settings("quorum").delivery_limit, 4U);
  EXPECT_EQ(settings("quorum").mirroring, (Mirroring{MirrorMode::exactly, 3}));
  must(policy("retries", {{"delivery-limit", 4}}, 2));
  EXPECT_EQ(settings("classic").policy, "ha");
}

TEST_F(Policies, MirroringFollowsThePolicyThenTheOldArgumentAndSparesExclusiveQueues) {
  must(queue("q", {{"x-ha-policy", "all"}}));
  must(DeclareQueue{.vhost = "/", .name = "mine", .exclusive = true});
  EXPECT_EQ(settings("q").mirroring.mode, MirrorMode::all);
  must(policy("p", {{"ha-mode", "nodes"},
                    {"ha-params", amqp::Value::array({"a", "b"})},
                    {"ha-sync-mode", "manual"}}));
  EXPECT_EQ(settings("q").mirroring, (Mirroring{MirrorMode::nodes, 0, {"a", "b"}, true}));
  EXPECT_EQ(settings("mine").mirroring, Mirroring{});
}

TEST_F(Policies, AnOperatorCanWidenMirroringButNotNarrowIt) {
  must(queue("q"));
  must(policy("p", {{"ha-mode", "exactly"}, {"ha-params", 3}}));
  impose({{"ha-mode", "exactly"}, {"ha-params", 2}});
  EXPECT_EQ(settings("q").mirroring, (Mirroring{MirrorMode::exactly, 3}));
  impose({{"ha-mode", "all"}});
  EXPECT_EQ(settings("q").mirroring, Mirroring{MirrorMode::all});
}

TEST_F(Policies, BadDefinitionsAreRefusedWithTheReason) {
  const std::vector<std::pair<amqp::Table, std::string>> cases = {
      {{}, "no policy provided"},
      {{{"no-such-key", 1}}, "are not recognised policy settings"},
      {{{"message-ttl", -1}}, "-1 is not a valid message TTL"},
      {{{"expires", 1}, {"expires", 2}}, "duplicate keys"},
      {{{"ha-mode", "most"}}, "\"most\" is not a valid ha-mode value"},
      {{{"ha-mode", "exactly"}}, "needs ha-params"},
      {{{"ha-mode", "exactly"}, {"ha-params", "2"}},
       "takes an integer greater than 0, \"2\" given"},
      {{{"ha-mode", "all"}, {"ha-params", 2}}, "does not take parameters"},
      {{{"ha-mode", "nodes"}, {"ha-params", amqp::Value::array({1})}}, "1 was not a string"},
      {{{"ha-sync-mode", "manual"}}, "ha-mode must be specified"},
      {{{"ha-mode", "all"}, {"ha-promote-on-failure", "never"}}, "when-synced always"},
      {{{"queue-master-locator", "nearest"}}, "client-local min-masters random"},
      {{{"federation-upstream-set", "all"}}, "no federation"},
  };
  for (const auto& [definition, reason] : cases) {
    const std::string answer = attempt(policy("p", definition));
    EXPECT_NE(answer.find(reason), std::string::npos) << answer;
  }
  SetPolicy request = policy("p", {{"dead-letter-exchange", "x"}});
  request.policy.is_operator = true;
  EXPECT_TRUE(attempt(request).ends_with("are not recognised operator policy settings"));
  request.policy.pattern = "(";
  EXPECT_NE(attempt(request).find("not a valid regular expression"), std::string::npos);
}

}  // namespace
}  // namespace warren::definitions
