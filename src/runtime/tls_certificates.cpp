#include "runtime/tls_certificates.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "base/log.h"
#include "runtime/descriptor.h"

namespace warren::runtime {
namespace {

// For TLS 1.2: forward secrecy and authenticated encryption, which TLS 1.3 always has.
constexpr const char* default_ciphers = "ECDHE+AESGCM:ECDHE+CHACHA20:DHE+AESGCM:!DSS";
constexpr const char* possible_ciphers = "ALL:!aNULL:!eNULL:!PSK:!SRP";
constexpr const char* possible_suites =
    "TLS_AES_256_GCM_SHA384:TLS_CHACHA20_POLY1305_SHA256:TLS_AES_128_GCM_SHA256:"
    "TLS_AES_128_CCM_SHA256:TLS_AES_128_CCM_8_SHA256";

// The first of OpenSSL's errors is the nearest to the cause.
Error file_error(std::string_view key, const std::string& path, std::string_view expected) {
  const unsigned long code = ERR_peek_error();
  ERR_clear_error();
  if (ERR_SYSTEM_ERROR(code)) {
    return Error{fmt::format("ssl_options.{}: cannot read {}: {}", key, path,
                             errno_text(ERR_GET_REASON(code)))};
  }
  const char* reason = ERR_reason_error_string(code);
  return Error{fmt::format("ssl_options.{}: {} does not hold {} ({})", key, path, expected,
                           reason != nullptr ? reason : "none found")};
}

// Without this, OpenSSL would ask at the terminal.
int give_key_password(char* into, int size, int /*writing*/, void* password) {
  if (password == nullptr) return -1;
  return static_cast<int>(static_cast<const std::string*>(password)->copy(into, size));
}

Status load_identity(SSL_CTX* context, const TlsOptions& options) {
  const std::string& certificate = options.certificate_file;
  if (certificate.empty()) return Error{"a TLS listener needs ssl_options.certfile"};
  SSL_CTX_set_default_passwd_cb(context, give_key_password);
  if (SSL_CTX_use_certificate_chain_file(context, certificate.c_str()) != 1) {
    return file_error("certfile", certificate, "a usable PEM certificate");
  }
  const std::string& key = options.key_file.empty() ? certificate : options.key_file;
  SSL_CTX_set_default_passwd_cb_userdata(context, const_cast<std::string*>(&options.key_password));
  const bool loaded = SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) == 1;
  SSL_CTX_set_default_passwd_cb_userdata(context, nullptr);
  if (loaded && SSL_CTX_check_private_key(context) == 1) return {};
  return file_error(
      "keyfile", key,
      fmt::format("the key of {}, in the clear or under ssl_options.password", certificate));
}

Status load_authorities(SSL_CTX* context, const TlsOptions& options) {
  const std::string& path = options.authorities_file;
  // Also without verification, they complete the chain that clients are shown.
  if (!path.empty() && SSL_CTX_load_verify_file(context, path.c_str()) != 1) {
    return file_error("cacertfile", path, "PEM certificates");
  }
  const bool required = options.requires_certificate.value_or(options.verifies_clients);
  if (!options.verifies_clients) {
    if (!required) return {};
    return Error{"ssl_options.fail_if_no_peer_cert needs ssl_options.verify = verify_peer"};
  }
  if (path.empty()) return Error{"ssl_options.verify = verify_peer needs ssl_options.cacertfile"};
  // Clients that have several certificates choose one by these names.
  auto* names = SSL_load_client_CA_file(path.c_str());
  if (names == nullptr) return file_error("cacertfile", path, "PEM certificates");
  SSL_CTX_set_client_CA_list(context, names);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER | (required ? SSL_VERIFY_FAIL_IF_NO_PEER_CERT : 0),
                     nullptr);
  SSL_CTX_set_verify_depth(context, options.intermediates_max);
  return {};
}

