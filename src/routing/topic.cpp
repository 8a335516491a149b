#include "routing/matcher.h"
#include "routing/trie.h"

namespace warren::routing {

namespace {

// The empty key has no words, but "." has two empty ones.
template <class Visit>
void for_each_word(std::string_view key, Visit visit) {
  if (key.empty()) return;
  std::size_t start = 0;
  for (std::size_t end = 0; end <= key.size(); ++end) {
    if (end != key.size() && key[end] != '.') continue;
    visit(key.substr(start, end - start));
    start = end + 1;
  }
}

std::vector<Trie::Step> topic_path(std::string_view pattern) {
  std::vector<Trie::Step> path;
  for_each_word(pattern, [&](std::string_view word) {
    if (word == "*") {
      path.push_back({.kind = Trie::StepKind::one_word});
    } else if (word != "#") {
      path.push_back({.word = word});
    } else if (path.empty() || path.back().kind != Trie::StepKind::any_words) {
      path.push_back({.kind = Trie::StepKind::any_words});
    }
  });
  return path;
}

// Runs the trie as an automaton: it keeps the set of nodes that the words so far can reach, so a
// key costs at most its words times those nodes, with no backtracking.
class TopicMatcher final : public Matcher {
 public:
  void add(const Binding& binding) override {
    trie_.insert(topic_path(binding.key), binding.id);
    looping_for_key_.resize(trie_.node_index_end());
  }
  void remove(const Binding& binding) override { trie_.erase(topic_path(binding.key), binding.id); }

  void match(const Envelope& message, std::vector<BindingId>& out) override {
    trie_.start_message();
    match_key(message.routing_key, out);
    for (const std::string_view key : message.extra_keys) match_key(key, out);
  }

 private:
  void match_key(std::string_view key, std::vector<BindingId>& out) {
    ++key_number_;
    looping_.clear();
    reached_.clear();
    reach(Trie::root);
    for_each_word(key, [this](std::string_view word) { consume(word); });
    for (const Trie::NodeIndex node : looping_) trie_.collect(node, out);
    for (const Trie::NodeIndex node : reached_) trie_.collect(node, out);
  }

  void consume(std::string_view word) {
    if (reached_.empty() && looping_.empty()) return;
    const Trie::Label label = trie_.label(word);
    leaving_.swap(reached_);
    reached_.clear();
    // A `#` node that is entered by this word cannot also be left by it.
    const std::size_t looping_before = looping_.size();
    for (std::size_t i = 0; i < looping_before; ++i) leave(looping_[i], label);
    for (const Trie::NodeIndex node : leaving_) leave(node, label);
  }

  void leave(Trie::NodeIndex node, Trie::Label label) {
    if (const auto next = trie_.child(node, label); next != Trie::absent) reach(next);
    if (const auto next = trie_.node(node).one_word; next != Trie::absent) reach(next);
  }

  // A node has one parent, so no step reaches it twice. Its `#` child needs no word.
  void reach(Trie::NodeIndex node) {
    reached_.push_back(node);
    const Trie::NodeIndex loop = trie_.node(node).any_words;
    if (loop == Trie::absent || looping_for_key_[loop] == key_number_) return;
    looping_for_key_[loop] = key_number_;
    looping_.push_back(loop);
  }

  Trie trie_;
  std::vector<Trie::NodeIndex> looping_;  // `#` nodes: once entered, they take every later word.
  std::vector<Trie::NodeIndex> reached_;  // The other nodes that the last word led to.
  std::vector<Trie::NodeIndex> leaving_;
  std::vector<std::uint64_t> looping_for_key_;  // By node.
  std::uint64_t key_number_ = 0;
};

}  // namespace

std::unique_ptr<Matcher> make_topic_matcher() {
  return std::make_unique<TopicMatcher>();
}

}  // namespace warren::routing
