#pragma once

#include "definitions/errors.h"
#include "definitions/planner.h"

namespace warren::definitions {

// Empty if `current`, which may be null, is already as wanted.
template <class AnyRecord>
Edit putting(const AnyRecord* current, const AnyRecord& wanted) {
  if (current != nullptr && *current == wanted) return {};
  return {.put = {wanted}};
}

// The inside of `plan`: one overload for each request.
class Planner {
 public:
  using Plan = Result<Edit, amqp::Error>;

  Planner(const Catalog& catalog, const PlanContext& context)
      : catalog_(catalog), context_(context) {}

  // In plan_topology.cpp.
  Plan operator()(const DeclareExchange& request) const;
  Plan operator()(const DeleteExchange& request) const;
  Plan operator()(const DeclareQueue& request) const;
  Plan operator()(const DeleteQueue& request) const;
  Plan operator()(const Bind& request) const;
  Plan operator()(const Unbind& request) const;

  // In plan_admin.cpp.
  Plan operator()(const AddVhost& request) const;
  Plan operator()(const DeleteVhost& request) const;
  Plan operator()(const SetTracing& request) const;
  Plan operator()(const AddUser& request) const;
  Plan operator()(const DeleteUser& request) const;
  Plan operator()(const ChangePassword& request) const;
  Plan operator()(const ClearPassword& request) const;
  Plan operator()(const SetTags& request) const;
  Plan operator()(const SetPermissions& request) const;
  Plan operator()(const ClearPermissions& request) const;
  Plan operator()(const SetTopicPermissions& request) const;
  Plan operator()(const ClearTopicPermissions& request) const;
  Plan operator()(const SetPolicy& request) const;
  Plan operator()(const ClearPolicy& request) const;

  // In plan_settings.cpp.
  Plan operator()(const SetLimits& request) const;
  Plan operator()(const SetGlobalParameter& request) const;
  Plan operator()(const ClearGlobalParameter& request) const;

  // In plan_import.cpp.
  Plan operator()(const Import& request) const;

 private:
  Verdict check_vhost(std::string_view vhost) const;
  Verdict check_user_and_vhost(std::string_view user, std::string_view vhost) const;
  QueueRecord placed(QueueRecord queue, NodeId declaring) const;
  // Whether the binding's far end is durable. It must exist, and be open to the caller.
  Result<bool, amqp::Error> check_destination(const BindingRecord& binding,
                                              const Owner& caller) const;

  const Catalog& catalog_;
  const PlanContext& context_;
};

}  // namespace warren::definitions
