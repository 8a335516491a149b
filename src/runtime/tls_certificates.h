#pragma once

#include <memory>

#include "base/result.h"
#include "runtime/tls_options.h"
#include "runtime/tls_session.h"

namespace warren::runtime {

// Reads the files that `options` names, into a context that answers clients. An error names the
// key of rabbitmq.conf and the file.
Result<std::shared_ptr<const TlsContext>> load_certificates(const TlsOptions& options);

}  // namespace warren::runtime
