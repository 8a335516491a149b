#include "perf/topology.h"

#include <fmt/core.h>

#include <utility>

namespace warren::perf {
namespace {

// Deals `things` out to `takers`, so that every thing has a taker and every taker a thing.
std::vector<std::size_t> share_of(std::size_t taker, std::size_t takers, std::size_t things) {
  if (takers >= things) return {taker % things};
  std::vector<std::size_t> share;
  for (std::size_t thing = taker; thing < things; thing += takers) share.push_back(thing);
  return share;
}

template <class Method>
void add_request(std::vector<std::string>& requests, const Method& method) {
  amqp::append_method(requests.emplace_back(), 1, method);
}

std::string_view exchange_type(Routing routing) {
  if (routing == Routing::fanout) return "fanout";
  if (routing == Routing::headers) return "headers";
  return routing == Routing::topic ? "topic" : "direct";
}

}  // namespace

Topology::Topology(const Options& options, std::uint64_t run_id)
    : options_(options),
      name_(options.queue_name.empty() ? fmt::format("perf-{:016x}", run_id) : options.queue_name) {
}

std::string Topology::queue(std::size_t index) const {
  return options_.queues == 1 ? name_ : fmt::format("{}-{}", name_, index + 1);
}

std::string Topology::final_queue(std::size_t index) const {
  return options_.dead_letters ? queue(index) + ".dead" : queue(index);
}

std::string Topology::exchange() const {
  if (options_.routing == Routing::default_exchange) return "";
  return fmt::format("{}.{}", name_, exchange_type(options_.routing));
}

std::size_t Topology::binding_count() const {
  return options_.bindings > 0 ? options_.bindings : options_.queues;
}

Address Topology::binding(std::size_t index) const {
  if (options_.routing != Routing::topic) return address_matching(index);
  const std::string_view prefix = options_.unique_keys ? "*." : "";
  if (index % 3 == 0) return {fmt::format("{}orders.*.k{}", prefix, index)};
  if (index % 3 == 1) return {fmt::format("{}*.eu.k{}.#", prefix, index)};
  return {fmt::format("{}orders.#.k{}", prefix, index)};
}

Address Topology::address_matching(std::size_t binding) const {
  if (options_.unique_keys) return {fmt::format("{}.orders.eu.k{}", unique_word, binding)};
  if (options_.routing == Routing::topic) return {fmt::format("orders.eu.k{}", binding)};
  if (options_.routing != Routing::headers) return {queue(binding)};
  return {.headers = {{"customer", fmt::format("k{}", binding)}, {"region", "eu"}}};
}

std::vector<Address> Topology::addresses_of(std::size_t publisher) const {
  if (options_.routing == Routing::fanout) return {Address{}};
  std::vector<Address> addresses;
  for (const std::size_t index : share_of(publisher, options_.publishers, binding_count())) {
    addresses.push_back(address_matching(index));
  }
  return addresses;
}

std::vector<std::size_t> Topology::queues_of(std::size_t consumer) const {
  return share_of(consumer, options_.consumers, options_.queues);
}

void Topology::declare(std::size_t index, std::vector<std::string>& requests) const {
  const auto add = [&](std::string_view name, const amqp::Table& arguments) {
    add_request(requests, amqp::QueueDeclare{.queue = name,
                                             .passive = options_.drain_only,
                                             .durable = true,
                                             .arguments = arguments});
  };
  amqp::Table arguments = options_.queue_arguments;
  if (options_.dead_letters) {
    amqp::Table of_dead_letters;
    if (const auto type = arguments.view().find_string("x-queue-type")) {
      of_dead_letters.set("x-queue-type", *type);
    }
    add(final_queue(index), of_dead_letters);
    arguments.set("x-dead-letter-exchange", "");
    arguments.set("x-dead-letter-routing-key", final_queue(index));
  }
  add(queue(index), arguments);
}

std::vector<std::string> Topology::set_up() const {
  std::vector<std::string> requests;
  for (std::size_t index = 0; index < options_.queues; ++index) declare(index, requests);
  if (exchange().empty() || options_.drain_only) return requests;
  add_request(requests, amqp::ExchangeDeclare{.exchange = exchange(),
                                              .type = exchange_type(options_.routing),
                                              .durable = true});
  for (std::size_t index = 0; index < binding_count(); ++index) {
    const Address address = binding(index);
    add_request(requests, amqp::QueueBind{.queue = queue(index % options_.queues),
                                          .exchange = exchange(),
                                          .routing_key = address.key,
                                          .arguments = address.headers});
  }
  return requests;
}

std::vector<std::string> Topology::clean_up() const {
  std::vector<std::string> requests;
  if (!options_.queue_name.empty()) return requests;
  if (!exchange().empty()) add_request(requests, amqp::ExchangeDelete{.exchange = exchange()});
  for (std::size_t index = 0; index < options_.queues; ++index) {
    add_request(requests, amqp::QueueDelete{.queue = queue(index)});
    if (options_.dead_letters)
      add_request(requests, amqp::QueueDelete{.queue = final_queue(index)});
  }
  return requests;
}

Errand::Errand(Poller& poller, const Options& options, std::vector<std::string> requests)
    : Connection(poller, {options.publishers > 0 ? options.publisher_uris : options.consumer_uris,
                          0, "connection", options.heartbeat_seconds}),
      requests_(std::move(requests)) {}

void Errand::on_channel_open() {
  set_ready();
  sent_ = messages_found_ = 0;
  started_at_ = heard_at();
  send_next();
}

bool Errand::on_method(amqp::MethodId id, std::string_view payload) {
  switch (id) {
    case amqp::QueueDeclareOk::id:
      if (const auto declared = read<amqp::QueueDeclareOk>(payload)) {
        messages_found_ += declared->message_count;
        send_next();
      }
      return true;
    case amqp::QueueBindOk::id:
    case amqp::QueueDeleteOk::id:
    case amqp::ExchangeDeclareOk::id:
    case amqp::ExchangeDeleteOk::id:
      send_next();
      return true;
    default:
      return false;
  }
}

void Errand::send_next() {
  finished_at_ = heard_at();
  if (sent_ == requests_.size()) return close();
  socket().write(requests_[sent_++]);
}

}  // namespace warren::perf
