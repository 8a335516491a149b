#pragma once

#include "definitions/errors.h"
#include "definitions/records.h"

// RabbitMQ's rules for what may be declared, and for declaring it again.
namespace warren::definitions {

// Refuses a name too long for a frame, which only the HTTP API or an import could bring.
Verdict check_length(std::string_view what, std::string_view name);
Verdict check_not_reserved(ResourceKind kind, std::string_view name);

Verdict check_new_queue(const QueueRecord& queue);
Verdict check_same_queue(const QueueRecord& received, const QueueRecord& current);

Verdict check_new_exchange(const ExchangeRecord& exchange);
Verdict check_same_exchange(const ExchangeRecord& received, const ExchangeRecord& current);

Verdict check_binding(const BindingRecord& binding, const ExchangeRecord& source);

}  // namespace warren::definitions
