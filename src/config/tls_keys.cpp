#include "config/key.h"

namespace warren::config {
namespace {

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

constexpr Key tls_key_table[] = {
    {"ssl_options.certfile", [](Set set) { return set.text(set.settings.tls.certificate_file); },
     "", "The node's certificate and then any intermediates, in PEM"},
    {"ssl_options.keyfile", [](Set set) { return set.text(set.settings.tls.key_file); },
     "the `certfile`", "Its private key"},
    {"ssl_options.password", [](Set set) { return set.text(set.settings.tls.key_password); }, "",
     "The key's password"},
    {"ssl_options.cacertfile", [](Set set) { return set.text(set.settings.tls.authorities_file); },
     "",
     "The authorities that clients are verified against, up to their roots. The system's are never "
     "used"},
    {"ssl_options.verify", set_tls_verify, "`verify_none`",
     "`verify_peer` asks clients for a certificate, and refuses a bad one"},
    {"ssl_options.fail_if_no_peer_cert",
     [](Set set) { return set.flag(set.settings.tls.requires_certificate.emplace()); },
     "`true` with `verify_peer`", "Refuses clients that show none"},
    {"ssl_options.depth", [](Set set) { return set.number(set.settings.tls.intermediates_max); },
     "10", "The most intermediates in a client's chain"},
    {"ssl_options.versions.*", add_tls_version, "both", "`tlsv1.2` or `tlsv1.3`"},
    {"ssl_options.ciphers.*",
     [](Set set) { return set.text(set.settings.tls.ciphers.emplace_back()); },
     "AES-GCM and ChaCha20, with forward secrecy",
     "OpenSSL's or IANA's name of one cipher. One that OpenSSL lacks is left out, with a warning. "
     "A version that is left no cipher is off"},
    {"ssl_options.honor_cipher_order",
     [](Set set) { return set.flag(set.settings.tls.prefers_own_cipher_order); }, "`false`",
     "The node's order of ciphers and curves counts, not the client's"},
    {"ssl_handshake_timeout",
     [](Set set) { return set.milliseconds(set.settings.tls.handshake_timeout); }, "5000",
     "Milliseconds. `handshake_timeout` starts after it"},
    {"ssl_cert_login_from", set_login_name_source, "`distinguished_name`",
     "Which name in a certificate is [its user's](#logging-in-by-certificate)"},
    {"ssl_cert_login_san_type", set_login_name_kind, "`dns`",
     "The kind of alternative name: also `ip`, `email`, `uri` or `other_name`"},
    {"ssl_cert_login_san_index",
     [](Set set) { return set.number(set.settings.tls.login_name.index); }, "0",
     "Which of that kind"},
    {"ssl_options.honor_ecc_order",
     [](Set set) { return set.no_effect("curves follow ssl_options.honor_cipher_order"); }, "",
     "No effect"},
    {"ssl_options.client_renegotiation ssl_options.secure_renegotiate ssl_options.reuse_sessions",
     set_tls_reuse, "", "No effect: sessions are never resumed or renegotiated"},
    {"ssl_options.log_level ssl_options.log_alert ssl_options.bypass_pem_cache", erlang_only, "",
     "No effect"},
    {"ssl_options.crl_check", [](Set set) { return set.refuse("revocation lists", "false"); },
     "`false`", "Anything else stops the boot"},
    {"ssl_options.* trust_store.*", [](Set set) { return set.refuse("such TLS option"); }, "",
     "Any other key stops the boot"},
};

}  // namespace

std::span<const Key> tls_keys() {
  return tls_key_table;
}

}  // namespace warren::config
