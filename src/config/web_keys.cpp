#include "config/key.h"

namespace warren::config {
namespace {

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

// management.ssl.* and prometheus.ssl.* take whatever ssl_options.* takes.
Status set_web_tls(Set set) {
  std::swap(set.settings.tls, set.site().tls);
  Status applied = apply_as("ssl_options." + set.name, set.entry, set.settings);
  std::swap(set.settings.tls, set.site().tls);
  return applied;
}

constexpr Key web_key_table[] = {
    {"management.tcp.port management.listener.port prometheus.tcp.port",
     [](Set set) { return set.number(set.site().plain.port, 1); }, "15672; 15692",
     "If the usual port is taken and none is set, as for a second node on one machine, the node "
     "warns and goes on without it. A port that is set and taken stops the boot"},
    {"management.tcp.ip management.listener.ip prometheus.tcp.ip",
     [](Set set) { return set.text(set.site().plain.host); }, "all",
     "With no `enabled_plugins` file and no port set, the AMQP listener's address"},
    {"management.ssl.port prometheus.ssl.port",
     [](Set set) { return set.number(set.site().secured.port, 1); }, "",
     "HTTPS. Plain HTTP is then off, unless its port is set too"},
    {"management.ssl.ip prometheus.ssl.ip",
     [](Set set) { return set.text(set.site().secured.host); }, "all", "The address for HTTPS"},
    {"management.tcp.idle_timeout management.ssl.idle_timeout prometheus.tcp.idle_timeout "
     "prometheus.ssl.idle_timeout",
     [](Set set) { return set.milliseconds(set.site().limits.idle_timeout); }, "60000",
     "Milliseconds between requests, and while a body or an answer stands still"},
    {"management.tcp.request_timeout management.ssl.request_timeout prometheus.tcp.request_timeout "
     "prometheus.ssl.request_timeout",
     [](Set set) { return set.milliseconds(set.site().limits.request_timeout); }, "10000",
     "Milliseconds for a request to arrive"},
    {"management.ssl.compress management.ssl.inactivity_timeout management.ssl.shutdown_timeout "
     "management.ssl.max_keepalive prometheus.ssl.compress prometheus.ssl.inactivity_timeout "
     "prometheus.ssl.shutdown_timeout prometheus.ssl.max_keepalive",
     erlang_only, "", "No effect"},
    {"management.ssl.* prometheus.ssl.*", set_web_tls, "`ssl_options.*`",
     "The keys of [`ssl_options`](tls.md#settings). With its own `certfile` a site inherits "
     "nothing. A certificate does not log a user in"},
    {"management.path_prefix prometheus.path", set_web_path, "none; `/metrics`",
     "Goes before every path of the API; the metrics' path"},
    {"prometheus.return_per_object_metrics",
     [](Set set) { return set.flag(set.settings.web.has_metrics_per_object); }, "`false`",
     "A [series for each object](monitoring.md#prometheus) in place of the sums"},
    {"management.http.max_body_size",
     [](Set set) { return set.number(set.site().limits.body_bytes_max, 1, 1 << 30); }, "33554432",
     "Bytes; at most 1 GiB"},
    {"management.login_session_timeout", set_login_lifetime, "480", "Minutes that a token lasts"},
    {"management.cors.allow_origins", [](Set set) { return set.only_none(); }, "`none`",
     "`none` is the only value"},
    {"management.cors.allow_origins.*",
     [](Set set) { return set.text(set.settings.web.cors_origins.emplace_back()); }, "",
     "An origin whose pages [may use the API](#browsers)"},
    {"management.cors.max_age",
     [](Set set) { return set.number(set.settings.web.cors_max_age_seconds); }, "1800",
     "Seconds for which a browser remembers that"},
    {"management.csp.policy",
     [](Set set) { return set.text(set.settings.web.content_security_policy); }, "this origin only",
     "The Content-Security-Policy header"},
    {"management.hsts.policy",
     [](Set set) { return set.text(set.settings.web.strict_transport_policy); }, "",
     "The Strict-Transport-Security header"},
    {"management.listener.ssl management.listener.ssl_opts.*",
     [](Set set) { return set.refuse("such key, only management.ssl.*", "false"); }, "`false`",
     "Anything else stops the boot: use `management.ssl.*`"},
    {"management.disable_basic_auth management.oauth_enabled management.restrictions.* "
     "prometheus.authentication.enabled",
     [](Set set) { return set.refuse("such rule for HTTP", "false"); }, "`false`",
     "Anything else stops the boot"},
};

}  // namespace

std::span<const Key> web_keys() {
  return web_key_table;
}

}  // namespace warren::config
