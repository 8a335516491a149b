#include <fmt/core.h>

#include <algorithm>

#include "admin/json.h"
#include "admin/operations.h"
#include "admin/pids.h"
#include "config/text.h"
#include "oversight/inquiries.h"
#include "shard/shard.h"

namespace warren::admin {
namespace {

constexpr Duration inquiry_patience = 10s;

using session::ChannelReport;
using session::ConnectionReport;

class ClientRows {
 public:
  explicit ClientRows(const Broker& broker) : broker_(broker) {}

  void add_connection(const ConnectionReport& client) {
    static constexpr const char* paces[] = {"running", "flow", "blocking", "blocked"};
    const io::TlsPeer tls = client.ends.tls.value_or(io::TlsPeer{});
    add({{"pid", pid_of(client.id, broker_.view)},
         {"name", client.name},
         {"node", node_name(client.id.node.node, broker_.view)},
         {"user", client.user},
         {"vhost", client.vhost},
         {"peer_host", client.ends.peer_host},
         {"peer_port", client.ends.peer_port},
         {"host", client.ends.local_host},
         {"port", client.ends.local_port},
         {"ssl", client.ends.tls.has_value()},
         {"ssl_protocol", tls.protocol},
         {"ssl_cipher", tls.cipher},
         {"peer_cert_subject", tls.subject},
         {"peer_cert_issuer", tls.issuer},
         {"state", paces[static_cast<std::size_t>(client.pace)]},
         {"channels", client.channels.size()},
         {"protocol", "AMQP 0-9-1"},
         {"auth_mechanism", client.mechanism},
         {"timeout", client.heartbeat_seconds},
         {"frame_max", client.frame_bytes_max},
         {"channel_max", client.channels_max},
         {"client_properties", typed_json_of(client.properties)},
         {"connected_at", client.connected_at},
         {"send_pend", client.unsent_bytes}});
  }

  void add_channel(const ConnectionReport& client, const ChannelReport& channel) {
    add({{"pid", pid_of(client.id, broker_.view, channel.number)},
         {"connection", pid_of(client.id, broker_.view)},
         {"name", fmt::format("{} ({})", client.name, channel.number)},
         {"node", node_name(client.id.node.node, broker_.view)},
         {"number", channel.number},
         {"user", client.user},
         {"vhost", client.vhost},
         {"transactional", channel.is_transactional},
         {"confirm", channel.is_confirming},
         {"consumer_count", channel.consumers.size()},
         {"messages_unacknowledged", channel.unacked},
         {"prefetch_count", channel.prefetch},
         {"global_prefetch_count", channel.global_prefetch}});
  }

  void add_consumers(const ConnectionReport& client, const ChannelReport& channel) {
    for (const session::ConsumerReport& consumer : channel.consumers) {
      add({{"queue_name", consumer.queue},
           {"channel_pid", pid_of(client.id, broker_.view, channel.number)},
           {"consumer_tag", consumer.tag},
           {"ack_required", !consumer.no_ack},
           {"prefetch_count", consumer.prefetch},
           {"active", consumer.is_active},
           {"arguments", typed_json_of(consumer.arguments)}});
    }
  }

  std::string text() && { return std::move(text_ += ']'); }

 private:
  void add(const json::object& row) {
    if (text_.size() > 1) text_ += ',';
    text_ += json::serialize(row);
  }

  const Broker& broker_;
  std::string text_ = "[";
};

Reply list_clients(const Broker& broker, Op op, const oversight::Findings& findings) {
  ClientRows rows(broker);
  for (const ConnectionReport& client : findings.connections) {
    if (op == Op::list_connections) rows.add_connection(client);
    for (const ChannelReport& channel : client.channels) {
      if (op == Op::list_channels) rows.add_channel(client, channel);
      if (op == Op::list_consumers) rows.add_consumers(client, channel);
    }
  }
  return std::move(rows).text();
}

Reply reply_to_inquiry(const Broker& broker, const Request& request,
                       const oversight::Findings& findings) {
  if (!findings.silent_nodes.empty()) {
    std::vector<std::string> names;
    for (const NodeId node : findings.silent_nodes) names.push_back(node_name(node, broker.view));
    return Refusal{Failure::timed_out, "no answer in time from " + config::joined(names, ", ")};
  }
  if (!request.find("explanation")) return list_clients(broker, request.op, findings);
  return success(fmt::format("Closed {} connections", findings.closed));
}

}  // namespace

void carry_out_on_clients(const Broker& broker, const std::shared_ptr<Call>& call) {
  const Request& request = call->request;
  oversight::Inquiry inquiry;
  inquiry.selection.user = request.find("username");
  inquiry.reason_to_close = request.find("explanation");
  std::optional<NodeId> only;
  if (request.op == Op::list_consumers) inquiry.selection.vhost = request["vhost"];
  if (request.op == Op::close_all_connections && !request.find("global")) {
    inquiry.selection.vhost = request["vhost"];
    only = broker.node;
  }
  if (request.op == Op::close_connection) {
    inquiry.selection.connection = parse_pid(request["pid"], broker.view);
    if (!inquiry.selection.connection) {
      return call->answer(
          Refusal{Failure::bad_data,
                  fmt::format("'{}' is not a connection's pid; list_connections pid shows them",
                              request["pid"])});
    }
    only = inquiry.selection.connection->node.node;
  }
  broker.shard.inquiries().ask(inquiry, only, std::min(request.timeout, inquiry_patience),
                               [broker, call](const oversight::Findings& findings) {
                                 call->answer(reply_to_inquiry(broker, call->request, findings));
                               });
}

}  // namespace warren::admin
