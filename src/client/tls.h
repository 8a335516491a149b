#pragma once

#include <memory>
#include <string>

#include "base/result.h"

namespace warren::runtime {
class TlsContext;
}

namespace warren::client {

// PEM files.
struct TlsFiles {
  std::string authorities_file;  // Empty for the system's.
  std::string certificate_file;  // For a server that asks for one.
  std::string key_file;          // Empty if the certificate's file holds the key too.
};

// For sessions that accept only a trusted certificate for `host`, which is a name or an address.
Result<std::shared_ptr<const runtime::TlsContext>> verifying_context(const TlsFiles& files,
                                                                     const std::string& host);

}  // namespace warren::client
