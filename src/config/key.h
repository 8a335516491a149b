#pragma once

#include <fmt/core.h>

#include <limits>
#include <span>

#include "base/contains.h"
#include "config/conf_file.h"
#include "config/settings.h"
#include "config/text.h"

namespace warren::config {

// One entry of rabbitmq.conf on its way into the settings, and the ways to read its value.
struct Assignment {
  Settings& settings;
  const Entry& entry;
  std::string name;  // What the `*` of the key's pattern stands for.

  Status text(std::string& into) const {
    into = entry.value;
    return {};
  }

  template <class Number>
  Status number(Number& into, std::uint64_t least = 0,
                std::uint64_t most = std::numeric_limits<Number>::max()) const {
    const auto parsed = parse_number(entry.value, least, most);
    if (!parsed) return parsed.error();
    into = static_cast<Number>(*parsed);
    return {};
  }

  template <class Value, class Into>
  static Status store(const Result<Value>& parsed, Into& into) {
    if (!parsed) return parsed.error();
    into = *parsed;
    return {};
  }

  Status bytes(std::optional<std::uint64_t>& into) const {
    return store(parse_bytes(entry.value), into);
  }
  Status ratio(std::optional<double>& into, double most) const {
    return store(parse_ratio(entry.value, most), into);
  }
  Status flag(bool& into) const { return store(parse_bool(entry.value), into); }

  Status milliseconds(Duration& into) const {
    std::int64_t count = 0;
    WARREN_TRY(number(count, 1, definitions::duration_ms_max));
    into = std::chrono::milliseconds(count);
    return {};
  }

  // For `list.name = true`.
  Status membership(std::vector<std::string>& list) const {
    const auto wanted = parse_bool(entry.value);
    if (!wanted) return wanted.error();
    std::erase(list, name);
    if (*wanted) list.push_back(name);
    return {};
  }

  template <class Value>
  Status choice(Value& into, std::initializer_list<std::pair<const char*, Value>> choices) const {
    std::vector<std::string> words;
    for (const auto& [word, value] : choices) {
      if (words.emplace_back(word) == entry.value) return store(Result<Value>(value), into);
    }
    return Error{fmt::format("'{}' is not one of {}", entry.value, joined(words, ", "))};
  }

  WebSite& site() const {
    return entry.key.starts_with("prometheus.") ? settings.web.prometheus : settings.web.management;
  }

  Status only_none() const {
    if (entry.value == "none") return {};
    return Error{fmt::format("the only value is 'none'; otherwise write {}.<name>", entry.key)};
  }

  Status no_effect(std::string_view reason) const {
    settings.notices.push_back(
        fmt::format("{}: {} has no effect: {}", entry.place, entry.key, reason));
    return {};
  }

  // For a security setting: going on without it would leave the node more open than was asked.
  Status refuse(std::string_view feature, std::string_view harmless_values = "") const {
    const auto harmless = split(harmless_values, ' ');
    if (contains(harmless, entry.value)) return {};
    return Error{fmt::format(
        "this version of Warren has no {}, and does not ignore a security setting; remove the "
        "line to run without it",
        feature)};
  }
};

using Set = const Assignment&;

struct Key {
  // Separated by spaces. A last `*` stands for any rest of a key.
  std::string_view patterns;
  Status (*apply)(Set);
  // These two are for the manual, in Markdown.
  std::string_view usual;
  std::string_view meaning;
};

// The tables of keys. The first match counts, in this order.
std::span<const Key> broker_keys();
std::span<const Key> log_keys();
std::span<const Key> web_keys();
std::span<const Key> tls_keys();
std::span<const Key> foreign_keys();  // RabbitMQ's others.

// Applies the entry as if its key were `name`.
Status apply_as(std::string_view name, const Entry& entry, Settings& settings);

inline Status erlang_only(Set set) {
  return set.no_effect("it tunes Erlang or RabbitMQ's internals");
}

}  // namespace warren::config
