#include "runtime/tls_expiry.h"

#include <openssl/err.h>
#include <openssl/pem.h>

#include <ctime>

namespace warren::runtime {

bool certificates_outlast(const std::string& path, std::uint64_t days) {
  std::time_t then = std::time(nullptr) + static_cast<std::time_t>(days * 24 * 3600);
  std::size_t count = 0;
  std::size_t lasting = 0;
  BIO* file = BIO_new_file(path.c_str(), "r");
  while (file != nullptr) {
    X509* certificate = PEM_read_bio_X509(file, nullptr, nullptr, nullptr);
    if (certificate == nullptr) break;
    ++count;
    if (X509_cmp_time(X509_get0_notAfter(certificate), &then) > 0) ++lasting;
    X509_free(certificate);
  }
  BIO_free(file);
  ERR_clear_error();
  return count > 0 && lasting == count;
}

}  // namespace warren::runtime
