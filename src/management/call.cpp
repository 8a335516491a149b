#include "management/call.h"

#include "management/encodings.h"

namespace warren::management {

std::vector<std::string> Call::vhosts() const {
  if (auto named = find("vhost")) return {std::move(*named)};
  std::vector<std::string> names;
  for (const auto* vhost : catalog().vhosts()) {
    if (user.enters(vhost->name)) names.push_back(vhost->name);
  }
  return names;
}

void Call::answer(io::HttpResponse response) {
  respond_(std::move(response));
}

void Call::answer_json(json::value document, std::uint16_t status) {
  host.off_shard([self = shared_from_this(), status, whole = std::move(document)]() mutable {
    self->answer(json_response(json::serialize(self->listing.trimmed(std::move(whole))), status));
  });
}

void Call::answer_list(json::array rows) {
  host.off_shard([self = shared_from_this(), all = std::move(rows)]() mutable {
    const auto list = self->listing.apply(std::move(all));
    self->answer(list ? json_response(json::serialize(*list)) : response_of(list.error()));
  });
}

void Call::refuse(const Problem& problem) {
  answer(response_of(problem));
}

io::HttpResponse json_response(std::string text, std::uint16_t status) {
  return {status, "application/json", as_utf8(std::move(text))};
}

io::HttpResponse response_of(const Problem& problem) {
  return json_response(
      json::serialize(json::object{{"error", problem.error}, {"reason", problem.reason}}),
      problem.status);
}

}  // namespace warren::management
