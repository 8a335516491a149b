#include "publishing/stored_properties.h"

#include "amqp/table.h"

namespace warren::publishing {

std::string stored_form(const amqp::Properties& properties) {
  std::string bytes = properties.to_bytes();
  if (properties.headers && properties.headers->contains("BCC")) bytes[1] |= bcc_flag;
  return bytes;
}

std::string delivered_form(std::string_view stored, std::uint32_t times_returned) {
  std::optional<amqp::Properties> properties = amqp::Properties::parse(stored);
  if (!properties) return std::string(stored);
  amqp::Table headers(properties->headers.value_or(amqp::TableView()));
  headers.erase("BCC");
  if (times_returned != 0) headers.set("x-delivery-count", times_returned);
  if (properties->headers || !headers.empty()) properties->headers = headers.view();
  return properties->to_bytes();
}

}  // namespace warren::publishing
