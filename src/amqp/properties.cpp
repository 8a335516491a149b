#include "amqp/properties.h"

#include "amqp/wire.h"

namespace warren::amqp {
namespace {

// Calls `visit` with each property and its flag, in wire order.
template <class Self, class Visit>
void visit_properties(Self& self, Visit visit) {
  unsigned flag = 1U << 16;
  [&](auto&... properties) {
    (visit(properties, flag >>= 1), ...);
  }(self.content_type, self.content_encoding, self.headers, self.delivery_mode, self.priority,
    self.correlation_id, self.reply_to, self.expiration, self.message_id, self.timestamp, self.type,
    self.user_id, self.app_id, self.cluster_id);
}

void read_property(wire::Reader& in, std::optional<std::string_view>& text) {
  text = in.short_string();
}
void read_property(wire::Reader& in, std::optional<TableView>& table) {
  table = TableView::parse(in.long_string());
  if (!table) in.fail();
}
template <class Number>
void read_property(wire::Reader& in, std::optional<Number>& number) {
  number = in.number<Number>();
}

std::size_t property_bytes(std::string_view text) {
  return wire::short_string_bytes(text);
}
std::size_t property_bytes(TableView table) {
  return sizeof(std::uint32_t) + table.bytes().size();
}
std::size_t property_bytes(std::unsigned_integral auto number) {
  return sizeof number;
}

char* put_property(char* out, std::string_view text) {
  return wire::put_short_string(out, text);
}
char* put_property(char* out, TableView table) {
  return wire::put_long_string(out, table.bytes());
}
char* put_property(char* out, std::unsigned_integral auto number) {
  return wire::put(out, number);
}

}  // namespace

[[gnu::flatten]] std::optional<Properties> Properties::parse(std::string_view bytes) {
  wire::Reader in(bytes);
  // The two lowest flags name no property. RabbitMQ ignores them, so clients may set them.
  const auto flags = in.number<std::uint16_t>();
  std::optional<Properties> properties(std::in_place);
  visit_properties(*properties, [&](auto& property, unsigned flag) {
    if ((flags & flag) != 0) read_property(in, property);
  });
  if (!in.finished()) properties.reset();
  return properties;
}

std::string Properties::to_bytes() const {
  std::uint16_t flags = 0;
  std::size_t size = sizeof flags;
  visit_properties(*this, [&](const auto& property, unsigned flag) {
    if (!property) return;
    flags |= flag;
    size += property_bytes(*property);
  });
  std::string bytes(size, '\0');
  char* out = wire::put(bytes.data(), flags);
  visit_properties(*this, [&](const auto& property, unsigned /*flag*/) {
    if (property) out = put_property(out, *property);
  });
  return bytes;
}

}  // namespace warren::amqp
