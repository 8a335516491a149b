#include "certificates.h"
#include "runtime/certificate_names.h"
#include "runtime/tls_certificates.h"
#include "support.h"

namespace warren::runtime {
namespace {

using From = LoginName::From;

std::string login_as(const TestCertificate& client, const LoginName& wanted) {
  const auto name = login_name_of(*client.certificate, wanted);
  return name ? *name : "refused";
}

TEST(CertificateNames, ADistinguishedNameIsSpelledAsInRabbitMq) {
  const TestCertificate client({{"C", "DE"},
                                {"O", "Example, Inc."},
                                {"OU", "#1 "},
                                {"UID", "a+b", true},
                                {"postalCode", "123"},
                                {"CN", "Zo\xC3\xAB"},
                                {"emailAddress", "z@example.test"}});
  EXPECT_EQ(login_as(client, {}),
            R"(EMAILADDRESS=z@example.test,CN=Zo\C3\AB,2.5.4.17=123,OU=\#1\ +UID=a\+b,)"
            R"(O=Example\, Inc.,C=DE)");
}

TEST(CertificateNames, ANulDoesNotEndAName) {
  const TestCertificate client({{"CN", std::string("admin\0x", 7)}});
  EXPECT_EQ(login_as(client, {}), R"(CN=admin\00x)");
  EXPECT_EQ(login_as(client, {From::common_name}), "refused");
}

TEST(CertificateNames, SeveralCommonNamesPassForNoneOfThem) {
  EXPECT_EQ(
      login_as(TestCertificate({NamePart{"CN", "a"}, NamePart{"CN", "b"}}), {From::common_name}),
      "a,b");
  EXPECT_EQ(login_as(TestCertificate({NamePart{"O", "a"}}), {From::common_name}), "refused");
}

TEST(CertificateNames, AnAlternativeNameIsChosenByKindAndIndex) {
  using enum LoginName::Kind;
  const TestCertificate client(
      {NamePart{"CN", "a"}},
      "DNS:one,IP:10.0.0.1,DNS:two,email:a@b.test,URI:spiffe://b/a,otherName:1.2.3;UTF8:other");
  EXPECT_EQ(login_as(client, {From::alternative_name, dns, 1}), "two");
  EXPECT_EQ(login_as(client, {From::alternative_name, dns, 2}), "refused");
  EXPECT_EQ(login_as(client, {From::alternative_name, ip}), "10.0.0.1");
  EXPECT_EQ(login_as(client, {From::alternative_name, email}), "a@b.test");
  EXPECT_EQ(login_as(client, {From::alternative_name, uri}), "spiffe://b/a");
  EXPECT_EQ(login_as(client, {From::alternative_name, other_name}), "other");
  EXPECT_EQ(login_as(TestCertificate({NamePart{"CN", "a"}}), {From::alternative_name}), "refused");
}

TEST(CertificateFiles, AMistakeNamesItsKeyAndFile) {
  const LogCapture log;
  const ScratchFolder folder;
  const std::string good = folder.path + "/good";
  const std::string locked = folder.path + "/locked";
  const std::string missing = folder.path + "/missing";
  TestCertificate({NamePart{"CN", "a"}}).write(good);
  TestCertificate({NamePart{"CN", "b"}}).write(locked, "secret");

  const std::pair<TlsOptions, std::string> mistakes[] = {
      {{}, "needs ssl_options.certfile"},
      {{missing}, "certfile: cannot read " + missing},
      {{good, locked, "secret"}, "keyfile: " + locked + " does not hold the key of " + good},
      {{locked, "", "wrong"}, "ssl_options.password"},
      {{locked}, "ssl_options.password"},
      {{good, "", "", missing}, "cacertfile: cannot read " + missing},
      {{.certificate_file = good, .verifies_clients = true}, "needs ssl_options.cacertfile"},
      {{.certificate_file = good, .requires_certificate = true}, "needs ssl_options.verify"},
      {{.certificate_file = good, .ciphers = {"ALL", "NULL-SHA"}}, "ciphers names none"},
  };
  for (const auto& [options, cause] : mistakes) {
    const auto loaded = load_certificates(options);
    ASSERT_FALSE(loaded) << cause;
    EXPECT_NE(loaded.error().message.find(cause), std::string::npos) << loaded.error().message;
  }
  EXPECT_TRUE(load_certificates({locked, "", "secret"}));
}

}  // namespace
}  // namespace warren::runtime
