#include "management/changes.h"

#include "admin/client.h"
#include "admin/import.h"

namespace warren::management {

Problem problem_of(const amqp::Error& error) {
  if (error == registry::no_disc_node()) return unavailable(error.text);
  if (error.code == amqp::ReplyCode::access_refused) return not_authorised(error.text);
  if (error.code == amqp::ReplyCode::not_found) return {404, "not_found", error.text};
  return bad_request(error.text);
}

Problem problem_of(const admin::Refusal& refusal) {
  const bool may_pass = refusal.failure == admin::Failure::unavailable ||
                        refusal.failure == admin::Failure::timed_out;
  return may_pass ? unavailable(refusal.message) : bad_request(refusal.message);
}

std::string exchange_named(const Call& call, std::string_view part) {
  return call[part] == "amq.default" ? "" : call[part];
}

Checked<definitions::Request> change_in(const Call& call, std::string_view list,
                                        const json::object& fields) {
  json::value entry = call.body;
  for (const auto& field : fields) entry.get_object()[field.key()] = field.value();
  auto change = admin::read_entry(list, entry);
  if (!change) return bad_request(change.error().message);
  return std::move(*change);
}

void submit(const CallPointer& call, Checked<definitions::Request> change,
            std::function<void()> then) {
  if (!change) return call->refuse(change.error());
  call->broker().registry.submit(
      std::move(*change), [call, next = std::move(then)](const registry::Outcome& outcome) {
        return outcome ? next() : call->refuse(problem_of(outcome.error()));
      });
}

void submit(const CallPointer& call, Checked<definitions::Request> change, std::uint16_t status) {
  submit(call, std::move(change), [call, status] { call->answer({.status = status}); });
}

void run_command(const CallPointer& call, admin::Request command,
                 std::function<void(const CommandResult&)> done) {
  const auto decode = [then = std::move(done)](const std::string& reply) {
    then(admin::decode_reply(reply));
  };
  admin::carry_out(call->broker(), std::make_shared<admin::Call>(std::move(command), decode));
}

void run_command(const CallPointer& call, admin::Request command) {
  run_command(call, std::move(command), [call](const CommandResult& result) {
    return result ? call->answer({.status = no_content}) : call->refuse(problem_of(result.error()));
  });
}

}  // namespace warren::management
