#include "definitions/access.h"

#include <fmt/core.h>

#include "definitions/fixture.h"

namespace warren::definitions {
namespace {

std::string text_of(const Verdict& verdict) {
  return verdict ? "ok" : amqp::reply_text(verdict.error());
}

class Permissions : public Definitions {
 protected:
  Permissions() { must(AddUser{{"a.b", hash_password("secret", 7)}}); }

  std::string on_queue(Access access, std::string_view name) const {
    return text_of(check_access(catalog, "a.b", "/", ResourceKind::queue, name, access));
  }
  std::string on_topic(Access access, std::string_view key) const {
    const ExchangeRecord& topic = catalog.exchange("/", "amq.topic")->record;
    return text_of(check_topic_access(catalog, "a.b", topic, key, access));
  }
};

TEST(Passwords, AreSaltedAsRabbitMqSaltsThem) {
  const auto hex = [](HashAlgorithm algorithm) {
    const PasswordHash hash = hash_password("test12", 0x908dc60a, algorithm);
    EXPECT_TRUE(password_matches(hash, "test12"));
    std::string text;
    for (const char byte : hash.bytes) text += fmt::format("{:02x}", std::uint8_t(byte));
    return text;
  };
  EXPECT_EQ(hex(HashAlgorithm::sha256),
            "908dc60aa5b924b3096b8897d65a3b5f80fa5db62a94b83122cdf4f8fead10d515d8f391");
  EXPECT_TRUE(hex(HashAlgorithm::sha512).starts_with("908dc60a1b8db8861ff2545b082c598e"));
  EXPECT_EQ(hex(HashAlgorithm::md5), "908dc60a1369b5ed850296055d2725fb474896e9");
}

TEST_F(Permissions, OnlyTheCurrentPasswordLogsIn) {
  EXPECT_NE(authenticate(catalog, "a.b", "secret"), nullptr);
  EXPECT_EQ(authenticate(catalog, "a.b", "secre"), nullptr);
  EXPECT_EQ(authenticate(catalog, "nobody", "secret"), nullptr);
  must(ChangePassword{"a.b", hash_password("", 7)});
  EXPECT_EQ(authenticate(catalog, "a.b", "secret"), nullptr);
  EXPECT_EQ(authenticate(catalog, "a.b", ""), nullptr);
  must(ClearPassword{"a.b"});
  EXPECT_EQ(authenticate(catalog, "a.b", ""), nullptr);
}

TEST_F(Permissions, AVhostOpensOnlyToUsersWithPermissionsInIt) {
  EXPECT_EQ(text_of(check_vhost_access(catalog, "a.b", "v")), "NOT_ALLOWED - vhost v not found");
  must(SetPermissions{{"a.b", "/"}});
  EXPECT_TRUE(check_vhost_access(catalog, "a.b", "/"));
  must(ClearPermissions{"a.b", "/"});
  const Verdict verdict = check_vhost_access(catalog, "a.b", "/");
  EXPECT_EQ(text_of(verdict), "NOT_ALLOWED - access to vhost '/' refused for user 'a.b'");
  EXPECT_EQ(verdict.error().closes, amqp::Closes::connection);
}

TEST_F(Permissions, EachKindOfAccessHasItsOwnPattern) {
  must(SetPermissions{{"a.b", "/", "", R"(^amq\.default$)", "log"}});
  EXPECT_EQ(on_queue(Access::read, "a-log-b"), "ok");
  EXPECT_NE(on_queue(Access::write, "log"), "ok");
  EXPECT_EQ(on_queue(Access::configure, "q"),
            "ACCESS_REFUSED - configure access to queue 'q' in vhost '/' refused for user 'a.b'");
  EXPECT_TRUE(check_access(catalog, "a.b", "/", ResourceKind::exchange, "", Access::write));
}

TEST_F(Permissions, APatternThatWouldRunForeverRefuses) {
  must(SetPermissions{{"a.b", "/", "^(a+)+$"}});
  EXPECT_EQ(on_queue(Access::configure, "aaa"), "ok");
  EXPECT_NE(on_queue(Access::configure, std::string(200, 'a') + "b"), "ok");
}

TEST_F(Permissions, TopicPatternsTakeTheUsersNameLiterally) {
  EXPECT_EQ(on_topic(Access::write, "anything"), "ok");
  must(SetTopicPermissions{{"a.b", "/", "amq.topic", "^{username}-", "^{vhost}$"}});
  EXPECT_EQ(on_topic(Access::write, "a.b-1"), "ok");
  EXPECT_EQ(on_topic(Access::read, "/"), "ok");
  EXPECT_EQ(on_topic(Access::write, "axb-1"),
            "ACCESS_REFUSED - write access to topic 'axb-1' in exchange 'amq.topic' in vhost '/' "
            "refused for user 'a.b'");
  must(ClearTopicPermissions{"a.b", "/"});
  EXPECT_EQ(on_topic(Access::write, "axb-1"), "ok");
}

TEST_F(Permissions, ANewUserInheritsNothingFromADeletedOne) {
  must(SetPermissions{{"a.b", "/", ".*", ".*", ".*"}});
  must(SetTags{"a.b", {"administrator"}});
  EXPECT_TRUE(has_tag(*catalog.user("a.b"), "administrator"));
  EXPECT_EQ(attempt(AddUser{{"a.b"}}), "PRECONDITION_FAILED - User \"a.b\" already exists");
  must(DeleteUser{"a.b"});
  EXPECT_EQ(attempt(SetPermissions{{"a.b", "/"}}), "NOT_FOUND - User \"a.b\" does not exist");
  must(AddUser{{"a.b"}});
  EXPECT_NE(on_queue(Access::read, "q"), "ok");
}

}  // namespace
}  // namespace warren::definitions
