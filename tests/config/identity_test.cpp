#include <gmock/gmock.h>
#include <sys/stat.h>

#include "config/cookie.h"
#include "config/run_folder.h"
#include "config/sandbox.h"

namespace warren::config {
namespace {

class Identity : public Sandbox {
 protected:
  NodeName name(std::string_view text) const { return *parse_node_name(text, environment); }
  std::uint16_t port_of(std::string_view text) const {
    return locate(environment, name(text)).port;
  }
};

TEST_F(Identity, AShortNameIsOnThisHost) {
  EXPECT_EQ(name("hare").full, "hare@alpha");
  EXPECT_EQ(name("hare@beta:7").full, "hare@beta");
  environment.variables["RABBITMQ_USE_LONGNAME"] = "true";
  EXPECT_EQ(name("hare").full, "hare@alpha.example.org");
}

TEST_F(Identity, ANameCannotBeAPath) {
  for (const char* text : {"", "@a", "a@", "a@b@c", "../a", "a/b@c", "a b", "a@b:0", "a@b:x"}) {
    EXPECT_FALSE(parse_node_name(text, environment)) << text;
  }
}

TEST_F(Identity, ANodeIsFoundForAsLongAsItAnnouncesItself) {
  {
    const auto entry = RunEntry::create(environment, name("hare"), {"127.0.0.1", 25673});
    ASSERT_TRUE(entry) << error_of(entry);
    EXPECT_EQ(port_of("hare"), 25673);
    EXPECT_EQ(port_of("hare@alpha:9"), 9);
    EXPECT_EQ(port_of("hare@beta"), 25672);
    EXPECT_FALSE(RunEntry::create(environment, name("hare"), {"127.0.0.1", 1}));
    EXPECT_EQ(port_of("hare"), 25673);
  }
  EXPECT_EQ(port_of("hare"), 25672);
}

TEST_F(Identity, WhatADeadNodeLeftBehindIsIgnored) {
  std::string left_behind;
  {
    const auto entry = RunEntry::create(environment, name("hare"), {"127.0.0.1", 25673});
    left_behind = std::filesystem::directory_iterator(folder + "/run")->path().filename();
  }
  write("run/" + left_behind, "127.0.0.1 25673");
  EXPECT_EQ(port_of("hare"), 25672);
  EXPECT_TRUE(RunEntry::create(environment, name("hare"), {"127.0.0.1", 25674}));
}

TEST_F(Identity, ARunFolderThatOthersCanWriteIsNotTrusted) {
  const auto entry = RunEntry::create(environment, name("hare"), {"127.0.0.1", 25673});
  ::chmod((folder + "/run").c_str(), 0777);
  EXPECT_EQ(port_of("hare"), 25672);
  EXPECT_THAT(error_of(RunEntry::create(environment, name("bunny"), {"127.0.0.1", 1})),
              testing::HasSubstr("other users can write"));
}

TEST_F(Identity, NamesThatOthersTookFirstNeitherBlockNorRedirectTheRunFolder) {
  environment.variables.erase("WARREN_RUN_DIR");
  environment.temporary_folder = folder;
  const std::string stem = folder + "/warren-" + std::to_string(::geteuid());
  for (const std::string& path : {stem, stem + "-000000", folder + "/target"}) {
    std::filesystem::create_directory(path);
  }
  ::chmod((stem + "-000000").c_str(), 0777);
  std::filesystem::create_directory_symlink(folder + "/target", stem + "-000001");

  const auto first = RunEntry::create(environment, name("hare"), {"127.0.0.1", 25673});
  const auto second = RunEntry::create(environment, name("bunny"), {"127.0.0.1", 25674});
  EXPECT_EQ(port_of("hare"), 25673);
  EXPECT_EQ(port_of("bunny"), 25674);
  for (const std::string& path : {stem, stem + "-000000", folder + "/target"}) {
    EXPECT_TRUE(std::filesystem::is_empty(path)) << path;
  }
  EXPECT_EQ(matching_paths(stem + "-*").size(), 3);
}

TEST_F(Identity, ACookieReadsTheSameHoweverAnEditorSavedIt) {
  for (const char* text : {"SECRET", "SECRET\r\n", "\xEF\xBB\xBFSECRET\n\n"}) {
    ::chmod(write(".erlang.cookie", text).c_str(), 0600);
    EXPECT_EQ(*read_cookie(environment), "SECRET");
  }
}

TEST_F(Identity, ACookieInAnEnvFileThatEveryoneCanReadIsRefused) {
  const std::string path = write("rabbitmq-env.conf", "ERLANG_COOKIE=SECRET\n");
  ::chmod(path.c_str(), 0644);
  EXPECT_THAT(error_of(environment.add_env_file()), testing::HasSubstr("chmod o="));
  ::chmod(path.c_str(), 0640);
  ASSERT_TRUE(environment.add_env_file());
  EXPECT_EQ(*read_cookie(environment), "SECRET");
}

TEST_F(Identity, TheCookieIsMadeOnce) {
  EXPECT_FALSE(read_cookie(environment));
  const auto made = read_or_make_cookie(environment);
  ASSERT_TRUE(made);
  EXPECT_EQ(made->size(), 64);
  EXPECT_EQ(*read_or_make_cookie(environment), *made);
}

TEST_F(Identity, ACookieThatOthersCanReadIsRefused) {
  const std::string path = write(".erlang.cookie", "SECRET\n");
  ::chmod(path.c_str(), 0440);
  EXPECT_THAT(error_of(read_or_make_cookie(environment)), testing::HasSubstr("chmod 400"));
  ::chmod(path.c_str(), 0400);
  EXPECT_EQ(*read_cookie(environment), "SECRET");
}

}  // namespace
}  // namespace warren::config
