#include <fmt/core.h>

#include <algorithm>

#include "admin/client_fields.h"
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
    json::object row = connection_fields(client, node_name(client.id.node.node, broker_.view));
    row["pid"] = pid_of(client.id, broker_.view);
    row["client_properties"] = typed_json_of(client.properties);
    add(row);
  }

  void add_channel(const ConnectionReport& client, const ChannelReport& channel) {
    json::object row =
        channel_fields(client, channel, node_name(client.id.node.node, broker_.view));
    row["pid"] = pid_of(client.id, broker_.view, channel.number);
    row["connection"] = pid_of(client.id, broker_.view);
    add(row);
  }

  void add_consumers(const ConnectionReport& client, const ChannelReport& channel) {
    for (const session::ConsumerReport& consumer : channel.consumers) {
      json::object row = consumer_fields(consumer);
      row["queue_name"] = consumer.queue;
      row["channel_pid"] = pid_of(client.id, broker_.view, channel.number);
      row["arguments"] = typed_json_of(consumer.arguments);
      add(row);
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
