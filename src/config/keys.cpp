#include "config/keys.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "config/text.h"

namespace warren::config {
namespace {

struct Assignment {
  Settings& settings;
  const Entry& entry;
  std::string name;  // What the `*` of the key's pattern stands for.

  Status text(std::string& into) const {
    into = entry.value;
    return {};
  }

  template <class Number>
  Status number(Number& into, std::uint64_t least = 0,
                std::uint64_t most = std::numeric_limits<Number>::max()) const {
    const auto parsed = parse_number(entry.value, least, most);
    if (!parsed) return parsed.error();
    into = static_cast<Number>(*parsed);
    return {};
  }

  template <class Value, class Into>
  static Status store(const Result<Value>& parsed, Into& into) {
    if (!parsed) return parsed.error();
    into = *parsed;
    return {};
  }

  Status bytes(std::optional<std::uint64_t>& into) const {
    return store(parse_bytes(entry.value), into);
  }
  Status ratio(std::optional<double>& into, double most) const {
    return store(parse_ratio(entry.value, most), into);
  }
  Status flag(bool& into) const { return store(parse_bool(entry.value), into); }

  Status milliseconds(Duration& into) const {
    constexpr std::uint64_t ten_years_ms = 315'360'000'000;
    std::int64_t count = 0;
    WARREN_TRY(number(count, 1, ten_years_ms));
    into = std::chrono::milliseconds(count);
    return {};
  }

  // For `list.name = true`.
  Status membership(std::vector<std::string>& list) const {
    const auto wanted = parse_bool(entry.value);
    if (!wanted) return wanted.error();
    std::erase(list, name);
    if (*wanted) list.push_back(name);
    return {};
  }

  template <class Value>
  Status choice(Value& into, std::initializer_list<std::pair<const char*, Value>> choices) const {
    std::vector<std::string> words;
    for (const auto& [word, value] : choices) {
      if (words.emplace_back(word) == entry.value) return store(Result<Value>(value), into);
    }
    return Error{fmt::format("'{}' is not one of {}", entry.value, joined(words, ", "))};
  }

  WebSite& site() const {
    return entry.key.starts_with("prometheus.") ? settings.web.prometheus : settings.web.management;
  }

  LogOutput& log_output() const {
    return entry.key.starts_with("log.file.") ? settings.logs.file : settings.logs.console;
  }

  template <class Into>
  Status log_level(Into& into) const {
    return store(parse_log_level(entry.value), into);
  }

  Status only_none() const {
    if (entry.value == "none") return {};
    return Error{fmt::format("the only value is 'none'; otherwise write {}.<name>", entry.key)};
  }

  Status no_effect(std::string_view reason) const {
    settings.notices.push_back(
        fmt::format("{}: {} has no effect: {}", entry.place, entry.key, reason));
    return {};
  }

