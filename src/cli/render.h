#pragma once

#include <string>
#include <string_view>

#include "admin/json.h"
#include "admin/request.h"
#include "cli/invocation.h"

namespace warren::cli {

// With control characters escaped, so that a name cannot forge a row or drive the terminal.
std::string printable(std::string_view text);

// These end in a line break unless they are empty.
std::string render_banner(const admin::Request& request);
// A listing shows the columns in the request's `rest`.
std::string render_result(const admin::Request& request, const admin::json::value& result,
                          const Style& style);

}  // namespace warren::cli
