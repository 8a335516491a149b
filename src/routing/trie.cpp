#include "routing/trie.h"

#include "base/check.h"
#include "base/ids.h"

namespace warren::routing {

namespace {

std::uint32_t take_free(std::vector<std::uint32_t>& free, std::size_t otherwise) {
  if (free.empty()) return static_cast<std::uint32_t>(otherwise);
  const std::uint32_t taken = free.back();
  free.pop_back();
  return taken;
}

bool is_bare(const Trie::Node& node) {
  return node.bindings.empty() && node.word_children == 0 && node.one_word == Trie::absent &&
         node.any_words == Trie::absent;
}

}  // namespace

void Trie::insert(std::span<const Step> path, BindingId binding) {
  NodeIndex at = root;
  for (const Step& step : path) {
    const NodeIndex next = follow(at, step);
    at = next != absent ? next : grow(at, step);
  }
  std::vector<BindingId>& bindings = nodes_[at].bindings;
  const auto position = static_cast<std::uint32_t>(bindings.size());
  WARREN_CHECK(positions_.emplace(pair_of(at, raw(binding)), position).second);
  bindings.push_back(binding);
}

void Trie::erase(std::span<const Step> path, BindingId binding) {
  NodeIndex at = root;
  for (const Step& step : path) at = follow(at, step);
  const auto position = positions_.find(pair_of(at, raw(binding)));
  WARREN_CHECK(position != positions_.end());

  std::vector<BindingId>& bindings = nodes_[at].bindings;
  bindings[position->second] = bindings.back();
  positions_.at(pair_of(at, raw(bindings.back()))) = position->second;
  bindings.pop_back();
  positions_.erase(position);

  for (auto step = path.rbegin(); step != path.rend() && is_bare(nodes_[at]); ++step) {
    const NodeIndex parent = nodes_[at].parent;
    cut(at, *step);
    at = parent;
  }
}

Trie::NodeIndex Trie::follow(NodeIndex parent, const Step& step) const {
  if (step.kind == StepKind::word) return child(parent, label(step.word));
  return step.kind == StepKind::one_word ? nodes_[parent].one_word : nodes_[parent].any_words;
}

Trie::NodeIndex Trie::grow(NodeIndex parent, const Step& step) {
  const NodeIndex leaf = take_free(free_nodes_, nodes_.size());
  if (leaf == nodes_.size()) nodes_.emplace_back();
  nodes_[leaf].parent = parent;
  if (step.kind != StepKind::word) return wildcard_child(parent, step.kind) = leaf;

  Word& word = words_[std::string(step.word)];
  if (word.edges++ == 0) word.label = take_free(free_labels_, words_.size());
  edges_.emplace(pair_of(parent, word.label), leaf);
  ++nodes_[parent].word_children;
  return leaf;
}

void Trie::cut(NodeIndex leaf, const Step& step) {
  const NodeIndex parent = nodes_[leaf].parent;
  nodes_[leaf] = Node();
  free_nodes_.push_back(leaf);
  if (step.kind != StepKind::word) {
    wildcard_child(parent, step.kind) = absent;
    return;
  }
  const auto word = words_.find(step.word);
  edges_.erase(pair_of(parent, word->second.label));
  --nodes_[parent].word_children;
  if (--word->second.edges == 0) {
    free_labels_.push_back(word->second.label);
    words_.erase(word);
  }
}

Trie::NodeIndex& Trie::wildcard_child(NodeIndex parent, StepKind kind) {
  return kind == StepKind::one_word ? nodes_[parent].one_word : nodes_[parent].any_words;
}

}  // namespace warren::routing
