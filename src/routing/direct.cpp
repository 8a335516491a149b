#include <array>

#include "routing/matcher.h"
#include "routing/trie.h"

namespace warren::routing {

namespace {

class DirectMatcher final : public Matcher {
 public:
  void add(const Binding& binding) override { trie_.insert(path_of(binding), binding.id); }
  void remove(const Binding& binding) override { trie_.erase(path_of(binding), binding.id); }

  void match(const Envelope& message, std::vector<BindingId>& out) override {
    trie_.start_message();
    match_key(message.routing_key, out);
    for (const std::string_view key : message.extra_keys) match_key(key, out);
  }

 private:
  static std::array<Trie::Step, 1> path_of(const Binding& binding) { return {{{binding.key}}}; }

  void match_key(std::string_view key, std::vector<BindingId>& out) {
    const Trie::NodeIndex node = trie_.child(Trie::root, trie_.label(key));
    if (node != Trie::absent) trie_.collect(node, out);
  }

  Trie trie_;
};

class FanoutMatcher final : public Matcher {
 public:
  void add(const Binding& binding) override { trie_.insert({}, binding.id); }
  void remove(const Binding& binding) override { trie_.erase({}, binding.id); }
  void match(const Envelope& /*message*/, std::vector<BindingId>& out) override {
    trie_.start_message();
    trie_.collect(Trie::root, out);
  }

 private:
  Trie trie_;
};

}  // namespace

std::unique_ptr<Matcher> make_direct_matcher() {
  return std::make_unique<DirectMatcher>();
}

std::unique_ptr<Matcher> make_fanout_matcher() {
  return std::make_unique<FanoutMatcher>();
}

}  // namespace warren::routing
