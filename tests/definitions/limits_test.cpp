#include "definitions/fixture.h"

namespace warren::definitions {
namespace {

using Limits = Definitions;
using Imports = Definitions;

TEST_F(Limits, OfQueuesRefuseANewQueueButNoRedeclare) {
  must(SetLimits{"/", {{Limit::vhost_queues, 1}}});
  must(queue("a"));
  must(queue("a"));
  EXPECT_EQ(attempt(queue("b")),
            "PRECONDITION_FAILED - cannot declare queue \"b\": queue limit in vhost \"/\" (1) is "
            "reached");
  must(SetLimits{"/", {{Limit::vhost_queues, std::nullopt}}});
  must(queue("b"));
}

TEST_F(Limits, GoWithTheirHolderAndNoNamesake) {
  must(AddUser{{"/"}});
  must(SetLimits{"/", {{Limit::vhost_connections, 1}, {Limit::user_connections, 2}}});
  must(DeleteVhost{"/"});
  EXPECT_EQ(catalog.limit(Limit::vhost_connections, "/"), std::nullopt);
  EXPECT_EQ(catalog.limit(Limit::user_connections, "/"), 2);
  must(DeleteUser{"/"});
  EXPECT_TRUE(catalog.limits().empty());
}

TEST_F(Imports, AreOneEditInWhichEntriesBuildOnEachOther) {
  const Import import{{{"p", policy("short", {{"max-length", 1}})},
                       {"q", queue("q")},
                       {"x", exchange("x")},
                       {"b", Bind{to_queue("x", "q")}},
                       {"b", Bind{to_queue("x", "q")}}}};
  must(import);
  EXPECT_EQ(last_edit.put.size(), 4);
  EXPECT_EQ(routed("x"), Names{"q"});
  EXPECT_EQ(settings("q").max_length, 1);
  must(import);
  EXPECT_TRUE(last_edit.empty());
}

TEST_F(Imports, LeaveAQueueThatExistsAsItIs) {
  must(queue("q", {{"x-max-length", 1}}));
  must(Import{{{"q", queue("q")}}});
  EXPECT_TRUE(last_edit.empty());
}

TEST_F(Imports, BindQueuesThatExistedBefore) {
  must(queue("q"));
  must(exchange("x"));
  must(Import{{{"b", Bind{to_queue("x", "q")}}}});
  EXPECT_EQ(last_edit.put.size(), 1);
  EXPECT_EQ(routed("x"), Names{"q"});
}

TEST_F(Imports, CountTheQueuesThatExistedBeforeAgainstALimit) {
  must(SetLimits{"/", {{Limit::vhost_queues, 2}}});
  must(queue("old"));
  EXPECT_NE(attempt(Import{{{"a", queue("a")}, {"b", queue("b")}}}).find("b: cannot declare"),
            std::string::npos);
  must(Import{{{"a", queue("a")}, {"old", queue("old")}}});
}

TEST_F(Imports, FailWholeAndNameTheEntry) {
  EXPECT_EQ(attempt(Import{{{"first", queue("q")}, {"second", Bind{to_queue("x", "q")}}}}),
            "PRECONDITION_FAILED - second: no exchange 'x' in vhost '/'");
  EXPECT_EQ(catalog.queue("/", "q"), nullptr);
}

}  // namespace
}  // namespace warren::definitions
