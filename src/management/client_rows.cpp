#include "management/client_rows.h"

#include "admin/client_fields.h"

namespace warren::management {

using session::ChannelReport;
using session::ConnectionReport;

json::object connection_row(const ConnectionReport& client, const Survey& said) {
  json::object row = admin::connection_fields(client, said.names[client.id.node.node]);
  for (const char* const field :
       {"ssl_protocol", "ssl_cipher", "peer_cert_subject", "peer_cert_issuer"}) {
    if (row.at(field).as_string().empty()) row[field] = nullptr;
  }
  row["type"] = "network";
  row["user_who_performed_action"] = client.user;
  row["client_properties"] = admin::json_of(client.properties);
  if (const auto name = client.properties.find_string("connection_name"))
    row["user_provided_name"] = *name;
  add_octets(row, client.octets, said.windows.octets);
  return row;
}

json::object channel_row(const ConnectionReport& client, const ChannelReport& channel,
                         const Survey& said) {
  json::object row = admin::channel_fields(client, channel, said.names[client.id.node.node]);
  row["state"] = client.pace == session::Pace::flow ? "flow" : "running";
  row["user_who_performed_action"] = client.user;
  row["connection_details"] = json::object{{"name", client.name},
                                           {"peer_host", client.ends.peer_host},
                                           {"peer_port", client.ends.peer_port}};
  if (!channel.traffic.empty())
    row["message_stats"] = message_stats(channel.traffic, said.windows.traffic);
  return row;
}

json::object consumer_row(const ConnectionReport& client, const ChannelReport& channel,
                          const session::ConsumerReport& consumer, const NodeNames& names) {
  json::object row = admin::consumer_fields(consumer);
  const char* const status = consumer.is_active ? "single_active" : "waiting";
  row["activity_status"] = consumer.is_of_single_active_queue ? status : "up";
  row["exclusive"] = consumer.is_exclusive;
  row["arguments"] = admin::json_of(consumer.arguments);
  row["queue"] = json::object{{"name", consumer.queue}, {"vhost", client.vhost}};
  row["channel_details"] = json::object{{"name", admin::channel_name(client, channel)},
                                        {"number", channel.number},
                                        {"node", names[client.id.node.node]},
                                        {"user", client.user},
                                        {"connection_name", client.name},
                                        {"peer_host", client.ends.peer_host},
                                        {"peer_port", client.ends.peer_port}};
  return row;
}

}  // namespace warren::management
