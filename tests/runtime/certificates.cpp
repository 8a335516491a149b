#include "certificates.h"

#include <openssl/pem.h>
#include <openssl/x509v3.h>

#include "base/check.h"

namespace warren::runtime {

TestCertificate::TestCertificate(const std::vector<NamePart>& subject,
                                 const std::string& alternative_names)
    : key(EVP_PKEY_Q_keygen(nullptr, nullptr, "ED25519"), EVP_PKEY_free),
      certificate(X509_new(), X509_free) {
  X509* made = certificate.get();
  X509_NAME* name = X509_get_subject_name(made);
  for (const NamePart& part : subject) {
    WARREN_CHECK(X509_NAME_add_entry_by_txt(
        name, part.type.c_str(), MBSTRING_UTF8,
        reinterpret_cast<const unsigned char*>(part.value.data()),
        static_cast<int>(part.value.size()), -1, part.joins_set ? -1 : 0));
  }
  if (!alternative_names.empty()) {
    X509_EXTENSION* extension =
        X509V3_EXT_conf_nid(nullptr, nullptr, NID_subject_alt_name, alternative_names.c_str());
    WARREN_CHECK(extension != nullptr && X509_add_ext(made, extension, -1));
    X509_EXTENSION_free(extension);
  }
  X509_gmtime_adj(X509_getm_notBefore(made), -3600);
  X509_gmtime_adj(X509_getm_notAfter(made), 3600);
  WARREN_CHECK(X509_set_version(made, X509_VERSION_3) && X509_set_issuer_name(made, name) &&
               X509_set_pubkey(made, key.get()) && X509_sign(made, key.get(), nullptr));
}

void TestCertificate::write(const std::string& path, const std::string& password) const {
  const std::shared_ptr<BIO> file(BIO_new_file(path.c_str(), "w"), BIO_free);
  WARREN_CHECK(PEM_write_bio_X509(file.get(), certificate.get()) &&
               PEM_write_bio_PrivateKey(file.get(), key.get(),
                                        password.empty() ? nullptr : EVP_aes_128_cbc(), nullptr, 0,
                                        nullptr, const_cast<char*>(password.c_str())));
}

}  // namespace warren::runtime
