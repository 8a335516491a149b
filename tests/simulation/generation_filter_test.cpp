#include "shard/generation_filter.h"

#include <gtest/gtest.h>

namespace warren::shard {
namespace {

// One end of a link, in a generation.
struct FilteredEnd final : io::Network {
  explicit FilteredEnd(std::uint32_t generation) {
    view.apply({.index = 1, .generation = generation}, {});
  }
  void send(io::Parcel parcel) override { sent = std::move(parcel); }
  void set_peers(const std::vector<io::Peer>& /*peers*/) override {}
  void reconnect(NodeId /*node*/) override {}

  replication::ClusterView view;
  GenerationFilter filter{*this, view};
  io::Parcel sent;
};

std::optional<std::string> heard_across(std::uint32_t sender, std::uint32_t receiver) {
  FilteredEnd from(sender);
  from.filter.send({.from = {NodeId{1}}, .to = {NodeId{2}}, .fields = "hello"});
  if (!FilteredEnd(receiver).filter.admit(from.sent)) return std::nullopt;
  return from.sent.fields;
}

TEST(GenerationFilter, DropsOnlyWhatComesFromAnOlderGeneration) {
  constexpr std::uint32_t forced = 1U << 20;
  EXPECT_EQ(heard_across(0, forced), std::nullopt);
  EXPECT_EQ(heard_across(forced + 255, forced + 256), std::nullopt);
  EXPECT_EQ(heard_across(forced, forced), "hello");
  // A shard that has had no view yet is in generation zero.
  EXPECT_EQ(heard_across(forced, 0), "hello");
}

}  // namespace
}  // namespace warren::shard
