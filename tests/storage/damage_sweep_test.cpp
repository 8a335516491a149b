#include <set>

#include "fakes/seeds.h"
#include "storage/story.h"

namespace warren::storage {
namespace {

enum class Harm : std::uint8_t { flip, zero, unreadable, cut, remove };
enum class Stop : std::uint8_t { clean, killed, power_cut_when_idle };

// Fills a store, stops it, harms one file in one place, and compares what a boot finds and reports.
class SweepRun {
 public:
  explicit SweepRun(std::uint64_t seed)
      : random_(seed),
        rig_({.memory_bytes_max = 64 << 10, .segment_bytes = 16 << 10}, seed),
        harm_(static_cast<Harm>(seed % 5)),
        stop_(static_cast<Stop>(seed / 5 % 3)) {}

  void run() {
    fill();
    stop();
    harm(choose_file());
    ASSERT_TRUE(rig_.boot());
    for (const LogId log : {orders, invoices}) check(log);
    // What was found stays known.
    rig_.run_for(2s);
    rig_.cut_power_and_boot();
    for (const LogId log : {orders, invoices}) check(log);
    EXPECT_EQ(rig_.shard().failure, "");
  }

 private:
  void fill() {
    for (std::uint64_t steps = 1 + random_.below(30); steps > 0; --steps) {
      const LogId log = random_.one_in(3) ? invoices : orders;
      const std::uint64_t count = 1 + random_.below(40);
      publish(rig_, log, counts_[log], count, count);
      counts_[log] += count;
    }
  }

  void stop() {
    if (stop_ == Stop::clean) rig_.store().close();
    rig_.run_for(stop_ == Stop::power_cut_when_idle ? 1s : 0s);
    rig_.kill();
    if (stop_ != Stop::killed) rig_.disk.power_cut();
  }

  std::string choose_file() {
    const std::array kinds{"wal-", "wal-", ".messages", "checkpoint", "seal"};
    for (;;) {
      const auto paths = rig_.paths_with(kinds.at(random_.below(kinds.size())));
      if (!paths.empty()) return paths[random_.below(paths.size())];
    }
  }

  void harm(const std::string& path) {
    if (harm_ == Harm::remove) {
      ASSERT_TRUE(rig_.disk.remove(path));
      return;
    }
    const std::string contents = *io::read_file(rig_.disk, path);
    // Padding is no fair target.
    const std::size_t position =
        contents.find_first_not_of('\0', random_.below(contents.find_last_not_of('\0') + 2));
    if (position == std::string::npos) return;
    const auto file = rig_.disk.open(path, io::FileMode::existing);
    if (harm_ == Harm::flip) rig_.disk.flip_byte(path, position);
    if (harm_ == Harm::unreadable) rig_.disk.make_unreadable(path, position);
    const std::size_t size = std::min(random_.below(10'000) + 1, contents.size() - position);
    ASSERT_TRUE(harm_ != Harm::zero || (*file)->write(position, std::string(size, '\0')));
    ASSERT_TRUE(harm_ != Harm::cut || (*file)->truncate(position));
  }

  void check(LogId log) {
    const std::vector<std::string> all = numbered(0, counts_[log]);
    const std::vector<std::string> bodies = rig_.bodies(log);
    for (const std::string& body : bodies) ASSERT_EQ(body, all.at(std::stoul(body)));
    ASSERT_EQ(std::set(bodies.begin(), bodies.end()).size(), bodies.size());

    const std::uint64_t missing = all.size() - bodies.size();
    const Damage damage = rig_.store().damage(log).value_or(Damage{});
    if (damage.may_lack_more) {
      EXPECT_TRUE(stop_ != Stop::clean && harm_ != Harm::flip) << "the loss should be exact";
      EXPECT_LE(damage.lost_count, missing);
    } else {
      EXPECT_EQ(damage.lost_count, missing);
      EXPECT_EQ(rig_.log(log).damaged(), missing > 0);
    }
  }

  Random random_;
  Rig rig_;
  Harm harm_;
  Stop stop_;
  std::map<LogId, std::uint64_t> counts_;
};

TEST(StoreDamage, NoHarmToAnyFileChangesOrSilentlyDropsAMessage) {
  const fakes::SeedRange seeds = fakes::seeds_to_run(450);
  for (std::uint64_t seed = seeds.first; seed < seeds.end && !HasFailure(); ++seed) {
    SCOPED_TRACE("replay with WARREN_SEED=" + std::to_string(seed));
    SweepRun(seed).run();
  }
}

}  // namespace
}  // namespace warren::storage
