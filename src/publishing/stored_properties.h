#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "amqp/properties.h"

// A queued message keeps its BCC header, because dead-lettering and delayed release route by it
// again, but no client may see it. One of the two property flags that AMQP leaves unused marks such
// a message, so that delivering any other costs one test.
namespace warren::publishing {

inline constexpr char bcc_flag = 0x02;
// The other marks a restored message that an earlier broker may have handed out.
inline constexpr char redelivered_flag = 0x01;

inline bool came_redelivered(std::string_view stored) {
  return (stored[1] & redelivered_flag) != 0;
}

// The bytes to queue.
std::string stored_form(const amqp::Properties& properties);

// Whether `delivered_form` would differ from `stored`, which is well-formed.
inline bool needs_delivered_form(std::string_view stored, std::uint32_t times_returned = 0) {
  return (stored[1] & (bcc_flag | redelivered_flag)) != 0 || times_returned != 0;
}

// Without BCC, and with x-delivery-count if the message has been returned to its queue.
std::string delivered_form(std::string_view stored, std::uint32_t times_returned = 0);
inline constexpr std::size_t delivered_form_growth_bytes_max = 32;

}  // namespace warren::publishing
