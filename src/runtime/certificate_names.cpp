#include "runtime/certificate_names.h"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <openssl/x509v3.h>

#include <array>
#include <memory>

namespace warren::runtime {
namespace {

constexpr std::pair<int, std::string_view> attribute_labels[] = {
    {NID_commonName, "CN"},
    {NID_countryName, "C"},
    {NID_domainComponent, "DC"},
    {NID_generationQualifier, "GENERATIONQUALIFIER"},
    {NID_givenName, "GIVENNAME"},
    {NID_initials, "INITIALS"},
    {NID_localityName, "L"},
    {NID_organizationName, "O"},
    {NID_organizationalUnitName, "OU"},
    {NID_pkcs9_emailAddress, "EMAILADDRESS"},
    {NID_pseudonym, "PSEUDONYM"},
    {NID_serialNumber, "SERIALNUMBER"},
    {NID_stateOrProvinceName, "ST"},
    {NID_streetAddress, "STREET"},
    {NID_surname, "SN"},
    {NID_title, "TITLE"},
    {NID_userId, "UID"},
};

Error name_is_not_text() {
  return Error{"a name in the certificate is not text"};
}

Result<std::string> attribute_label(const ASN1_OBJECT* type) {
  for (const auto& [id, label] : attribute_labels) {
    if (id == OBJ_obj2nid(type)) return std::string(label);
  }
  std::array<char, 256> dotted{};
  const int size = OBJ_obj2txt(dotted.data(), dotted.size(), type, /*no_name=*/1);
  if (size <= 0 || static_cast<std::size_t>(size) >= dotted.size()) return name_is_not_text();
  return std::string(dotted.data());
}

Result<std::string> as_utf8(const ASN1_STRING* value) {
  unsigned char* bytes = nullptr;
  const int size = ASN1_STRING_to_UTF8(&bytes, value);
  if (size < 0) return name_is_not_text();
  std::string text(bytes, bytes + size);
  OPENSSL_free(bytes);
  return text;
}

std::string escaped_attribute(std::string_view value) {
  constexpr std::string_view special = "\"+,;<>\\";
  std::string text;
  for (std::size_t at = 0; at < value.size(); ++at) {
    const char letter = value[at];
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || byte >= '~') {
      text += fmt::format("\\{:02X}", byte);
      continue;
    }
    const bool at_edge = at == 0 || at + 1 == value.size();
    if (special.find(letter) != std::string_view::npos || (letter == ' ' && at_edge) ||
        (letter == '#' && at == 0)) {
      text += '\\';
    }
    text += letter;
  }
  return text;
}

// Several are joined, so that the certificate passes for none of them alone.
Result<std::string> common_names(const X509_NAME* subject) {
  std::string names;
  bool first = true;
  for (int at = -1; (at = X509_NAME_get_index_by_NID(subject, NID_commonName, at)) >= 0;) {
    const auto name = as_utf8(X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, at)));
    WARREN_TRY(name);
    if (!std::exchange(first, false)) names += ',';
    names += *name;
  }
  return names;
}

Result<std::string> ip_address_text(const ASN1_OCTET_STRING* address) {
  const std::size_t size = ASN1_STRING_length(address);
  if (size != sizeof(in_addr) && size != sizeof(in6_addr)) return name_is_not_text();
  std::array<char, INET6_ADDRSTRLEN> text{};
  ::inet_ntop(size == sizeof(in_addr) ? AF_INET : AF_INET6, ASN1_STRING_get0_data(address),
              text.data(), text.size());
  return std::string(text.data());
}

Result<std::string> alternative_name_text(const GENERAL_NAME& name) {
  if (name.type == GEN_IPADD) return ip_address_text(name.d.iPAddress);
  if (name.type != GEN_OTHERNAME) return as_utf8(name.d.ia5);
  const ASN1_TYPE& other = *name.d.otherName->value;
  if (other.type != V_ASN1_UTF8STRING && other.type != V_ASN1_IA5STRING) return name_is_not_text();
  return as_utf8(other.value.asn1_string);
}

Result<std::string> alternative_name(const X509& certificate, const LoginName& wanted) {
  constexpr std::array type_of_kind{GEN_DNS, GEN_IPADD, GEN_EMAIL, GEN_URI, GEN_OTHERNAME};
  const std::unique_ptr<GENERAL_NAMES, decltype(&GENERAL_NAMES_free)> names(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(&certificate, NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  std::size_t passed = 0;
  for (int at = 0; at < sk_GENERAL_NAME_num(names.get()); ++at) {
    const GENERAL_NAME& name = *sk_GENERAL_NAME_value(names.get(), at);
    if (name.type != type_of_kind[static_cast<std::size_t>(wanted.kind)]) continue;
    if (passed++ == wanted.index) return alternative_name_text(name);
  }
  return std::string();
}

Result<std::string> find_login_name(const X509& certificate, const LoginName& wanted) {
  const X509_NAME* subject = X509_get_subject_name(&certificate);
  if (wanted.from == LoginName::From::distinguished_name) return distinguished_name(*subject);
  if (wanted.from == LoginName::From::common_name) return common_names(subject);
  return alternative_name(certificate, wanted);
}

}  // namespace

// The last set of attributes comes first, but each set keeps its own order.
Result<std::string> distinguished_name(const X509_NAME& name) {
  std::vector<std::string> sets;
  for (int at = 0; at < X509_NAME_entry_count(&name); ++at) {
    const X509_NAME_ENTRY* entry = X509_NAME_get_entry(&name, at);
    const auto label = attribute_label(X509_NAME_ENTRY_get_object(entry));
    WARREN_TRY(label);
    const auto value = as_utf8(X509_NAME_ENTRY_get_data(entry));
    WARREN_TRY(value);
    const bool joins_set = at > 0 && X509_NAME_ENTRY_set(entry) ==
                                         X509_NAME_ENTRY_set(X509_NAME_get_entry(&name, at - 1));
    std::string& set = joins_set ? sets.back().append("+") : sets.emplace_back();
    set += *label + '=' + escaped_attribute(*value);
  }
  std::string text;
  for (; !sets.empty(); sets.pop_back()) text += sets.back() + (sets.size() > 1 ? "," : "");
  return text;
}

Result<std::string> login_name_of(const X509& certificate, const LoginName& wanted) {
  auto name = find_login_name(certificate, wanted);
  WARREN_TRY(name);
  if (name->empty()) return Error{"no name found in the certificate"};
  if (name->find('\0') != std::string::npos) return name_is_not_text();
  return name;
}

}  // namespace warren::runtime
