#pragma once

#include <string>

#include "admin/json.h"
#include "admin/request.h"
#include "config/environment.h"
#include "config/node_name.h"

namespace warren::admin {

using Answer = Result<json::value, Refusal>;

// Reads what a Call has sent.
Answer decode_reply(std::string_view text);

// Finds the node, sends it the request and blocks until the answer or the request's time-out.
Answer ask(const config::Environment& environment, const config::NodeName& node, Request request);

}  // namespace warren::admin
