#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "runtime/http_limits.h"
#include "runtime/listen_address.h"
#include "runtime/tls_options.h"

namespace warren::config {

inline constexpr std::uint16_t default_management_port = 15672;
inline constexpr std::uint16_t default_prometheus_port = 15692;

// Where and how one of the two HTTP services listens: management.* or prometheus.*.
struct WebSite {
  runtime::ListenAddress plain;    // Port zero for none.
  runtime::ListenAddress secured;  // The same.
  // No port was set, so another node on this machine may have the usual one.
  bool has_usual_port = false;
  runtime::TlsOptions tls;
  runtime::HttpLimits limits;
  std::string path;  // management.path_prefix or prometheus.path, without a last slash.
};

struct WebSettings {
  WebSite management;
  WebSite prometheus{.path = "/metrics"};
  bool has_metrics_per_object = false;  // At prometheus.path itself.

  Duration login_lifetime = 8h;
  std::vector<std::string> cors_origins;
  std::uint32_t cors_max_age_seconds = 1800;
  std::string content_security_policy =
      "default-src 'self'; img-src 'self' data:; object-src 'none'; base-uri 'none'; "
      "form-action 'self'; frame-ancestors 'none'";
  std::string strict_transport_policy;
};

}  // namespace warren::config
