#include "config/settings.h"

#include <gmock/gmock.h>

#include "config/sandbox.h"

namespace warren::config {
namespace {

using testing::AllOf;
using testing::ElementsAre;
using testing::HasSubstr;

class ConfigFile : public Sandbox {
 protected:
  Result<Settings> load(std::string_view text) {
    write("rabbitmq.conf", text);
    return load_settings(environment);
  }
};

TEST_F(ConfigFile, DefaultsAreRabbitMqs) {
  const auto settings = load_settings(environment);
  ASSERT_TRUE(settings);
  EXPECT_EQ(settings->node.full, "rabbit@alpha");
  EXPECT_EQ(settings->amqp_listeners.at("default").port, 5672);
  EXPECT_EQ(settings->peer_listener.port, 25672);
  EXPECT_EQ(settings->data_folder, folder + "/data/rabbit@alpha");
  EXPECT_EQ(settings->logs.path, "");
  EXPECT_THAT(settings->sessions.loopback_users, ElementsAre("guest"));
  EXPECT_TRUE(settings->notices.empty());
}

TEST_F(ConfigFile, ReadsWhatWindowsEditorsAndPeopleWrite) {
  const auto settings = load(
      "\xEF\xBB\xBFheartbeat=15 # seconds\r\n\r\n  ## a note\r\n"
      "\tdefault_pass = 'a#b = c'  # quoted\r\ndefault_user = \"o'neil\"\r\n"
      "listeners.tcp.a = [::1]:5673\nlisteners.tcp.b = :::5674\nwarren.message_memory = 2 GB");
  ASSERT_TRUE(settings) << error_of(settings);
  EXPECT_EQ(settings->sessions.heartbeat_seconds, 15);
  EXPECT_EQ(settings->first_user.password, "a#b = c");
  EXPECT_EQ(settings->first_user.name, "o'neil");
  EXPECT_EQ(settings->amqp_listeners.size(), 2);
  EXPECT_EQ(settings->amqp_listeners.at("a").host, "::1");
  EXPECT_EQ(settings->amqp_listeners.at("b").host, "::");
  EXPECT_EQ(settings->message_memory_bytes, 2'000'000'000);
}

TEST_F(ConfigFile, HttpsTakesSslOptionsUnlessItHasItsOwnCertificate) {
  const auto settings = load(
      "management.ssl.port = 1\nmanagement.ssl.depth = 2\nssl_options.depth = 3\n"
      "ssl_options.certfile = shared\nprometheus.ssl.port = 4\nprometheus.ssl.certfile = own");
  ASSERT_TRUE(settings) << error_of(settings);
  EXPECT_EQ(settings->web.management.tls.certificate_file, "shared");
  EXPECT_EQ(settings->web.management.tls.intermediates_max, 2);
  EXPECT_EQ(settings->web.management.plain.port, 0);
  EXPECT_EQ(settings->web.prometheus.tls.intermediates_max, 10);
  EXPECT_EQ(settings->tls.intermediates_max, 3);
  EXPECT_FALSE(load("management.ssl.crl_check = true"));
  EXPECT_FALSE(load("management.disable_basic_auth = true"));
}

TEST_F(ConfigFile, HttpThatNobodyAskedForListensNoMoreWidelyThanAmqp) {
  EXPECT_EQ(load("listeners.tcp.a = 127.0.0.1:5672")->web.prometheus.plain.host, "127.0.0.1");
  write("enabled_plugins", "[rabbitmq_prometheus].");
  EXPECT_EQ(load("listeners.tcp.a = 127.0.0.1:5672")->web.prometheus.plain.host, "");
}

TEST_F(ConfigFile, LaterFilesAndThenVariablesWin) {
  write("conf.d/20-b.conf", "heartbeat = 3\nwarren.shards = 3");
  write("conf.d/10-a.conf", "heartbeat = 2\ncluster_name = $(STAGE)-eu");
  write("conf.d/30-c.conf.bak", "heartbeat = 4");
  environment.variables.insert({{"WARREN_SHARDS", "5"}, {"STAGE", "live"}});
  const auto settings = load("heartbeat = 1");
  ASSERT_TRUE(settings);
  EXPECT_EQ(settings->sessions.heartbeat_seconds, 3);
  EXPECT_EQ(settings->sessions.cluster_name, "live-eu");
  EXPECT_EQ(settings->shard_count, 5);
}

TEST_F(ConfigFile, ThePortVariableMovesBothPortsAndKeepsTheInterface) {
  environment.variables["RABBITMQ_NODE_PORT"] = "5680";
  const auto settings = load("listeners.tcp.local = 127.0.0.1:5672");
  ASSERT_TRUE(settings);
  EXPECT_EQ(settings->amqp_listeners.size(), 1);
  EXPECT_EQ(settings->amqp_listeners.at("default").host, "127.0.0.1");
  EXPECT_EQ(settings->amqp_listeners.at("default").port, 5680);
  EXPECT_EQ(settings->peer_listener.port, 25680);
}

TEST_F(ConfigFile, PeersComeFromTheNamedBackendAndAreChecked) {
  const std::string both =
      "cluster_formation.classic_config.nodes.1 = rabbit@a\ncluster_formation.dns.hostname = b\n";
  EXPECT_FALSE(load("")->formation.is_wanted());
  EXPECT_FALSE(load(both)->formation.uses_dns());
  EXPECT_TRUE(load(both + "cluster_formation.peer_discovery_backend = rabbit_peer_discovery_dns")
                  ->formation.uses_dns());
  EXPECT_THAT(error_of(load("cluster_formation.classic_config.nodes.1 = a@b@c")),
              HasSubstr("not a node name"));
  EXPECT_THAT(error_of(load("cluster_formation.node_type = tape")),
              HasSubstr("disc, ram and witness"));
}

TEST_F(ConfigFile, ListsCanBeEmptiedAndAddedTo) {
  const auto settings = load(
      "listeners.tcp = none\nloopback_users.guest = false\nloopback_users.ops.team = true\n"
      "default_user_tags.administrator = false\ndefault_user_tags.monitoring = true");
  ASSERT_TRUE(settings);
  EXPECT_TRUE(settings->amqp_listeners.empty());
  EXPECT_THAT(settings->sessions.loopback_users, ElementsAre("ops.team"));
  EXPECT_THAT(settings->first_user.tags, ElementsAre("monitoring"));
}

TEST_F(ConfigFile, WhatHasNoEffectIsReportedOnce) {
  environment.variables["RABBITMQ_SERVER_ERL_ARGS"] = "+P 1";
  const auto settings = load("net_ticktime = 1\nnet_ticktime = 2\ndefault_pass = pass#word");
  ASSERT_TRUE(settings);
  EXPECT_THAT(settings->notices, ElementsAre(HasSubstr("conf:2: net_ticktime has no effect"),
                                             HasSubstr("conf:3: default_pass: the value ends at"),
                                             HasSubstr("RABBITMQ_SERVER_ERL_ARGS")));
}

TEST_F(ConfigFile, AMistakeNamesItsLineAndCause) {
  const std::pair<std::string, std::string> mistakes[] = {
      {"hartbeat = 5", "did you mean 'heartbeat'?"},
      {"listener.tcp.local = 5672", "did you mean 'listeners.tcp.local'?"},
      {"heartbeat = 65536", "from 0 to 65535"},
      {"heartbeat = -1", "from 0 to 65535"},
      {"heartbeat =", "the value is missing"},
      {"heartbeat 5", "expected 'key = value'"},
      {"frame_max = 100", "at least 4096"},
      {"default_pass = 'open", "not closed"},
      {"default_pass = $(UNSET)", "UNSET is not set"},
      {"listeners.tcp.a = localhost", "not a port"},
      {"warren.message_memory = 99999999999999GB", "not a size"},
      {"ssl_options.versions.1 = tlsv1.1", "not one of tlsv1.2, tlsv1.3"},
      {"ssl_options.crl_check = true", "security setting"},
      {"ssl_options.dhfile = dh.pem", "security setting"},
      {"auth_mechanisms.1 = GSSAPI", "security setting"},
      {"auth_backends.1 = ldap", "security setting"},
      {"definitions.import_backend = https", "security setting"},
      {"vm_memory_high_watermark.relative = 0,6", "from 0 to 1"},
      {"vm_memory_high_watermark.relative = nan", "from 0 to 1"},
      {"queue_master_locator = fewest", "not one of"},
  };
  for (const auto& [line, cause] : mistakes) {
    EXPECT_THAT(error_of(load("# first\r\n" + line)),
                AllOf(HasSubstr("rabbitmq.conf:2: "), HasSubstr(cause)));
  }
  EXPECT_TRUE(load("auth_backends.1 = internal\nproxy_protocol = false\nlisteners.ssl = none"));
}

TEST_F(ConfigFile, ANodeMayListenForTlsAlone) {
  const auto settings = load(
      "listeners.tcp = none\nlisteners.ssl.default = 5671\nauth_mechanisms.1 = EXTERNAL\n"
      "ssl_options.versions.1 = tlsv1.3\nssl_options.depth = 2");
  ASSERT_TRUE(settings);
  EXPECT_TRUE(settings->amqp_listeners.empty());
  EXPECT_EQ(settings->tls_listeners.at("default").port, 5671);
  EXPECT_THAT(settings->sessions.mechanisms, ElementsAre("EXTERNAL"));
  EXPECT_THAT(settings->tls.versions, ElementsAre(runtime::TlsVersion::v1_3));
  EXPECT_EQ(settings->tls.intermediates_max, 2);
}

TEST_F(ConfigFile, ErlangTermsAreNotPassedOver) {
  write("advanced.config", "% {a, comment}\n[].");
  EXPECT_TRUE(load(""));
  write("advanced.config", "[{rabbit, [{auth_backends, [ldap]}]}].");
  EXPECT_THAT(error_of(load("")), HasSubstr("advanced.config holds Erlang terms"));
}

TEST_F(ConfigFile, RabbitMqsDataFolderIsRefused) {
  write("data/rabbit@alpha/schema.DAT", "");
  EXPECT_THAT(error_of(load("")), HasSubstr("holds RabbitMQ's data"));
}

TEST_F(ConfigFile, ADetachedNodeGetsALogFileUnlessItIsTurnedOff) {
  EXPECT_EQ(load_settings(environment, true)->logs.path, folder + "/data/log/rabbit@alpha.log");
  environment.variables["RABBITMQ_LOGS"] = "-";
  EXPECT_EQ(load_settings(environment, true)->logs.path, "");
}

TEST_F(ConfigFile, TheEnvFileFillsInVariablesAndIsNoShellScript) {
  environment.variables["RABBITMQ_NODE_PORT"] = "1";
  write("rabbitmq-env.conf", "export NODENAME=\"hare\"\nNODE_PORT=2\n");
  ASSERT_TRUE(environment.add_env_file());
  EXPECT_EQ(environment.find("RABBITMQ_NODENAME"), "hare");
  EXPECT_EQ(environment.find("RABBITMQ_NODE_PORT"), "1");
  write("rabbitmq-env.conf", "NODENAME=rabbit@$(hostname)\n");
  EXPECT_THAT(error_of(environment.add_env_file()), HasSubstr("in a shell"));
}

}  // namespace
}  // namespace warren::config
