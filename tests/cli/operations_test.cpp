#include <gmock/gmock.h>

#include "admin/balance.h"
#include "admin/import.h"

namespace warren::admin {
namespace {

template <class Change>
Change first_change(std::string_view file) {
  return std::get<Change>(read_definitions(file, "usual")->entries.at(0).change);
}

TEST(DefinitionsFile, TakesTheFormsOfOlderExports) {
  const auto hash = definitions::hash_password("secret", 7, definitions::HashAlgorithm::md5);
  const auto user = first_change<definitions::AddUser>(
      R"({"users":[{"name":"ann","tags":"a, b","password_hash":")" + to_base64(hash) + "\"}]}");
  EXPECT_EQ(user.user, (definitions::UserRecord{"ann", hash, {"a", "b"}}));
  EXPECT_EQ(first_change<definitions::AddUser>(R"({"users":[{"name":"bob"}]})").user.password.bytes,
            "");
  EXPECT_EQ(
      first_change<definitions::DeclareQueue>(R"({"queues":[{"name":"q","arguments":[]}]})").vhost,
      "usual");
}

TEST(DefinitionsFile, AMistakeIsNamed) {
  const std::pair<const char*, const char*> mistakes[] = {
      {"{\n\"queues\": [,]}", "line 2: this is not JSON"},
      {"{} {}", "line 1: this is not JSON"},
      {"[]", "must be a JSON object"},
      {R"({"qeues":[{}]})", "did you mean 'queues'?"},
      {R"({"queues":{}})", "'queues' must be a list"},
      {R"({"queues":[1]})", "queues[0]: it must be a JSON object"},
      {R"({"queues":[{"name":"a"},{"name":"b","durable":1}]})", "queues[1] 'b': 'durable' must"},
      {R"({"users":[{"name":"a","password_hash":"secret"}]})", "users[0] 'a': 'password_hash'"},
      {R"({"users":[{"name":"a","limits":{"max-queues":1}}]})", "no limit 'max-queues'"},
      {R"({"parameters":[{"name":"a","component":"shovel","value":{}}]})", "has no shovels"},
      {R"({"policies":[{"name":"a"}]})", "policies[0] 'a': 'pattern' is missing"},
  };
  for (const auto& [file, cause] : mistakes) {
    const auto import = read_definitions(file, "/");
    ASSERT_FALSE(import) << file;
    EXPECT_THAT(import.error().message, testing::HasSubstr(cause));
  }
}

TEST(Rebalancing, MovesNoMoreThanItMustAndOnlyToHeirs) {
  constexpr NodeId a{1};
  constexpr NodeId b{2};
  constexpr NodeId c{3};
  std::vector<Leadership> queues;
  for (std::uint64_t id = 0; id < 9; ++id) {
    queues.push_back({QueueId{id}, a, id < 3 ? std::vector<NodeId>() : std::vector{b, c}});
  }
  std::map<NodeId, int> arrivals;
  for (const auto& [queue, to] : even_out(queues)) {
    ++arrivals[to];
    queues[raw(queue)] = {queue, to, {a, to == b ? c : b}};
    EXPECT_GE(raw(queue), 3);
  }
  EXPECT_EQ(arrivals, (std::map<NodeId, int>{{b, 3}, {c, 3}}));
  EXPECT_TRUE(even_out(queues).empty());
}

}  // namespace
}  // namespace warren::admin