  // For a security setting: going on without it would leave the node more open than was asked.
  Status refuse(std::string_view feature, std::string_view harmless_values = "") const {
    const auto harmless = split(harmless_values, ' ');
    if (std::find(harmless.begin(), harmless.end(), entry.value) != harmless.end()) return {};
    return Error{fmt::format(
        "this version of Warren has no {}, and does not ignore a security setting; remove the "
        "line to run without it",
        feature)};
  }
};
using Set = const Assignment&;

Status erlang_only(Set set) {
  return set.no_effect("it tunes Erlang or RabbitMQ's internals");
}

Status not_built(Set set) {
  return set.no_effect("this version of Warren does not have the feature");
}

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

Status set_log_format(Set set) {
  return set.choice(set.log_output().format,
                    {{"plaintext", log::Format::text}, {"json", log::Format::json}});
}

Status set_auth_mechanism(Set set) {
  WARREN_TRY(
      set.refuse("login mechanism but PLAIN, AMQPLAIN and EXTERNAL", "PLAIN AMQPLAIN EXTERNAL"));
  std::vector<std::string>& mechanisms = set.settings.sessions.mechanisms;
  std::erase(mechanisms, set.entry.value);
  return set.text(mechanisms.emplace_back());
}

Status set_tls_verify(Set set) {
  return set.choice(set.settings.tls.verifies_clients,
                    {{"verify_peer", true}, {"verify_none", false}});
}

Status add_tls_version(Set set) {
  using enum runtime::TlsVersion;
  runtime::TlsVersion version{};
  WARREN_TRY(set.choice(version, {{"tlsv1.2", v1_2}, {"tlsv1.3", v1_3}}));
  set.settings.tls.versions.insert(version);
  return {};
}

Status set_tls_reuse(Set set) {
  bool wanted = false;
  WARREN_TRY(set.flag(wanted));
  return wanted ? set.no_effect("Warren never resumes or renegotiates a TLS session") : Status{};
}

Status set_login_name_source(Set set) {
  using enum runtime::LoginName::From;
  return set.choice(set.settings.tls.login_name.from,
                    {{"distinguished_name", distinguished_name},
                     {"common_name", common_name},
                     {"subject_alternative_name", alternative_name},
                     {"subject_alt_name", alternative_name}});
}

Status set_login_name_kind(Set set) {
  using enum runtime::LoginName::Kind;
  return set.choice(
      set.settings.tls.login_name.kind,
      {{"dns", dns}, {"ip", ip}, {"email", email}, {"uri", uri}, {"other_name", other_name}});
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

Status set_web_path(Set set) {
  std::string& path = set.site().path;
  path.clear();
  for (const std::string_view segment : split(set.entry.value, '/')) (path += '/') += segment;
  return {};
}

Status set_login_lifetime(Set set) {
  std::uint32_t minutes = 0;
  WARREN_TRY(set.number(minutes, 1, 525'600));
  set.settings.web.login_lifetime = std::chrono::minutes(minutes);
  return {};
}

Status apply_as(std::string_view name, const Entry& entry, Settings& settings);

// management.ssl.* and prometheus.ssl.* take whatever ssl_options.* takes.
Status set_web_tls(Set set) {
  std::swap(set.settings.tls, set.site().tls);
  Status applied = apply_as("ssl_options." + set.name, set.entry, set.settings);
  std::swap(set.settings.tls, set.site().tls);
  return applied;
}

struct Key {
  // Separated by spaces. A last `*` stands for any rest of a key.
  std::string_view patterns;
  Status (*apply)(Set);
};

// The first match counts.
constexpr Key keys[] = {
    {"listeners.tcp listeners.ssl ssl_options", [](Set set) { return set.only_none(); }},
    {"listeners.tcp.* listeners.ssl.*", add_listener},
    {"distribution.listener.interface",
     [](Set set) { return set.text(set.settings.peer_listener.host); }},
    {"distribution.listener.port_range.min",
     [](Set set) { return set.number(set.settings.peer_listener.port, 1); }},
    {"cluster_name", [](Set set) { return set.text(set.settings.sessions.cluster_name); }},
    {"cluster_formation.peer_discovery_backend", set_discovery_backend},
    {"cluster_formation.classic_config.nodes.*", add_formation_node},
    {"cluster_formation.dns.hostname",
     [](Set set) { return set.text(set.settings.formation.dns_hostname); }},
    {"cluster_formation.node_type", set_formation_node_type},
    {"cluster_formation.target_cluster_size_hint",
     [](Set set) { return set.number(set.settings.formation.size_least, 1); }},
    {"cluster_formation.discovery_retry_limit",
     [](Set set) { return set.number(set.settings.formation.retry_limit); }},
    {"cluster_formation.discovery_retry_interval",
     [](Set set) { return set.number(set.settings.formation.retry_interval_ms); }},
    {"heartbeat", [](Set set) { return set.number(set.settings.sessions.heartbeat_seconds); }},
    {"frame_max", set_frame_max},
    {"channel_max", [](Set set) { return set.number(set.settings.sessions.channels_max); }},
    {"max_message_size",
     [](Set set) { return set.number(set.settings.message_bytes_max.emplace(), 1, 512 << 20); }},
    {"consumer_max_per_channel", set_consumers_max},
    {"handshake_timeout",
     [](Set set) { return set.milliseconds(set.settings.sessions.handshake_timeout); }},
    {"consumer_timeout",
     [](Set set) { return set.milliseconds(set.settings.sessions.consumer_timeout); }},
    {"loopback_users",
     [](Set set) {
       set.settings.sessions.loopback_users.clear();
       return set.only_none();
     }},
    {"loopback_users.*",
     [](Set set) { return set.membership(set.settings.sessions.loopback_users); }},
    {"default_vhost", [](Set set) { return set.text(set.settings.first_user.vhost); }},
    {"default_user", [](Set set) { return set.text(set.settings.first_user.name); }},
    {"default_pass", [](Set set) { return set.text(set.settings.first_user.password); }},
    {"default_user_tags.*", [](Set set) { return set.membership(set.settings.first_user.tags); }},
    {"default_permissions.configure",
     [](Set set) { return set.text(set.settings.first_user.configure); }},
    {"default_permissions.write", [](Set set) { return set.text(set.settings.first_user.write); }},
    {"default_permissions.read", [](Set set) { return set.text(set.settings.first_user.read); }},
    {"log.default.level", [](Set set) { return set.log_level(set.settings.logs.default_level); }},
    {"log.console.level log.file.level",
     [](Set set) { return set.log_level(set.log_output().level); }},
    {"log.console.formatter log.file.formatter", set_log_format},
    {"log.console", [](Set set) { return set.flag(set.settings.logs.uses_console); }},
    {"log.dir", [](Set set) { return set.text(set.settings.logs.folder); }},
    {"log.file",
     [](Set set) {
       set.settings.logs.path = set.entry.value == "false" ? "" : set.entry.value;
       return Status{};
     }},
    {"log.file.rotation.*",
     [](Set set) { return set.no_effect("rotate the file with logrotate and SIGHUP"); }},
    {"warren.shards",
     [](Set set) { return set.number(set.settings.shard_count, 1, shard_count_max); }},
    {"warren.message_memory", set_message_memory},
    {"vm_memory_high_watermark.relative",
     [](Set set) { return set.ratio(set.settings.watermarks.memory.ratio, 1); }},
    {"vm_memory_high_watermark.absolute",
     [](Set set) { return set.bytes(set.settings.watermarks.memory.bytes); }},
    {"disk_free_limit.relative",
     [](Set set) {
       return set.ratio(set.settings.watermarks.disk.ratio, Watermarks::disk_ratio_max);
     }},
    {"disk_free_limit.absolute",
     [](Set set) { return set.bytes(set.settings.watermarks.disk.bytes); }},
    {"total_memory_available_override_value",
     [](Set set) { return set.bytes(set.settings.total_memory_bytes); }},
    {"queue_master_locator queue_leader_locator", set_locator},
    {"proxy_protocol", [](Set set) { return set.flag(set.settings.sessions.proxy_protocol); }},
    {"load_definitions management.load_definitions definitions.local.path",
     [](Set set) { return set.text(set.settings.definitions_path); }},
    {"definitions.import_backend",
     [](Set set) {
       return set.refuse("source of definitions but files", "local_filesystem local");
     }},

    {"management.tcp.port management.listener.port prometheus.tcp.port",
     [](Set set) { return set.number(set.site().plain.port, 1); }},
    {"management.tcp.ip management.listener.ip prometheus.tcp.ip",
     [](Set set) { return set.text(set.site().plain.host); }},
    {"management.ssl.port prometheus.ssl.port",
     [](Set set) { return set.number(set.site().secured.port, 1); }},
    {"management.ssl.ip prometheus.ssl.ip",
     [](Set set) { return set.text(set.site().secured.host); }},
    {"management.tcp.idle_timeout management.ssl.idle_timeout prometheus.tcp.idle_timeout "
     "prometheus.ssl.idle_timeout",
     [](Set set) { return set.milliseconds(set.site().limits.idle_timeout); }},
    {"management.tcp.request_timeout management.ssl.request_timeout prometheus.tcp.request_timeout "
     "prometheus.ssl.request_timeout",
     [](Set set) { return set.milliseconds(set.site().limits.request_timeout); }},
    {"management.ssl.compress management.ssl.inactivity_timeout management.ssl.shutdown_timeout "
     "management.ssl.max_keepalive prometheus.ssl.compress prometheus.ssl.inactivity_timeout "
     "prometheus.ssl.shutdown_timeout prometheus.ssl.max_keepalive",
     erlang_only},
    {"management.ssl.* prometheus.ssl.*", set_web_tls},
    {"management.path_prefix prometheus.path", set_web_path},
    {"prometheus.return_per_object_metrics",
     [](Set set) { return set.flag(set.settings.web.has_metrics_per_object); }},
    {"management.http.max_body_size",
     [](Set set) { return set.number(set.site().limits.body_bytes_max, 1, 1 << 30); }},
    {"management.login_session_timeout", set_login_lifetime},
    {"management.cors.allow_origins", [](Set set) { return set.only_none(); }},
    {"management.cors.allow_origins.*",
     [](Set set) { return set.text(set.settings.web.cors_origins.emplace_back()); }},
    {"management.cors.max_age",
     [](Set set) { return set.number(set.settings.web.cors_max_age_seconds); }},
    {"management.csp.policy",
     [](Set set) { return set.text(set.settings.web.content_security_policy); }},
    {"management.hsts.policy",
     [](Set set) { return set.text(set.settings.web.strict_transport_policy); }},
    {"management.listener.ssl management.listener.ssl_opts.*",
     [](Set set) { return set.refuse("such key, only management.ssl.*", "false"); }},
    {"management.disable_basic_auth management.oauth_enabled management.restrictions.* "
     "prometheus.authentication.enabled",
     [](Set set) { return set.refuse("such rule for HTTP", "false"); }},

    {"auth_mechanisms.*", set_auth_mechanism},
    {"ssl_cert_login_from", set_login_name_source},
    {"ssl_cert_login_san_type", set_login_name_kind},
    {"ssl_cert_login_san_index",
     [](Set set) { return set.number(set.settings.tls.login_name.index); }},
    {"ssl_handshake_timeout",
     [](Set set) { return set.milliseconds(set.settings.tls.handshake_timeout); }},
    {"ssl_options.certfile", [](Set set) { return set.text(set.settings.tls.certificate_file); }},
    {"ssl_options.keyfile", [](Set set) { return set.text(set.settings.tls.key_file); }},
    {"ssl_options.password", [](Set set) { return set.text(set.settings.tls.key_password); }},
    {"ssl_options.cacertfile", [](Set set) { return set.text(set.settings.tls.authorities_file); }},
    {"ssl_options.verify", set_tls_verify},
    {"ssl_options.fail_if_no_peer_cert",
     [](Set set) { return set.flag(set.settings.tls.requires_certificate.emplace()); }},
    {"ssl_options.depth", [](Set set) { return set.number(set.settings.tls.intermediates_max); }},
    {"ssl_options.versions.*", add_tls_version},
    {"ssl_options.ciphers.*",
     [](Set set) { return set.text(set.settings.tls.ciphers.emplace_back()); }},
    {"ssl_options.honor_cipher_order",
     [](Set set) { return set.flag(set.settings.tls.prefers_own_cipher_order); }},
    {"ssl_options.honor_ecc_order",
     [](Set set) { return set.no_effect("curves follow ssl_options.honor_cipher_order"); }},
    {"ssl_options.client_renegotiation ssl_options.secure_renegotiate ssl_options.reuse_sessions",
     set_tls_reuse},
    {"ssl_options.log_level ssl_options.log_alert ssl_options.bypass_pem_cache", erlang_only},

    {"ssl_options.crl_check", [](Set set) { return set.refuse("revocation lists", "false"); }},
    {"ssl_options.* trust_store.*", [](Set set) { return set.refuse("such TLS option"); }},
    {"auth_backends.*",
     [](Set set) {
       return set.refuse("backend but its own users", "internal rabbit_auth_backend_internal");
     }},
    {"credential_validator.*",
     [](Set set) {
       return set.refuse("password rules", "rabbit_credential_validator_accept_everything");
     }},
    {"password_hashing_module",
     [](Set set) { return set.refuse("choice of hash", "rabbit_password_hashing_sha256"); }},
    // A node that loads definitions makes no default user.
    {"definitions.https.url",
     [](Set set) { return set.refuse("source of definitions but files"); }},

    {"cluster_partition_handling cluster_partition_handling.*",
     [](Set set) { return set.no_effect("a minority always pauses"); }},
    {"num_acceptors.tcp num_acceptors.ssl socket_writer.gc_threshold erlang.K hipe_compile "
     "default_worker_pool_size initial_frame_max vm_memory_high_watermark_paging_ratio "
     "memory_monitor_interval vm_memory_calculation_strategy "
     "delegate_count mirroring_sync_batch_size cluster_keepalive_interval net_ticktime "
     "mnesia_table_loading_retry_timeout mnesia_table_loading_retry_limit "
     "message_store_shutdown_timeout queue_index_embed_msgs_below background_gc_enabled "
     "background_gc_target_interval vhost_restart_strategy distribution.listener.port_range.max "
     "collect_statistics collect_statistics_interval sysmon_handler.* raft.* classic_queue.* "
     "quorum_queue.* runtime_parameters.*",
     erlang_only},
    {"tcp_listen_options tcp_listen_options.* reverse_dns_lookups connection_max "
     "ranch_connection_max channel_max_per_node vhost_max "
     "mirroring_sync_max_throughput "
     "default_queue_type motd_file product.name "
     "product.version ssl_allow_poodle_attack definitions.* "
     "cluster_formation.* default_policies.* default_limits.* default_users.* "
     "deprecated_features.* message_interceptors.* log.* management.* management_agent.* "
     "prometheus.* mqtt.* stomp.* stream.* web_mqtt.* web_stomp.* amqp1_0.* auth_ldap.* "
     "auth_http.* auth_oauth2.* auth_cache.* event_exchange.* aws.* shovel.* "
     "federation.*",
     not_built},
};

Error unknown_key(const Entry& entry) {
  std::vector<std::string> known;
  const std::string last_part = entry.key.substr(entry.key.rfind('.') + 1);
  for (const Key& key : keys) {
    for (const std::string_view pattern : split(key.patterns, ' ')) {
      known.emplace_back(pattern.substr(0, pattern.find('*')));
      if (pattern.ends_with('*')) known.back() += last_part;
    }
  }
  return Error{"there is no such key" + suggestion(entry.key, known)};
}

Status apply_as(std::string_view name, const Entry& entry, Settings& settings) {
  for (const Key& key : keys) {
    for (const std::string_view pattern : split(key.patterns, ' ')) {
      const std::string_view stem = pattern.substr(0, pattern.find('*'));
      if (!name.starts_with(stem) || (name == stem) != (pattern == stem)) continue;
      return key.apply({settings, entry, std::string(name.substr(stem.size()))});
    }
  }
  return unknown_key(entry);
}

// A site that has no certificate of its own starts from ssl_options.
void complete_site(WebSite& site, const std::string& keys_start, std::uint16_t usual_port,
                   const std::vector<Entry>& entries, const Settings& settings) {
  site.has_usual_port = site.plain.port == 0 && site.secured.port == 0;
  if (site.has_usual_port) site.plain.port = usual_port;
  if (site.secured.port == 0 || !site.tls.certificate_file.empty()) return;
  Settings merged;
  merged.web.management.tls = merged.web.prometheus.tls = settings.tls;
  for (const Entry& entry : entries) {
    if (!entry.key.starts_with(keys_start)) continue;
    if (apply_as(entry.key, entry, merged)) site.tls = Assignment{merged, entry}.site().tls;
  }
}

}  // namespace

Status apply_entries(const std::vector<Entry>& entries, Settings& settings) {
  std::map<std::string_view, const Entry*> last;
  for (const Entry& entry : entries) {
    last[entry.key] = &entry;
    // A list in the file replaces the default one.
    if (entry.key.starts_with("auth_mechanisms.")) settings.sessions.mechanisms.clear();
  }
  for (const Entry& entry : entries) {
    if (last[entry.key] != &entry) continue;
    if (const Status applied = apply_as(entry.key, entry, settings); !applied) {
      return entry.error(applied.error().message);
    }
    if (entry.comment_touches_value) {
      settings.notices.push_back(
          entry.error("the value ends at '#'; put it in quotes if that is part of it").message);
    }
  }
  WebSettings& web = settings.web;
  complete_site(web.management, "management.ssl.", default_management_port, entries, settings);
  complete_site(web.prometheus, "prometheus.ssl.", default_prometheus_port, entries, settings);
  if (!last.contains("listeners.tcp") && settings.amqp_listeners.empty()) {
    settings.amqp_listeners["default"] = {.port = default_amqp_port};
  }
  return {};
}

}  // namespace warren::config
