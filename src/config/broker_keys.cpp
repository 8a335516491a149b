#include "config/key.h"

namespace warren::config {
namespace {

Status add_listener(Set set) {
  const std::string_view text = set.entry.value;
  const std::size_t colon = text.rfind(':');
  const auto port = parse_port(text.substr(colon + 1));
  if (!port) return port.error();
  std::string_view host = colon == std::string_view::npos ? "" : text.substr(0, colon);
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const bool is_tls = set.entry.key.starts_with("listeners.ssl.");
  auto& listeners = is_tls ? set.settings.tls_listeners : set.settings.amqp_listeners;
  listeners[set.name] = {std::string(host), *port};
  return {};
}

Status set_frame_max(Set set) {
  std::uint32_t& bytes = set.settings.sessions.frame_bytes_max;
  WARREN_TRY(set.number(bytes));
  if (bytes != 0 && bytes < 4096) return Error{"a frame holds at least 4096 bytes"};
  return {};
}

Status set_consumers_max(Set set) {
  std::uint32_t& most = set.settings.sessions.consumers_per_channel_max;
  most = UINT32_MAX;
  return set.entry.value == "infinity" ? Status() : set.number(most, 1, UINT32_MAX);
}

Status set_message_memory(Set set) {
  const auto bytes = parse_bytes(set.entry.value);
  if (!bytes) return bytes.error();
  if (*bytes < 1 << 20) return Error{"the least is 1MiB"};
  set.settings.message_memory_bytes = *bytes;
  return {};
}

Status set_auth_mechanism(Set set) {
  WARREN_TRY(
      set.refuse("login mechanism but PLAIN, AMQPLAIN and EXTERNAL", "PLAIN AMQPLAIN EXTERNAL"));
  std::vector<std::string>& mechanisms = set.settings.sessions.mechanisms;
  std::erase(mechanisms, set.entry.value);
  return set.text(mechanisms.emplace_back());
}

Status set_locator(Set set) {
  const auto locator = definitions::parse_locator(set.entry.value);
  if (!locator) {
    return Error{fmt::format("'{}' is not one of client-local, min-masters, balanced and random",
                             set.entry.value)};
  }
  set.settings.default_locator = *locator;
  return {};
}

Status set_discovery_backend(Set set) {
  std::string_view name = set.entry.value;
  constexpr std::string_view module_prefix = "rabbit_peer_discovery_";
  if (name.starts_with(module_prefix)) name.remove_prefix(module_prefix.size());
  if (name != "classic_config" && name != "classic" && name != "config" && name != "dns") {
    return set.no_effect("Warren finds its peers only by classic_config or dns");
  }
  set.settings.formation.backend =
      name == "dns" ? Formation::Backend::dns : Formation::Backend::classic_config;
  return {};
}

Status add_formation_node(Set set) {
  WARREN_TRY(parse_node_name(set.entry.value, {}));
  return set.text(set.settings.formation.nodes.emplace_back());
}

Status set_formation_node_type(Set set) {
  const std::string& type = set.entry.value;
  if (type != "disc" && type != "disk" && type != "ram" && type != "witness") {
    return Error{fmt::format("'{}' is not one of disc, ram and witness", type)};
  }
  return set.text(set.settings.formation.node_type);
}

constexpr Key broker_key_table[] = {
    {"listeners.tcp listeners.ssl ssl_options", [](Set set) { return set.only_none(); }, "",
     "`none` opens no port of that kind"},
    {"listeners.tcp.* listeners.ssl.*", add_listener, "5672; none",
     "An AMQP port, plain or with [TLS](tls.md): `port` on every interface, or `address:port`"},
    {"distribution.listener.interface",
     [](Set set) { return set.text(set.settings.peer_listener.host); }, "all",
     "The peer port's address"},
    {"distribution.listener.port_range.min",
     [](Set set) { return set.number(set.settings.peer_listener.port, 1); }, "25672",
     "The peer port"},
    {"cluster_name", [](Set set) { return set.text(set.settings.sessions.cluster_name); },
     "the node's name",
     "Shown to clients and in `cluster_status`, until `set_cluster_name`. Set it on every node"},
    {"cluster_formation.peer_discovery_backend", set_discovery_backend, "whichever is set",
     "`classic_config` or `dns`. Others have no effect"},
    {"cluster_formation.classic_config.nodes.*", add_formation_node, "",
     "The nodes among which one with an empty data folder [finds its "
     "cluster](clustering.md#forming-a-cluster-from-the-configuration)"},
    {"cluster_formation.dns.hostname",
     [](Set set) { return set.text(set.settings.formation.dns_hostname); }, "",
     "A name whose addresses are those nodes"},
    {"cluster_formation.node_type", set_formation_node_type, "`disc`",
     "`disc`, `ram` or `witness`"},
    {"cluster_formation.target_cluster_size_hint",
     [](Set set) { return set.number(set.settings.formation.size_least, 1); }, "1",
     "Fewer nodes than this found no cluster"},
    {"cluster_formation.discovery_retry_limit",
     [](Set set) { return set.number(set.settings.formation.retry_limit); }, "10",
     "For how many intervals a new node waits for peers that it cannot reach"},
    {"cluster_formation.discovery_retry_interval",
     [](Set set) { return set.number(set.settings.formation.retry_interval_ms); }, "1000",
     "That interval, in milliseconds"},
    {"heartbeat", [](Set set) { return set.number(set.settings.sessions.heartbeat_seconds); }, "60",
     "Seconds offered to clients; 0 for none"},
    {"frame_max", set_frame_max, "131072", "Bytes offered; at least 4096, or 0 for no limit"},
    {"channel_max", [](Set set) { return set.number(set.settings.sessions.channels_max); }, "2047",
     "Channels on one connection; 0 for no limit"},
    {"max_message_size",
     [](Set set) { return set.number(set.settings.message_bytes_max.emplace(), 1, 512 << 20); },
     "134217728, or [less in little memory](limits.md#all-limits)", "Bytes; at most 512 MiB"},
    {"consumer_max_per_channel", set_consumers_max, "65535", "A number, or `infinity`"},
    {"handshake_timeout",
     [](Set set) { return set.milliseconds(set.settings.sessions.handshake_timeout); }, "10000",
     "Milliseconds for a client to log in"},
    {"consumer_timeout",
     [](Set set) { return set.milliseconds(set.settings.sessions.consumer_timeout); }, "1800000",
     "Milliseconds that a consumer may hold a message"},
    {"loopback_users",
     [](Set set) {
       set.settings.sessions.loopback_users.clear();
       return set.only_none();
     },
     "", "`none` lets every user log in from anywhere"},
    {"loopback_users.*",
     [](Set set) { return set.membership(set.settings.sessions.loopback_users); },
     "`true` for `guest`", "Whether that user may log in only over loopback"},
    {"default_vhost", [](Set set) { return set.text(set.settings.first_user.vhost); }, "`/`",
     "A new cluster's virtual host"},
    {"default_user", [](Set set) { return set.text(set.settings.first_user.name); }, "`guest`",
     "A new cluster's user"},
    {"default_pass", [](Set set) { return set.text(set.settings.first_user.password); }, "`guest`",
     "That user's password"},
    {"default_user_tags.*", [](Set set) { return set.membership(set.settings.first_user.tags); },
     "`true` for `administrator`", "Whether that user has the tag"},
    {"default_permissions.configure",
     [](Set set) { return set.text(set.settings.first_user.configure); }, "`.*`",
     "What that user may configure"},
    {"default_permissions.write", [](Set set) { return set.text(set.settings.first_user.write); },
     "`.*`", "What that user may write to"},
    {"default_permissions.read", [](Set set) { return set.text(set.settings.first_user.read); },
     "`.*`", "What that user may read from"},
    {"warren.shards",
     [](Set set) { return set.number(set.settings.shard_count, 1, shard_count_max); },
     "one fewer than the cores that the process [may use](limits.md#memory)",
     "Event loops, from 1 to 256"},
    {"warren.message_memory", set_message_memory,
     "64 MiB a shard, or [less in little memory](limits.md#memory)",
     "Memory for message bytes, divided among the shards: `512MiB`, `2GB`. Beyond it, messages are "
     "kept on disk only"},
    {"vm_memory_high_watermark.relative",
     [](Set set) { return set.ratio(set.settings.watermarks.memory.ratio, 1); }, "0.4",
     "The memory [alarm](limits.md#alarms), as a share of the memory"},
    {"vm_memory_high_watermark.absolute",
     [](Set set) { return set.bytes(set.settings.watermarks.memory.bytes); }, "",
     "The same as a size, which then counts"},
    {"disk_free_limit.relative",
     [](Set set) {
       return set.ratio(set.settings.watermarks.disk.ratio, Watermarks::disk_ratio_max);
     },
     "", "The disk alarm, as a multiple of the memory"},
    {"disk_free_limit.absolute",
     [](Set set) { return set.bytes(set.settings.watermarks.disk.bytes); }, "50MB",
     "The same as a size, which counts if both are set"},
    {"total_memory_available_override_value",
     [](Set set) { return set.bytes(set.settings.total_memory_bytes); },
     "the machine's or cgroup's", "The memory that those relate to"},
    {"queue_master_locator queue_leader_locator", set_locator, "`client-local`",
     "Where a new queue's primary goes, unless its arguments or policy say: also `min-masters`, "
     "`balanced` or `random`"},
    {"proxy_protocol", [](Set set) { return set.flag(set.settings.sessions.proxy_protocol); },
     "`false`", "Every client must come through a [proxy](load-balancing.md#the-proxy-protocol)"},
    {"load_definitions management.load_definitions definitions.local.path",
     [](Set set) { return set.text(set.settings.definitions_path); }, "",
     "A file or folder to [import at each start](definitions.md#at-boot), in place of the default "
     "user and virtual host"},
    {"definitions.import_backend",
     [](Set set) {
       return set.refuse("source of definitions but files", "local_filesystem local");
     },
     "`local_filesystem`", "Any other stops the boot"},
    {"auth_mechanisms.*", set_auth_mechanism, "`PLAIN`, `AMQPLAIN`",
     "The [login mechanisms](access.md#login-mechanisms); also `EXTERNAL`"},
};

}  // namespace

std::span<const Key> broker_keys() {
  return broker_key_table;
}

}  // namespace warren::config
