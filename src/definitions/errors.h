#pragma once

#include <string>
#include <string_view>

#include "amqp/error.h"
#include "base/result.h"
#include "definitions/records.h"

// Refusals in RabbitMQ's words, which clients match. Each closes the channel.
namespace warren::definitions {

using Verdict = Result<void, amqp::Error>;

// "queue 'q' in vhost '/'"
std::string describe(ResourceKind kind, std::string_view vhost, std::string_view name);

amqp::Error no_queue(std::string_view vhost, std::string_view name);
amqp::Error no_exchange(std::string_view vhost, std::string_view name);
amqp::Error no_vhost(std::string_view name);
amqp::Error no_user(std::string_view name);
amqp::Error queue_locked(std::string_view vhost, std::string_view name);
amqp::Error access_refused(ResourceKind kind, std::string_view vhost, std::string_view name,
                           std::string_view user, Access access);
amqp::Error default_exchange_refused();
amqp::Error internal_exchange_refused(std::string_view vhost, std::string_view name);

amqp::Error refused(std::string text);              // 403
amqp::Error not_found(std::string text);            // 404
amqp::Error precondition_failed(std::string text);  // 406

}  // namespace warren::definitions
