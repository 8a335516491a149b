#include "definitions/errors.h"

#include <fmt/core.h>

namespace warren::definitions {

using amqp::ReplyCode;

std::string describe(ResourceKind kind, std::string_view vhost, std::string_view name) {
  return fmt::format("{} '{}' in vhost '{}'", name_of(kind), name, vhost);
}

amqp::Error not_found(std::string text) {
  return {.code = ReplyCode::not_found, .text = std::move(text)};
}

amqp::Error no_queue(std::string_view vhost, std::string_view name) {
  return not_found("no " + describe(ResourceKind::queue, vhost, name));
}

amqp::Error no_exchange(std::string_view vhost, std::string_view name) {
  return not_found("no " + describe(ResourceKind::exchange, vhost, name));
}

amqp::Error no_vhost(std::string_view name) {
  return not_found(fmt::format("Virtual host '{}' does not exist", name));
}

amqp::Error no_user(std::string_view name) {
  return not_found(fmt::format("User \"{}\" does not exist", name));
}

amqp::Error queue_locked(std::string_view vhost, std::string_view name) {
  return {.code = ReplyCode::resource_locked,
          .text = fmt::format(
              "cannot obtain exclusive access to locked {}. It could be originally declared on "
              "another connection or the exclusive property value does not match that of the "
              "original declaration.",
              describe(ResourceKind::queue, vhost, name))};
}

amqp::Error refused(std::string text) {
  return {.code = ReplyCode::access_refused, .text = std::move(text)};
}

amqp::Error access_refused(ResourceKind kind, std::string_view vhost, std::string_view name,
                           std::string_view user, Access access) {
  return refused(fmt::format("{} access to {} refused for user '{}'", name_of(access),
                             describe(kind, vhost, name), user));
}

amqp::Error default_exchange_refused() {
  return refused("operation not permitted on the default exchange");
}

amqp::Error internal_exchange_refused(std::string_view vhost, std::string_view name) {
  return refused("cannot publish to internal " + describe(ResourceKind::exchange, vhost, name));
}

amqp::Error precondition_failed(std::string text) {
  return {.code = ReplyCode::precondition_failed, .text = std::move(text)};
}

}  // namespace warren::definitions
