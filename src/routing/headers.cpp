#include <algorithm>
#include <string>

#include "routing/matcher.h"
#include "routing/trie.h"

namespace warren::routing {

namespace {

template <class Number>
void append_number(char tag, Number number, std::string& out) {
  out += tag;
  out.append(reinterpret_cast<const char*>(&number), sizeof number);
}

// The condition that a header of this name exists.
void write_presence(std::string_view name, std::string& out) {
  out.assign(1, static_cast<char>(name.size()));
  out += name;
}

// Narrows a presence to one value. As in RabbitMQ, a number's width does not count, nor whether
// text came as a string or as bytes. A void value adds nothing: it asks only for presence.
void append_value(amqp::ValueView value, std::string& out) {
  using amqp::FieldType;
  if (const auto integer = value.as_integer()) {
    append_number('l', *integer, out);
  } else if (const auto seconds = value.as_timestamp()) {
    append_number('l', *seconds, out);
  } else if (const auto real = value.as_double()) {
    append_number('d', *real, out);
  } else if (const auto flag = value.as_bool()) {
    append_number('t', *flag, out);
  } else if (value.type() != FieldType::none) {
    out += static_cast<char>(value.type() == FieldType::bytes ? FieldType::string : value.type());
    out += value.payload();
  }
}

template <class T>
void sort_distinct(std::vector<T>& items) {
  std::sort(items.begin(), items.end());
  items.erase(std::unique(items.begin(), items.end()), items.end());
}

// Each condition is a word. An `all` binding is one path through its sorted conditions, and an
// `any` binding a path of one step for each. A message walks only where every step holds for it.
class HeadersMatcher final : public Matcher {
 public:
  void add(const Binding& binding) override { for_each_path(binding, &Trie::insert); }
  void remove(const Binding& binding) override { for_each_path(binding, &Trie::erase); }
  bool reads_keys_only() const override { return false; }

  void match(const Envelope& message, std::vector<BindingId>& out) override {
    trie_.start_message();
    find_conditions_met(message.headers);
    pending_.assign(1, Trie::root);
    while (!pending_.empty()) {
      const Trie::NodeIndex node = pending_.back();
      pending_.pop_back();
      trie_.collect(node, out);
      if (trie_.node(node).word_children == 0) continue;
      for (const Trie::Label condition : met_) {
        const Trie::NodeIndex next = trie_.child(node, condition);
        if (next != Trie::absent) pending_.push_back(next);
      }
    }
  }

 private:
  using Change = void (Trie::*)(std::span<const Trie::Step>, BindingId);

  void for_each_path(const Binding& binding, Change change) {
    const auto mode = headers_mode(binding.arguments);
    if (!mode) return;
    std::vector<std::string> conditions;
    for (const auto& [name, value] : binding.arguments) {
      if (mode->with_x ? name == "x-match" : name.starts_with("x-")) continue;
      write_presence(name, conditions.emplace_back());
      append_value(value, conditions.back());
    }
    sort_distinct(conditions);

    std::vector<Trie::Step> steps;
    steps.reserve(conditions.size());
    for (const std::string& condition : conditions) steps.push_back({condition});
    if (mode->any) {
      for (const Trie::Step& step : steps) (trie_.*change)({&step, 1}, binding.id);
    } else {
      (trie_.*change)(steps, binding.id);
    }
  }

  void find_conditions_met(amqp::TableView headers) {
    met_.clear();
    for (const auto& [name, value] : headers) {
      write_presence(name, condition_);
      note_condition();
      append_value(value, condition_);
      note_condition();
    }
    sort_distinct(met_);
  }

  void note_condition() {
    if (const Trie::Label label = trie_.label(condition_); label != Trie::absent) {
      met_.push_back(label);
    }
  }

  Trie trie_;
  std::string condition_;
  std::vector<Trie::Label> met_;
  std::vector<Trie::NodeIndex> pending_;
};

}  // namespace

std::optional<HeadersMode> headers_mode(amqp::TableView binding_arguments) {
  const auto value = binding_arguments.find("x-match");
  const auto mode = value ? value->as_string() : "all";
  if (mode == "all") return HeadersMode{};
  if (mode == "any") return HeadersMode{.any = true};
  if (mode == "all-with-x") return HeadersMode{.with_x = true};
  if (mode == "any-with-x") return HeadersMode{.any = true, .with_x = true};
  return std::nullopt;
}

std::unique_ptr<Matcher> make_headers_matcher() {
  return std::make_unique<HeadersMatcher>();
}

}  // namespace warren::routing
