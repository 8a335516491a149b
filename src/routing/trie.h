#pragma once

#include <boost/unordered/unordered_flat_map.hpp>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "routing/matcher.h"
#include "routing/text_hash.h"

namespace warren::routing {

// Bindings filed under paths of words. A word is hashed once into a label; following it from any
// number of nodes then costs one integer lookup each. Unused nodes and labels are recycled.
class Trie {
 public:
  using NodeIndex = std::uint32_t;
  using Label = std::uint32_t;
  static constexpr NodeIndex root = 0;
  static constexpr std::uint32_t absent = 0;  // No such child, or no such label.

  enum class StepKind : std::uint8_t { word, one_word, any_words };
  struct Step {
    std::string_view word;
    StepKind kind = StepKind::word;
  };

  struct Node {
    NodeIndex parent = root;
    NodeIndex one_word = absent;  // The wildcard children.
    NodeIndex any_words = absent;
    std::uint32_t word_children = 0;
    std::uint64_t collected_for_message = 0;
    std::vector<BindingId> bindings;
  };

  // A binding may be under many paths, but under each only once.
  void insert(std::span<const Step> path, BindingId binding);
  void erase(std::span<const Step> path, BindingId binding);

  Label label(std::string_view word) const {
    const auto found = words_.find(word);
    return found == words_.end() ? absent : found->second.label;
  }
  NodeIndex child(NodeIndex parent, Label label) const {
    if (label == absent || nodes_[parent].word_children == 0) return absent;
    const auto found = edges_.find(pair_of(parent, label));
    return found == edges_.end() ? absent : found->second;
  }
  const Node& node(NodeIndex index) const { return nodes_[index]; }
  std::size_t node_index_end() const { return nodes_.size(); }

  // Appends a node's bindings once per message, however many of its keys lead there.
  void start_message() { ++message_number_; }
  void collect(NodeIndex index, std::vector<BindingId>& out) {
    Node& found = nodes_[index];
    if (found.bindings.empty() || found.collected_for_message == message_number_) return;
    found.collected_for_message = message_number_;
    out.insert(out.end(), found.bindings.begin(), found.bindings.end());
  }

 private:
  struct Word {
    Label label = absent;
    std::uint32_t edges = 0;
  };

  static std::uint64_t pair_of(NodeIndex node, std::uint32_t other) {
    return std::uint64_t{node} << 32 | other;
  }
  NodeIndex follow(NodeIndex parent, const Step& step) const;
  NodeIndex grow(NodeIndex parent, const Step& step);
  void cut(NodeIndex leaf, const Step& step);
  NodeIndex& wildcard_child(NodeIndex parent, StepKind kind);

  std::vector<Node> nodes_ = std::vector<Node>(1);
  std::vector<NodeIndex> free_nodes_;
  std::uint64_t message_number_ = 0;
  boost::unordered_flat_map<std::string, Word, TextHash, std::equal_to<>> words_;
  std::vector<Label> free_labels_;
  boost::unordered_flat_map<std::uint64_t, NodeIndex> edges_;          // By (parent, label).
  boost::unordered_flat_map<std::uint64_t, std::uint32_t> positions_;  // By (node, binding).
};

}  // namespace warren::routing
