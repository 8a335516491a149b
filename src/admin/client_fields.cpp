#include "admin/client_fields.h"

#include <fmt/core.h>

namespace warren::admin {

using session::ChannelReport;
using session::ConnectionReport;

std::string channel_name(const ConnectionReport& client, const ChannelReport& channel) {
  return fmt::format("{} ({})", client.name, channel.number);
}

json::object connection_fields(const ConnectionReport& client, const std::string& node) {
  static constexpr const char* paces[] = {"running", "flow", "blocking", "blocked"};
  const io::TlsPeer tls = client.ends.tls.value_or(io::TlsPeer{});
  return {{"name", client.name},
          {"node", node},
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
          {"connected_at", client.connected_at},
          {"recv_oct", client.octets[metering::Octets::received].value},
          {"recv_cnt", client.reads},
          {"send_oct", client.octets[metering::Octets::sent].value},
          {"send_cnt", client.writes},
          {"send_pend", client.unsent_bytes}};
}

json::object channel_fields(const ConnectionReport& client, const ChannelReport& channel,
                            const std::string& node) {
  return {{"name", channel_name(client, channel)},
          {"node", node},
          {"number", channel.number},
          {"user", client.user},
          {"vhost", client.vhost},
          {"transactional", channel.is_transactional},
          {"confirm", channel.is_confirming},
          {"consumer_count", channel.consumers.size()},
          {"messages_unacknowledged", channel.counts.unacked},
          {"messages_unconfirmed", channel.counts.unconfirmed},
          {"messages_uncommitted", channel.counts.uncommitted},
          {"acks_uncommitted", channel.counts.acks_uncommitted},
          {"prefetch_count", channel.prefetch},
          {"global_prefetch_count", channel.global_prefetch}};
}

json::object consumer_fields(const session::ConsumerReport& consumer) {
  return {{"consumer_tag", consumer.tag},
          {"ack_required", !consumer.no_ack},
          {"prefetch_count", consumer.prefetch},
          {"active", consumer.is_active}};
}

}  // namespace warren::admin
