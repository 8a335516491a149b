#pragma once

#include <cstdint>
#include <string>

#include "admin/json.h"
#include "management/problem.h"
#include "message/batch.h"

// Messages in the API's JSON.
namespace warren::management {

struct Draft {
  std::string routing_key;
  std::string properties;  // In AMQP's encoding.
  std::string body;
};

Result<Draft> read_draft(const boost::json::value& request);

struct PayloadForm {
  bool is_always_base64 = false;
  std::uint64_t bytes_max = UINT64_MAX;
};

// `message` is as its queue holds it.
boost::json::object json_of(const MessageView& message, std::uint32_t times_returned,
                            const PayloadForm& form);

}  // namespace warren::management
