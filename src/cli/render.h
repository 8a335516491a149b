#pragma once

#include <string>
#include <string_view>

#include "admin/json.h"
#include "admin/request.h"
#include "cli/invocation.h"

namespace warren::cli {

// These end in a line break unless they are empty.
std::string render_banner(const admin::Request& request);
// A listing shows the columns in the request's `rest`.
std::string render_result(const admin::Request& request, const admin::json::value& result,
                          const Style& style);

}  // namespace warren::cli
