#include "admin/client_fields.h"
#include "config/text.h"
#include "management/client_rows.h"
#include "management/observing.h"

namespace warren::management {
namespace {

using session::ChannelReport;
using session::ConnectionReport;
using Clients = std::vector<ConnectionReport>;

session::Selection selection_in_path(const Call& call) {
  return {.user = call.find("user"), .vhost = call.find("vhost"), .name = call.find("name")};
}

// `render` runs off the shard.
void survey_clients(const CallPointer& call, session::Selection selection, bool is_list,
                    std::function<void(Call&, const Clients&, const Survey&)> render) {
  const auto windows = windows_of(*call, is_list);
  if (!windows) return call->refuse(windows.error());
  survey(call, oversight::Inquiry{.selection = std::move(selection), .windows = *windows}, *windows,
         [call, then = std::move(render)](const Survey& said) {
           then(*call, oversight::findings_of(said.replies).connections, said);
         });
}

void refuse_as_missing(Call& call, const Survey& said) {
  if (said.replies.silent_nodes.empty()) return call.refuse(not_found());
  call.refuse(unavailable("no answer in time from " + config::joined(said.silent_nodes(), ", ")));
}

void add_consumer_rows(json::array& rows, const ConnectionReport& client,
                       const ChannelReport& channel, const NodeNames& names) {
  for (const session::ConsumerReport& consumer : channel.consumers) {
    rows.emplace_back(consumer_row(client, channel, consumer, names));
  }
}

void list_connections(Call& call, const Clients& clients, const Survey& said) {
  json::array rows;
  for (const ConnectionReport& client : clients) {
    if (call.user.watches(client.user)) rows.emplace_back(connection_row(client, said));
  }
  answer_rows(call, std::move(rows), said.silent_nodes());
}

void show_connection(Call& call, const Clients& clients, const Survey& said) {
  if (clients.empty()) return refuse_as_missing(call, said);
  if (!call.user.watches(clients.front().user)) return call.refuse(not_own_object());
  answer_object(call, connection_row(clients.front(), said), {});
}

void list_channels(Call& call, const Clients& clients, const Survey& said) {
  if (call.find("name")) {
    if (clients.empty()) return refuse_as_missing(call, said);
    if (!call.user.watches(clients.front().user)) return call.refuse(not_own_object());
  }
  json::array rows;
  for (const ConnectionReport& client : clients) {
    if (!call.user.watches(client.user)) continue;
    for (const ChannelReport& channel : client.channels)
      rows.emplace_back(channel_row(client, channel, said));
  }
  answer_rows(call, std::move(rows), said.silent_nodes());
}

void show_channel(Call& call, const Clients& clients, const Survey& said) {
  for (const ConnectionReport& client : clients) {
    for (const ChannelReport& channel : client.channels) {
      if (admin::channel_name(client, channel) != call["channel"]) continue;
      if (!call.user.watches(client.user)) return call.refuse(not_own_object());
      json::object row = channel_row(client, channel, said);
      add_consumer_rows(row["consumer_details"].emplace_array(), client, channel, said.names);
      return answer_object(call, std::move(row), {});
    }
  }
  refuse_as_missing(call, said);
}

void list_consumers(Call& call, const Clients& clients, const Survey& said) {
  json::array rows;
  for (const ConnectionReport& client : clients) {
    if (!call.user.enters(client.vhost)) continue;
    for (const ChannelReport& channel : client.channels)
      add_consumer_rows(rows, client, channel, said.names);
  }
  answer_rows(call, std::move(rows), said.silent_nodes());
}

}  // namespace

void get_connections(const CallPointer& call) {
  survey_clients(call, selection_in_path(*call), /*is_list=*/true, list_connections);
}

void get_connection(const CallPointer& call) {
  survey_clients(call, selection_in_path(*call), /*is_list=*/false, show_connection);
}

void get_channels(const CallPointer& call) {
  survey_clients(call, selection_in_path(*call), /*is_list=*/true, list_channels);
}

void get_channel(const CallPointer& call) {
  const std::string name = (*call)["channel"];
  survey_clients(call, {.name = name.substr(0, name.rfind(" ("))}, /*is_list=*/false, show_channel);
}

void get_consumers(const CallPointer& call) {
  survey_clients(call, selection_in_path(*call), /*is_list=*/true, list_consumers);
}

}  // namespace warren::management
