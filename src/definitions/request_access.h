#pragma once

#include <string_view>

#include "definitions/access.h"
#include "definitions/request.h"

// The permissions that a user needs for a request, whichever way it comes.
namespace warren::definitions {

Verdict check_declare_access(const Catalog& catalog, std::string_view user,
                             const DeclareQueue& queue);
Verdict check_declare_access(const Catalog& catalog, std::string_view user,
                             const DeclareExchange& exchange);
// To make it or to remove it. Its names have no line breaks.
Verdict check_binding_access(const Catalog& catalog, std::string_view user,
                             const BindingRecord& binding);

}  // namespace warren::definitions
