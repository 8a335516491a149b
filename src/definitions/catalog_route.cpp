#include <algorithm>
#include <charconv>

#include "definitions/catalog_state.h"

namespace warren::definitions {

// Takes one message through the graph of exchanges, visiting each at most once.
class Catalog::State::Router {
 public:
  enum class Delays : std::uint8_t { apply, are_over };

  Router(State& state, const routing::Envelope& message, Delays delays, Route& out)
      : state_(state), message_(message), delays_(delays), out_(out) {}

  void route(const Exchange& from) {
    out_.queues.clear();
    out_.depends_on_keys_only = true;
    ++state_.route_count;
    schedule(static_cast<const ExchangeEntry*>(&from));
    while (!state_.exchanges_to_visit.empty()) {
      const ExchangeEntry& exchange = *state_.exchanges_to_visit.back();
      state_.exchanges_to_visit.pop_back();
      visit(exchange);
    }
    if (out_.queues.size() < 2) return;
    std::sort(out_.queues.begin(), out_.queues.end());
    out_.queues.erase(std::unique(out_.queues.begin(), out_.queues.end()), out_.queues.end());
  }

 private:
  void schedule(const ExchangeEntry* exchange) {
    if (exchange == nullptr || exchange->last_route == state_.route_count) return;
    exchange->last_route = state_.route_count;
    state_.exchanges_to_visit.push_back(exchange);
  }

  void visit(const ExchangeEntry& exchange) {
    const Space& space = *exchange.space;
    if (exchange.record.name.empty()) {
      add_named(space.queues, message_.routing_key);
      for (const std::string_view key : message_.extra_keys) add_named(space.queues, key);
    } else if (must_wait_in(exchange)) {
      add_named(space.delay_queues, exchange.record.name);
    } else if (!follow_bindings(exchange) && exchange.alternate) {
      schedule(space.exchange(*exchange.alternate));
    }
  }

  bool must_wait_in(const ExchangeEntry& exchange) {
    if (exchange.record.type != ExchangeType::delayed || delays_ == Delays::are_over) return false;
    out_.depends_on_keys_only = false;
    return delay_ms_of(message_.headers).has_value();
  }

  // True if a binding matched, even one to an exchange that then drops the message.
  bool follow_bindings(const ExchangeEntry& exchange) {
    routing::Matcher& matcher = state_.matcher_of(exchange);
    if (!matcher.reads_keys_only()) out_.depends_on_keys_only = false;
    state_.matched.clear();
    matcher.match(message_, state_.matched);
    bool followed = false;
    for (const routing::BindingId binding : state_.matched) {
      const Target& target = state_.targets[raw(binding)];
      if (target.queue) out_.queues.push_back(*target.queue);
      schedule(target.exchange);
      followed = followed || target.queue || target.exchange != nullptr;
    }
    return followed;
  }

  void add_named(const QueueIndex& index, std::string_view name) {
    if (const Queue* queue = find_queue(index, name)) out_.queues.push_back(queue->record.id);
  }

  State& state_;
  const routing::Envelope& message_;
  Delays delays_;
  Route& out_;
};

void Catalog::route(const Exchange& from, const routing::Envelope& message, Route& out) const {
  State::Router(*state_, message, State::Router::Delays::apply, out).route(from);
}

void Catalog::route_released(const Exchange& from, const routing::Envelope& message,
                             Route& out) const {
  State::Router(*state_, message, State::Router::Delays::are_over, out).route(from);
}

// Like RabbitMQ's plugin, it also reads a number that came as text or with a fraction.
std::optional<std::uint64_t> delay_ms_of(amqp::TableView headers) {
  const auto value = headers.find("x-delay");
  if (!value) return std::nullopt;
  std::int64_t delay = value->as_integer().value_or(0);
  if (const auto text = value->as_string()) {
    const char* end = text->data() + text->size();
    if (std::from_chars(text->data(), end, delay).ptr != end) return std::nullopt;
  } else if (const auto real = value->as_double(); real && *real >= 1) {
    delay = static_cast<std::int64_t>(std::min(*real, static_cast<double>(duration_ms_max)));
  }
  if (delay <= 0) return std::nullopt;
  return std::min(static_cast<std::uint64_t>(delay), duration_ms_max);
}

}  // namespace warren::definitions
