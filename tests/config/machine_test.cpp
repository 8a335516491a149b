#include "config/machine.h"

#include "config/plugins.h"
#include "config/sandbox.h"
#include "config/settings.h"

namespace warren::config {
namespace {

using Machine = Sandbox;

TEST_F(Machine, MemoryIsTheLowestLimitAboveTheProcess) {
  const std::uint64_t physical = usable_memory_bytes(folder);
  write("proc/self/cgroup", "0::/pod/broker\n");
  write("sys/fs/cgroup/pod/broker/memory.max", "max\n");
  EXPECT_EQ(usable_memory_bytes(folder), physical);
  write("sys/fs/cgroup/pod/memory.max", "5000\n");
  EXPECT_EQ(usable_memory_bytes(folder), 5000);

  write("proc/self/cgroup", "5:cpu:/a\n4:memory:/hidden/from/the/container\n");
  write("sys/fs/cgroup/memory/memory.limit_in_bytes", "7000\n");
  EXPECT_EQ(usable_memory_bytes(folder), 7000);
}

TEST_F(Machine, CoresFollowTheLowestCpuQuota) {
  write("proc/self/cgroup", "0::/pod/broker\n");
  write("sys/fs/cgroup/pod/broker/cpu.max", "max 100000\n");
  EXPECT_EQ(cpu_quota_cores(folder), std::nullopt);
  write("sys/fs/cgroup/pod/cpu.max", "250000 100000\n");
  EXPECT_EQ(cpu_quota_cores(folder), 3);

  write("proc/self/cgroup", "3:cpuset:/\n2:cpu,cpuacct:/a\n");
  write("sys/fs/cgroup/cpu/a/cpu.cfs_quota_us", "-1\n");
  write("sys/fs/cgroup/cpu/a/cpu.cfs_period_us", "100000\n");
  EXPECT_EQ(cpu_quota_cores(folder), std::nullopt);
  write("sys/fs/cgroup/cpu/a/cpu.cfs_quota_us", "20000\n");
  EXPECT_EQ(cpu_quota_cores(folder), 1);
}

TEST_F(Machine, BudgetsFollowTheMemoryUnlessTheyAreSet) {
  write("rabbitmq.conf", "total_memory_available_override_value = 128MiB");
  auto settings = load_settings(environment);
  EXPECT_EQ(settings->shard_count, 1);
  EXPECT_LT(*settings->message_memory_bytes, 16 << 20);
  EXPECT_EQ(settings->sessions.message_bytes_max, 8 << 20);

  write("rabbitmq.conf", "total_memory_available_override_value = 8GiB\nwarren.shards = 2");
  settings = load_settings(environment);
  EXPECT_EQ(settings->message_memory_bytes, 128 << 20);
  EXPECT_EQ(settings->sessions.message_bytes_max, 128 << 20);

  write("rabbitmq.conf",
        "total_memory_available_override_value = 128MiB\nmax_message_size = 20000000");
  EXPECT_EQ(load_settings(environment)->sessions.message_bytes_max, 20'000'000);
}

TEST_F(Machine, AnAbsoluteWatermarkBeatsARelativeOne) {
  EXPECT_EQ(Watermarks().memory_bytes_max(1000), 400);
  write("rabbitmq.conf",
        "vm_memory_high_watermark.absolute = 2Gi\nvm_memory_high_watermark.relative = 0.5\n"
        "disk_free_limit.relative = 1.5");
  const Watermarks watermarks = load_settings(environment)->watermarks;
  EXPECT_EQ(watermarks.memory_bytes_max(1000), std::uint64_t{2} << 30);
  EXPECT_EQ(watermarks.free_disk_bytes_min(1000), 1500);
}

TEST_F(Machine, TheEnvironmentFileExpandsVariablesButRunsNothing) {
  write("rabbitmq-env.conf",
        "BASE=/srv\nLOG_BASE=\"${BASE}/log$UNSET\"\nNODENAME=hare@$HOSTNAME\nDEFAULT_PASS='a$b'");
  ASSERT_TRUE(environment.add_env_file());
  EXPECT_EQ(environment.find("RABBITMQ_LOG_BASE"), "/srv/log");
  EXPECT_EQ(environment.find("RABBITMQ_NODENAME"), "hare@alpha.example.org");
  EXPECT_EQ(environment.find("RABBITMQ_DEFAULT_PASS"), "a$b");
  for (const char* line : {"A=`hostname`", "A=${B:-c}", "A=$"}) {
    write("rabbitmq-env.conf", line);
    EXPECT_FALSE(environment.add_env_file()) << line;
  }
}

TEST(PluginsFile, IsAnErlangListAsPeopleWriteIt) {
  EXPECT_EQ(*parse_plugins("\xEF\xBB\xBF%% [ours]\r\n[a, % why\r\n 'b_2'\r\n] .\r\n"),
            (PluginNames{"a", "b_2"}));
  EXPECT_TRUE(parse_plugins("[ ].")->empty());
  for (const char* text : {"a,b", "[a b].", "[a].\n[b].", "[\"a\"].", "["}) {
    EXPECT_FALSE(parse_plugins(text)) << text;
  }
}

}  // namespace
}  // namespace warren::config
