#pragma once

#include <openssl/x509.h>

#include <memory>
#include <string>
#include <vector>

namespace warren::runtime {

struct NamePart {
  std::string type;
  std::string value;
  bool joins_set = false;
};

// Self-signed, so it is its own authority.
struct TestCertificate {
  // `alternative_names` is as in OpenSSL's configuration: "DNS:a,IP:10.0.0.1".
  explicit TestCertificate(const std::vector<NamePart>& subject,
                           const std::string& alternative_names = "");
  // The certificate and then the key, which is encrypted if there is a password.
  void write(const std::string& path, const std::string& password = "") const;

  std::shared_ptr<EVP_PKEY> key;
  std::shared_ptr<X509> certificate;
};

}  // namespace warren::runtime
