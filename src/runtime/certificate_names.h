#pragma once

#include <string>

#include "base/result.h"
#include "runtime/tls_options.h"

struct X509_name_st;
struct x509_st;

// The names in a certificate, spelled as RabbitMQ spells them, since users are named after them.
namespace warren::runtime {

// In RFC 4514's form, which is printable ASCII: "CN=billing,O=Example\, Inc.".
Result<std::string> distinguished_name(const X509_name_st& name);
// Never empty, and never holds a NUL.
Result<std::string> login_name_of(const x509_st& certificate, const LoginName& wanted);

}  // namespace warren::runtime
