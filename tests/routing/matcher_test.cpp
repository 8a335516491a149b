#include "routing/matcher.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <functional>
#include <map>
#include <set>

#include "amqp/table.h"
#include "base/ids.h"
#include "base/random.h"

namespace warren::routing {
namespace {

using Ids = std::set<std::uint32_t>;

// Serves as a binding's key and arguments, or as a message's key and headers.
struct Sample {
  std::string key;
  amqp::Table table;
};

Binding binding_of(std::uint32_t id, const Sample& sample) {
  return {BindingId{id}, sample.key, sample.table};
}

Ids matches(Matcher& matcher, const Envelope& message) {
  std::vector<BindingId> found;
  matcher.match(message, found);
  Ids ids;
  for (const BindingId id : found) ids.insert(raw(id));
  return ids;
}

bool takes(std::unique_ptr<Matcher> matcher, const Sample& binding, const Sample& message) {
  matcher->add(binding_of(0, binding));
  return !matches(*matcher, {.routing_key = message.key, .headers = message.table}).empty();
}

// Adds and removes random bindings, and after each change compares the matcher with `naive`.
void expect_agreement(Matcher& matcher, const std::function<Sample(Random&)>& make_binding,
                      const std::function<Sample(Random&)>& make_message,
                      const std::function<bool(const Sample&, const Sample&)>& naive) {
  Random random(1);
  std::map<std::uint32_t, Sample> bound;
  for (int step = 0; step < 2000; ++step) {
    const auto id = static_cast<std::uint32_t>(random.below(30));
    if (bound.contains(id)) {
      matcher.remove(binding_of(id, bound[id]));
      bound.erase(id);
    } else {
      matcher.add(binding_of(id, bound[id] = make_binding(random)));
    }
    const Sample message = make_message(random);
    const Sample copy{make_message(random).key, message.table};
    std::vector<std::string_view> extra_keys;
    if (random.one_in(4)) extra_keys.push_back(copy.key);

    Ids expected;
    for (const auto& [held, binding] : bound) {
      if (naive(binding, message) || (!extra_keys.empty() && naive(binding, copy))) {
        expected.insert(held);
      }
    }
    ASSERT_EQ(matches(matcher, {message.key, extra_keys, message.table}), expected)
        << "at step " << step;
  }
}

template <class T>
T pick(Random& random, const std::vector<T>& choices) {
  return choices[random.below(choices.size())];
}

Sample random_key(Random& random) {
  Sample sample;
  for (std::uint64_t word = 0, count = random.below(6); word < count; ++word) {
    if (word > 0) sample.key += '.';
    sample.key += pick<const char*>(random, {"a", "a", "b", "b", "", "*", "#", "#", "a*"});
  }
  return sample;
}

std::vector<std::string> words_of(const std::string& key) {
  std::vector<std::string> words(key.empty() ? 0 : 1);
  for (const char byte : key) {
    if (byte == '.') {
      words.emplace_back();
    } else {
      words.back() += byte;
    }
  }
  return words;
}

bool naive_topic(std::span<const std::string> pattern, std::span<const std::string> key) {
  if (pattern.empty()) return key.empty();
  if (pattern[0] == "#") {
    return naive_topic(pattern.subspan(1), key) ||
           (!key.empty() && naive_topic(pattern, key.subspan(1)));
  }
  return !key.empty() && (pattern[0] == "*" || pattern[0] == key[0]) &&
         naive_topic(pattern.subspan(1), key.subspan(1));
}

Sample random_headers(Random& random) {
  Sample sample;
  for (const char* name : {"a", "b", "ab", "x-c"}) {
    if (random.one_in(2)) continue;
    sample.table.append(
        name, pick<amqp::Value>(random, {1, amqp::Value::integer(amqp::FieldType::int8, 1), 2, "1",
                                         true, amqp::Value(), amqp::Table{{"n", 1}}}));
  }
  return sample;
}

Sample random_headers_binding(Random& random) {
  Sample sample = random_headers(random);
  if (random.one_in(5)) return sample;
  sample.table.append("x-match",
                      pick<const char*>(random, {"all", "any", "all-with-x", "any-with-x"}));
  return sample;
}

bool naive_headers(const Sample& binding, const Sample& message) {
  const std::string_view mode = binding.table.find_string("x-match").value_or("all");
  int asked = 0;
  int met = 0;
  for (const auto& [name, value] : binding.table) {
    if (name == "x-match" || (name.starts_with("x-") && !mode.ends_with("-x"))) continue;
    ++asked;
    const auto header = message.table.find(name);
    if (header && (value.type() == amqp::FieldType::none || equivalent(value, *header))) ++met;
  }
  return mode.starts_with("any") ? met > 0 : met == asked;
}

TEST(Direct, AgreesWithANaiveMatcher) {
  expect_agreement(
      *make_direct_matcher(), random_key, random_key,
      [](const Sample& binding, const Sample& sent) { return binding.key == sent.key; });
}

TEST(Fanout, AgreesWithANaiveMatcher) {
  expect_agreement(*make_fanout_matcher(), random_key, random_key,
                   [](const Sample&, const Sample&) { return true; });
}

TEST(Topic, AgreesWithANaiveMatcher) {
  expect_agreement(*make_topic_matcher(), random_key, random_key,
                   [](const Sample& binding, const Sample& sent) {
                     return naive_topic(words_of(binding.key), words_of(sent.key));
                   });
}

TEST(Headers, AgreesWithANaiveMatcher) {
  expect_agreement(*make_headers_matcher(), random_headers_binding, random_headers, naive_headers);
}

TEST(Topic, HashTakesNoWordsButStarNeedsOne) {
  EXPECT_TRUE(takes(make_topic_matcher(), {"a.*.c.#"}, {"a.b.c"}));
  EXPECT_TRUE(takes(make_topic_matcher(), {"#"}, {""}));
  EXPECT_FALSE(takes(make_topic_matcher(), {"*"}, {""}));
  EXPECT_TRUE(takes(make_topic_matcher(), {"*.*"}, {"."}));
}

TEST(Topic, FinishesOnPatternsThatWouldBacktrackForever) {
  std::string pattern;
  std::string key;
  for (int i = 0; i < 40; ++i) pattern += "#.#.a.";
  for (int i = 0; i < 120; ++i) key += "a.";
  EXPECT_FALSE(takes(make_topic_matcher(), {pattern + "b"}, {key + "c"}));
  EXPECT_TRUE(takes(make_topic_matcher(), {pattern + "b"}, {key + "b"}));
}

TEST(Topic, ManyExtraKeysDoNotMultiplyTheResult) {
  const auto matcher = make_topic_matcher();
  matcher->add({.key = "#"});
  const std::vector<std::string_view> keys(1000, "k");
  std::vector<BindingId> found;
  matcher->match({.extra_keys = keys}, found);
  EXPECT_EQ(found.size(), 1U);
}

TEST(Headers, AnEmptyBindingTakesEverythingUnlessItSaysAny) {
  EXPECT_TRUE(takes(make_headers_matcher(), {}, {}));
  EXPECT_FALSE(takes(make_headers_matcher(), {"", {{"x-match", "any"}}}, {"", {{"a", 1}}}));
}

TEST(Headers, ARepeatedArgumentCountsOnce) {
  const Sample binding{"", {{"x-match", "any"}, {"a", 1}, {"a", 1}}};
  const auto matcher = make_headers_matcher();
  matcher->add(binding_of(7, binding));
  EXPECT_EQ(matches(*matcher, {.headers = binding.table}), Ids{7});
  matcher->remove(binding_of(7, binding));
  EXPECT_EQ(matches(*matcher, {.headers = binding.table}), Ids{});
}

const Binding light{.id = BindingId{0}, .key = "1", .destination = "light"};
const Binding middling{.id = BindingId{1}, .key = "3", .destination = "middling"};
const Binding heavy{.id = BindingId{2}, .key = "6", .destination = "heavy"};

std::unique_ptr<Matcher> hashing(const std::vector<Binding>& bindings,
                                 const amqp::Table& arguments = {}) {
  auto matcher = make_consistent_hash_matcher(arguments);
  for (const Binding& binding : bindings) matcher->add(binding);
  return matcher;
}

// The binding that each of 5,000 keys goes to.
std::vector<BindingId> spread(Matcher& matcher) {
  std::vector<BindingId> found;
  for (int key = 0; key < 5000; ++key) matcher.match({.routing_key = std::to_string(key)}, found);
  return found;
}

TEST(ConsistentHash, SharesKeysByWeight) {
  const auto found = spread(*hashing({light, middling, heavy}));
  const auto share = [&](const Binding& binding) {
    return static_cast<double>(std::count(found.begin(), found.end(), binding.id)) / 5000;
  };
  EXPECT_EQ(found.size(), 5000U);
  EXPECT_NEAR(share(light), 0.1, 0.02);
  EXPECT_NEAR(share(middling), 0.3, 0.02);
  EXPECT_NEAR(share(heavy), 0.6, 0.02);
}

TEST(ConsistentHash, DependsOnNeitherTheOrderOfBindingNorTheIds) {
  Binding renumbered = light;
  renumbered.id = BindingId{9};
  auto found = spread(*hashing({heavy, renumbered, middling}));
  std::replace(found.begin(), found.end(), renumbered.id, light.id);
  EXPECT_EQ(found, spread(*hashing({light, middling, heavy})));
}

TEST(ConsistentHash, RemovingABindingMovesOnlyItsKeys) {
  const auto matcher = hashing({light, middling, heavy});
  const auto before = spread(*matcher);
  matcher->remove(middling);
  const auto after = spread(*matcher);
  for (std::size_t key = 0; key < before.size(); ++key) {
    ASSERT_EQ(after[key] == before[key], before[key] != middling.id) << key;
  }
}

TEST(ConsistentHash, HashesTheChosenHeaderOrPropertyInsteadOfTheKey) {
  const auto by_header = hashing({light, middling, heavy}, {{"hash-header", "h"}});
  const auto by_id = hashing({light, middling, heavy}, {{"hash-property", "message_id"}});
  const auto expected = spread(*hashing({light, middling, heavy}));
  for (std::size_t number = 0; number < 100; ++number) {
    const std::string text = std::to_string(number);
    const Ids winner{raw(expected[number])};
    EXPECT_EQ(matches(*by_header, {.headers = amqp::Table{{"h", text}}}), winner);
    EXPECT_EQ(matches(*by_id, {.message_id = text}), winner);
  }
  EXPECT_FALSE(by_header->reads_keys_only());
  EXPECT_FALSE(by_id->reads_keys_only());
}

}  // namespace
}  // namespace warren::routing
