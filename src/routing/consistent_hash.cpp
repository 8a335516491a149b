#include <bit>
#include <set>
#include <string>
#include <tuple>

#include "base/parse_integer.h"
#include "base/random.h"
#include "routing/matcher.h"

namespace warren::routing {

namespace {

constexpr std::uint32_t slot_count = 1U << 15;
constexpr int fraction_bits = 24;

// FNV-1a. Every node and every release must agree on it, which std::hash does not promise.
std::uint64_t stable_hash(std::string_view bytes, std::uint64_t so_far = 0xcbf29ce484222325) {
  for (const char byte : bytes) so_far = (so_far ^ static_cast<std::uint8_t>(byte)) * 0x100000001b3;
  return so_far;
}

std::uint64_t scramble(std::uint64_t number) {
  return Random(number).next();
}

// -log2(draw / 2^64) in fixed point: floating point might differ between machines.
std::uint64_t exponential_of(std::uint64_t draw) {
  const int zeros = std::countl_zero(draw | 1);
  std::uint64_t mantissa = (draw | 1) << zeros >> 32;  // In [1, 2), with 31 bits of fraction.
  std::uint64_t fraction = 0;
  for (int bit = 0; bit < fraction_bits; ++bit) {
    mantissa = mantissa * mantissa >> 31;
    const std::uint64_t carry = mantissa >> 32;
    fraction = fraction << 1 | carry;
    mantissa >>= carry;
  }
  return (static_cast<std::uint64_t>(zeros + 1) << fraction_bits) - fraction;
}

// Keys hash to slots, and each slot goes to the winner of a weighted draw among the bindings
// (rendezvous hashing). So the result depends only on the set of bindings, and adding or removing
// one moves only the keys that it gains or had. A slot's winner is remembered until then.
class ConsistentHashMatcher final : public Matcher {
 public:
  explicit ConsistentHashMatcher(amqp::TableView arguments)
      : header_(arguments.find_string("hash-header")),
        property_(arguments.find_string("hash-property")) {}

  void add(const Binding& binding) override {
    if (const Entrant entrant = entrant_of(binding); entrant.weight > 0) entrants_.insert(entrant);
    winners_.clear();
  }
  void remove(const Binding& binding) override {
    entrants_.erase(entrant_of(binding));
    winners_.clear();
  }
  bool reads_keys_only() const override { return !header_ && !property_; }

  void match(const Envelope& message, std::vector<BindingId>& out) override {
    if (entrants_.empty()) return;
    if (winners_.empty()) winners_.assign(slot_count, undrawn);
    const std::uint64_t slot = scramble(hash_of(message)) % slot_count;
    if (winners_[slot] == undrawn) winners_[slot] = draw_winner(slot);
    out.push_back(winners_[slot]);
  }

 private:
  static constexpr BindingId undrawn{0xffffffff};

  struct Entrant {
    std::uint64_t seed = 0;  // Of the destination, so only its heaviest binding counts.
    std::int32_t weight = 0;
    BindingId id{};
    bool operator<(const Entrant& other) const {
      return std::tie(seed, weight, id) < std::tie(other.seed, other.weight, other.id);
    }
  };

  static Entrant entrant_of(const Binding& binding) {
    return {stable_hash(binding.destination), hash_weight(binding.key).value_or(0), binding.id};
  }

  std::uint64_t hash_of(const Envelope& message) const {
    if (header_) {
      const auto value = message.headers.find(*header_);
      if (!value) return 0;
      const auto integer = value->as_integer();
      return integer ? static_cast<std::uint64_t>(*integer) : stable_hash(value->payload());
    }
    if (property_ == "correlation_id") return stable_hash(message.correlation_id);
    if (property_ == "message_id") return stable_hash(message.message_id);
    if (property_ == "timestamp") return message.timestamp.value_or(0);
    std::uint64_t hash = stable_hash(message.routing_key);
    for (const std::string_view key : message.extra_keys) hash = stable_hash(key, hash);
    return hash;
  }

  // The lowest exponential divided by its weight wins, which happens in proportion to the weights.
  BindingId draw_winner(std::uint64_t slot) const {
    const std::uint64_t slot_seed = scramble(slot);
    BindingId winner = undrawn;
    std::uint64_t best_draw = 0;
    std::uint64_t best_weight = 0;
    std::uint64_t best_exponential = 1;
    for (const Entrant& entrant : entrants_) {
      const std::uint64_t draw = scramble(entrant.seed ^ slot_seed);
      const auto weight = static_cast<std::uint64_t>(entrant.weight);
      if (draw <= best_draw && weight <= best_weight) continue;
      const std::uint64_t exponential = exponential_of(draw);
      if (exponential * best_weight >= best_exponential * weight) continue;
      winner = entrant.id;
      best_draw = draw;
      best_weight = weight;
      best_exponential = exponential;
    }
    return winner;
  }

  std::optional<std::string> header_;
  std::optional<std::string> property_;
  std::set<Entrant> entrants_;
  std::vector<BindingId> winners_;  // By slot; empty after a change.
};

}  // namespace

std::optional<std::int32_t> hash_weight(std::string_view binding_key) {
  if (binding_key.starts_with('+')) binding_key.remove_prefix(1);
  return parse_integer<std::int32_t>(binding_key);
}

std::unique_ptr<Matcher> make_consistent_hash_matcher(amqp::TableView exchange_arguments) {
  return std::make_unique<ConsistentHashMatcher>(exchange_arguments);
}

}  // namespace warren::routing
