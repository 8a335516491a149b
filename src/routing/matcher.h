#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "amqp/table_view.h"

namespace warren::routing {

// The parts of a message that can decide where it goes.
struct Envelope {
  std::string_view routing_key;
  std::span<const std::string_view> extra_keys;  // From the CC and BCC headers.
  amqp::TableView headers;
  // Read only by a consistent-hash exchange with `hash-property`.
  std::string_view correlation_id;
  std::string_view message_id;
  std::optional<std::uint64_t> timestamp;
};

// The caller's handle for one binding, unique within a matcher.
enum class BindingId : std::uint32_t {};

struct Binding {
  BindingId id{};
  std::string_view key;
  amqp::TableView arguments;
  std::string_view destination;  // Names the far end in the same way on every node.
};

// One exchange's bindings, indexed for its type. It belongs to one thread, even for `match`.
class Matcher {
 public:
  virtual ~Matcher() = default;

  virtual void add(const Binding& binding) = 0;
  // Takes exactly what `add` was given.
  virtual void remove(const Binding& binding) = 0;
  // Appends the bindings that match, in no set order and perhaps more than once. It allocates only
  // while its buffers grow to their working size.
  virtual void match(const Envelope& message, std::vector<BindingId>& out) = 0;
  // Whether `match` reads nothing of a message but its keys.
  virtual bool reads_keys_only() const { return true; }
};

std::unique_ptr<Matcher> make_direct_matcher();
std::unique_ptr<Matcher> make_fanout_matcher();
std::unique_ptr<Matcher> make_topic_matcher();
std::unique_ptr<Matcher> make_headers_matcher();
// The exchange's arguments may hold `hash-header` or `hash-property`.
std::unique_ptr<Matcher> make_consistent_hash_matcher(amqp::TableView exchange_arguments);

// What a headers binding's `x-match` asks for. Empty if that is not one of the four known values.
struct HeadersMode {
  bool any = false;
  bool with_x = false;  // Whether names that start with "x-" are compared too.
};
std::optional<HeadersMode> headers_mode(amqp::TableView binding_arguments);

// The integer in a consistent-hash binding's key. Only positive weights get messages.
std::optional<std::int32_t> hash_weight(std::string_view binding_key);

}  // namespace warren::routing
