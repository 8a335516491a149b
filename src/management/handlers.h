#pragma once

#include "management/call.h"

// The handlers of the routes that read and change definitions, by the file that has them.
namespace warren::management {

// session_routes.cpp
Handler get_routes, get_whoami, post_login, delete_login;

}  // namespace warren::management
