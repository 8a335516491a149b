#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "admin/json.h"
#include "definitions/catalog.h"

namespace warren::admin {

struct PreviewTerms {
  std::string default_vhost;
  std::string user;  // Who asks.
  std::vector<std::string> node_names;
};

// Carries out a definitions file on `catalog`, a copy, one entry at a time, and goes on past those
// that are refused. The answer is described in docs/migrating.md.
Result<json::object> preview_import(definitions::Catalog catalog, std::string_view text,
                                    const PreviewTerms& terms);

}  // namespace warren::admin
