#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "base/codec.h"
#include "definitions/planner.h"

namespace warren::definitions {

using Names = std::vector<std::string>;
inline constexpr Owner alice{{NodeId{1}, Incarnation{1}}, 1};
inline constexpr Owner bob{{NodeId{1}, Incarnation{1}}, 2};

// A catalog with the vhost "/", changed as a cluster changes it: through encoded requests and
// edits.
class Definitions : public testing::Test {
 protected:
  Definitions() { must(AddVhost{"/"}); }

  // "ok", or the refusal as a client reads it.
  std::string attempt(const Request& request) {
    const auto edit = plan(catalog, decoded<Request>(encoded(request)).value(), context_);
    if (!edit) return amqp::reply_text(edit.error());
    last_edit = *edit;
    effects = catalog.apply(decoded<Edit>(encoded(*edit)).value());
    return "ok";
  }
  void must(const Request& request) { EXPECT_EQ(attempt(request), "ok"); }

  static DeclareQueue queue(const std::string& name, const amqp::Table& arguments = {}) {
    return {.vhost = "/", .name = name, .durable = true, .arguments = arguments, .caller = alice};
  }
  static DeclareExchange exchange(const std::string& name, const std::string& type = "fanout",
                                  const amqp::Table& arguments = {}) {
    return {.vhost = "/", .name = name, .type = type, .durable = true, .arguments = arguments};
  }
  static BindingRecord to_queue(const std::string& source, const std::string& destination,
                                const std::string& key = "", const amqp::Table& arguments = {}) {
    return {"/", source, ResourceKind::queue, destination, key, arguments};
  }
  static BindingRecord to_exchange(const std::string& source, const std::string& destination) {
    return {"/", source, ResourceKind::exchange, destination};
  }
  static SetPolicy policy(const std::string& name, const amqp::Table& definition,
                          std::int64_t priority = 0) {
    return {{.vhost = "/", .name = name, .priority = priority, .definition = definition}};
  }

  QueueId id_of(std::string_view name) const { return catalog.queue("/", name)->record.id; }
  const QueueSettings& settings(std::string_view name) const {
    return catalog.queue("/", name)->settings;
  }
  Names routed(std::string_view from, const routing::Envelope& message = {}) {
    catalog.route(*catalog.exchange("/", from), message, route);
    Names names;
    for (const QueueId id : route.queues) names.push_back(catalog.queue(id)->record.name);
    std::sort(names.begin(), names.end());
    return names;
  }

  Catalog catalog;
  Edit last_edit;
  Effects effects;
  Route route;

 private:
  std::uint64_t queues_made_ = 0;
  PlanContext context_{
      [this](const QueueRecord&) { return QueueId{++queues_made_}; },
      [](const QueueRecord&, const QueueSettings&, NodeId declaring) {
        return controller::Placement{.primary = {declaring}};
      },
  };
};

}  // namespace warren::definitions
