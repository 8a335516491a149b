#include "admin/fields.h"
#include "amqp/properties.h"
#include "definitions/request_access.h"
#include "management/handlers.h"
#include "management/messaging.h"
#include "management/queue_access.h"
#include "publishing/stored_properties.h"

namespace warren::management {
namespace {

struct GetTerms {
  std::uint64_t count = 0;
  queue::Settlement settlement{};
  PayloadForm form;
};

queue::Settlement read_ack_mode(admin::Fields& fields) {
  const std::string mode = fields.text(fields.find("ack_mode") != nullptr ? "ack_mode" : "ackmode");
  if (mode == "ack_requeue_false") return queue::Settlement::ack;
  if (mode == "reject_requeue_false") return queue::Settlement::reject;
  if (mode != "ack_requeue_true" && mode != "reject_requeue_true") {
    fields.fail(
        "'ackmode' must be ack_requeue_true, reject_requeue_true, ack_requeue_false or "
        "reject_requeue_false");
  }
  return queue::Settlement::requeue;
}

Result<GetTerms> read_get_terms(const json::value& body) {
  admin::Fields fields(body);
  const queue::Settlement settlement = read_ack_mode(fields);
  fields.required("count");
  const std::int64_t count = fields.number("count", 0);
  const std::int64_t bytes_max = fields.number("truncate", INT64_MAX);
  if (count < 0 || bytes_max < 0) fields.fail("'count' and 'truncate' cannot be negative");
  const std::string encoding = fields.text("encoding");
  if (encoding != "auto" && encoding != "base64") fields.fail("'encoding' must be auto or base64");
  WARREN_TRY(fields.status());
  return GetTerms{static_cast<std::uint64_t>(count),
                  settlement,
                  {encoding == "base64", static_cast<std::uint64_t>(bytes_max)}};
}

json::array message_rows(const std::vector<Taken>& all, const PayloadForm& form) {
  json::array rows;
  for (const auto& [delivery, ready_after] : all) {
    std::uint64_t ready = ready_after + delivery.run.batch.count;
    for (const MessageView& message : delivery.run.batch) {
      json::object row = json_of(message, delivery.times_returned, form);
      row["redelivered"] = delivery.redelivered || publishing::came_redelivered(message.properties);
      row["message_count"] = --ready;
      rows.emplace_back(std::move(row));
    }
  }
  return rows;
}

// All of it comes first, so that a refused test leaves no queue behind.
definitions::Verdict check_test_access(const Call& call, const definitions::DeclareQueue& queue) {
  using namespace definitions;
  const std::string& user = call.user.name;
  WARREN_TRY(check_declare_access(call.catalog(), user, queue));
  WARREN_TRY(
      check_access(call.catalog(), user, queue.vhost, ResourceKind::exchange, "", Access::write));
  return check_access(call.catalog(), user, queue.vhost, ResourceKind::queue, queue.name,
                      Access::read);
}

void send_through_test_queue(const CallPointer& call) {
  const auto found = queue_to(definitions::Access::read, *call);
  if (!found) return call->refuse(found.error());
  const Draft draft{(*call)["name"], std::string(amqp::no_properties), "test_message"};
  publish(call, "", draft, [call, id = (*found)->id](bool /*routed*/) {
    take(call, id, 1, queue::Settlement::ack, [call](const std::vector<Taken>& taken) {
      if (taken.empty()) return call->refuse(unavailable("the test message did not come back"));
      call->answer_json(json::object{{"status", "ok"}});
    });
  });
}

}  // namespace

void post_publish(const CallPointer& call) {
  call->host.off_shard([call] {
    auto read = read_draft(std::exchange(call->body, json::object()));
    if (!read) return call->refuse(bad_request(read.error().message));
    call->host.on_shard([call, draft = std::move(*read)] {
      publish(call, exchange_named(*call, "name"), draft, [call](bool routed) {
        call->answer_json(json::object{{"routed", routed}});
      });
    });
  });
}

void post_get(const CallPointer& call) {
  const auto found = queue_to(definitions::Access::read, *call);
  if (!found) return call->refuse(found.error());
  const auto terms = read_get_terms(call->body);
  if (!terms) return call->refuse(bad_request(terms.error().message));
  take(call, (*found)->id, terms->count, terms->settlement,
       [call, form = terms->form](std::vector<Taken> taken) {
         call->host.off_shard(
             [call, form, all = std::move(taken)] { call->answer_json(message_rows(all, form)); });
       });
}

// Tests on several nodes may overlap, so the queue expires instead of being deleted.
void get_aliveness(const CallPointer& call) {
  const definitions::DeclareQueue test_queue{.vhost = (*call)["vhost"],
                                             .name = "aliveness-test",
                                             .arguments = {{"x-expires", 60'000}},
                                             .caller = {.node = {.node = call->broker().node}}};
  const auto allowed = check_test_access(*call, test_queue);
  if (!allowed) return call->refuse(problem_of(allowed.error()));
  call->parts["name"] = test_queue.name;
  if (call->catalog().queue(test_queue.vhost, test_queue.name) != nullptr) {
    return send_through_test_queue(call);
  }
  submit(call, test_queue, [call] { send_through_test_queue(call); });
}

}  // namespace warren::management
