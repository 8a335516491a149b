#pragma once

#include <string>
#include <string_view>

#include "amqp/table.h"
#include "definitions/errors.h"

namespace warren::definitions {

// Compares a redeclaration with what exists, and words each difference as RabbitMQ does.
class Equivalence {
 public:
  Equivalence(ResourceKind kind, std::string_view vhost, std::string_view name)
      : kind_(kind), vhost_(vhost), name_(name) {}

  Verdict flag(std::string_view field, bool received, bool current) const;
  Verdict type(ExchangeType received, ExchangeType current) const;
  Verdict argument(std::string_view key, const amqp::Table& received,
                   const amqp::Table& current) const;

 private:
  amqp::Error differs(std::string_view field, std::string_view received,
                      std::string_view current) const;

  ResourceKind kind_;
  std::string_view vhost_;
  std::string_view name_;
};

}  // namespace warren::definitions
