#pragma once

#include "config/web.h"
#include "io/http.h"

// What keeps other sites' pages out, and lets in those that the configuration names.
namespace warren::management {

// Whether a browser sent it for another site's page, which may not use the API. Browsers add the
// Basic credentials that they remember to such requests.
bool is_from_foreign_page(const io::HttpRequest& request, const config::WebSettings& web);

// For every answer to `request`: security headers, and those of CORS if its origin is allowed.
std::vector<std::pair<std::string, std::string>> browser_headers(const io::HttpRequest& request,
                                                                 const config::WebSettings& web);

}  // namespace warren::management