const SSL_CIPHER* find_cipher(const SSL_CTX* context, std::string_view name) {
  const auto* ciphers = SSL_CTX_get_ciphers(context);
  for (int at = 0; at < sk_SSL_CIPHER_num(ciphers); ++at) {
    const SSL_CIPHER* cipher = sk_SSL_CIPHER_value(ciphers, at);
    if (name == SSL_CIPHER_get_name(cipher) || name == SSL_CIPHER_standard_name(cipher)) {
      return cipher;
    }
  }
  return nullptr;
}

// Takes whole names only, never OpenSSL's patterns. A version that is left no cipher is dropped.
bool restrict_ciphers(SSL_CTX* context, const std::vector<std::string>& names,
                      std::set<TlsVersion>& versions) {
  if (SSL_CTX_set_cipher_list(context, possible_ciphers) != 1 ||
      SSL_CTX_set_ciphersuites(context, possible_suites) != 1) {
    return false;
  }
  std::string for_1_2;
  std::string for_1_3;
  for (const std::string& name : names) {
    const SSL_CIPHER* cipher = find_cipher(context, name);
    if (cipher == nullptr) {
      log::warning("ssl_options.ciphers: {} is not available, and is left out", name);
      continue;
    }
    std::string& list = SSL_CIPHER_get_kx_nid(cipher) == NID_kx_any ? for_1_3 : for_1_2;
    list.append(list.empty() ? "" : ":").append(SSL_CIPHER_get_name(cipher));
  }
  if (for_1_2.empty()) versions.erase(TlsVersion::v1_2);
  if (for_1_3.empty()) versions.erase(TlsVersion::v1_3);
  return !versions.empty() && SSL_CTX_set_ciphersuites(context, for_1_3.c_str()) == 1 &&
         (for_1_2.empty() || SSL_CTX_set_cipher_list(context, for_1_2.c_str()) == 1);
}

Status choose_protocols(SSL_CTX* context, const TlsOptions& options) {
  using enum TlsVersion;
  std::set<TlsVersion> versions =
      options.versions.empty() ? std::set{v1_2, v1_3} : options.versions;
  const bool has_ciphers = options.ciphers.empty()
                               ? SSL_CTX_set_cipher_list(context, default_ciphers) == 1
                               : restrict_ciphers(context, options.ciphers, versions);
  if (!has_ciphers) return Error{"ssl_options.ciphers names none that the TLS versions can use"};
  SSL_CTX_set_min_proto_version(context, versions.contains(v1_2) ? TLS1_2_VERSION : TLS1_3_VERSION);
  SSL_CTX_set_max_proto_version(context, versions.contains(v1_3) ? TLS1_3_VERSION : TLS1_2_VERSION);
  if (options.prefers_own_cipher_order) {
    SSL_CTX_set_options(context, SSL_OP_CIPHER_SERVER_PREFERENCE);
  }
  SSL_CTX_set_dh_auto(context, 1);
  return {};
}

}  // namespace

Result<std::shared_ptr<const TlsContext>> load_certificates(const TlsOptions& options) {
  ERR_clear_error();
  SSL_CTX* context = SSL_CTX_new(TLS_server_method());
  if (context == nullptr) return Error{"OpenSSL cannot be set up for TLS"};
  std::shared_ptr<const TlsContext> owner = std::make_shared<TlsContext>(context);
  // Nothing is resumed or renegotiated, so each connection has one identity, checked afresh.
  SSL_CTX_set_options(context, SSL_OP_NO_RENEGOTIATION | SSL_OP_NO_TICKET);
  SSL_CTX_set_session_cache_mode(context, SSL_SESS_CACHE_OFF);
  SSL_CTX_set_num_tickets(context, 0);
  SSL_CTX_set_mode(context, SSL_MODE_RELEASE_BUFFERS);
  WARREN_TRY(load_identity(context, options));
  WARREN_TRY(load_authorities(context, options));
  WARREN_TRY(choose_protocols(context, options));
  return owner;
}

}  // namespace warren::runtime
