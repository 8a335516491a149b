#include "client/tls.h"

#include <fmt/core.h>
#include <openssl/err.h>
#include <openssl/ssl.h>

#include "runtime/descriptor.h"
#include "runtime/sockets.h"
#include "runtime/tls_session.h"

namespace warren::client {
namespace {

Error unusable(std::string_view what, const std::string& path) {
  const unsigned long code = ERR_peek_error();
  ERR_clear_error();
  const char* reason = ERR_reason_error_string(code);
  return Error{fmt::format("cannot read {} from {}: {}", what, path,
                           ERR_SYSTEM_ERROR(code) ? runtime::errno_text(ERR_GET_REASON(code))
                           : reason != nullptr    ? reason
                                                  : "none found")};
}

Status load_files(SSL_CTX* context, const TlsFiles& files) {
  if (files.authorities_file.empty()) {
    SSL_CTX_set_default_verify_paths(context);
  } else if (SSL_CTX_load_verify_file(context, files.authorities_file.c_str()) != 1) {
    return unusable("certificates", files.authorities_file);
  }
  if (files.certificate_file.empty()) return {};
  if (SSL_CTX_use_certificate_chain_file(context, files.certificate_file.c_str()) != 1) {
    return unusable("a certificate", files.certificate_file);
  }
  const std::string& key = files.key_file.empty() ? files.certificate_file : files.key_file;
  if (SSL_CTX_use_PrivateKey_file(context, key.c_str(), SSL_FILETYPE_PEM) == 1) return {};
  return unusable("the certificate's key", key);
}

}  // namespace

Result<std::shared_ptr<const runtime::TlsContext>> verifying_context(const TlsFiles& files,
                                                                     const std::string& host) {
  SSL_CTX* context = SSL_CTX_new(TLS_client_method());
  if (context == nullptr) return Error{"OpenSSL cannot be set up for TLS"};
  std::shared_ptr<const runtime::TlsContext> owner = std::make_shared<runtime::TlsContext>(context);
  SSL_CTX_set_min_proto_version(context, TLS1_2_VERSION);
  SSL_CTX_set_verify(context, SSL_VERIFY_PEER, nullptr);
  X509_VERIFY_PARAM* wanted = SSL_CTX_get0_param(context);
  const int named = runtime::is_ip_address(host)
                        ? X509_VERIFY_PARAM_set1_ip_asc(wanted, host.c_str())
                        : X509_VERIFY_PARAM_set1_host(wanted, host.data(), host.size());
  if (named != 1) return Error{"no certificate can be checked against that host's name"};
  WARREN_TRY(load_files(context, files));
  return owner;
}

}  // namespace warren::client
