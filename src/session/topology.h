#pragma once

#include <string>
#include <string_view>

#include "amqp/methods.h"
#include "definitions/access.h"
#include "definitions/request.h"
#include "session/refusals.h"

namespace warren::session {

class Channel;

// A channel's exchange and queue methods. Permissions and exclusivity are checked here, and
// everything else by the registry's planner.
class Topology {
 public:
  explicit Topology(Channel& channel) : channel_(channel) {}

  Verdict on(const amqp::ExchangeDeclare& method);
  Verdict on(const amqp::ExchangeDelete& method);
  Verdict on(const amqp::ExchangeBind& method);
  Verdict on(const amqp::ExchangeUnbind& method);
  Verdict on(const amqp::QueueDeclare& method);
  Verdict on(const amqp::QueueBind& method);
  Verdict on(const amqp::QueueUnbind& method);
  Verdict on(const amqp::QueuePurge& method);
  Verdict on(const amqp::QueueDelete& method);

  Verdict check_queue(std::string_view name, definitions::Access access) const;
  Verdict check_readable(QueueId id) const;  // A queue that is gone passes.
  // For consume, get and purge. An empty name means the channel's last declared queue.
  Result<const definitions::Queue*, amqp::Error> readable_queue(std::string_view name) const;

 private:
  struct Declaring {
    definitions::DeclareQueue request;
    bool passive = false;
    bool no_wait = false;
    int attempts_left = 8;
  };

  const definitions::Catalog& catalog() const;
  const std::string& vhost() const;
  Verdict check_exchange(std::string_view name, definitions::Access access) const;
  Verdict expand(std::string_view& queue_name) const;
  template <class Ok>
  Verdict submit(definitions::Request&& request, bool no_wait);
  template <class Request, class Ok, class Method>
  Verdict change_queue_binding(const Method& method, bool no_wait);
  template <class Request, class Ok>
  Verdict change_binding(definitions::ResourceKind kind, std::string_view destination,
                         std::string_view source, std::string_view key, amqp::TableView arguments,
                         bool no_wait);

  Verdict declare_reply_queue(const Declaring& declaring);
  Verdict declare(const Declaring& declaring);
  Verdict count(const Declaring& declaring);
  Verdict on_missing(Declaring declaring);
  Verdict declared(const Declaring& declaring, std::uint64_t ready, std::uint64_t consumers);

  Channel& channel_;
  std::string last_queue_;
};

}  // namespace warren::session
