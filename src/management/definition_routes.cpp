#include <fmt/core.h>

#include "admin/export.h"
#include "admin/import.h"
#include "config/text.h"
#include "management/changes.h"
#include "management/handlers.h"

namespace warren::management {
namespace {

// The part named "file" of a multipart/form-data body.
Result<std::string_view> uploaded_file(std::string_view content_type, std::string_view body) {
  constexpr std::string_view key = "boundary=";
  constexpr std::size_t boundary_bytes_max = 70;
  const std::size_t at = config::lower_case(content_type).find(key);
  std::string_view boundary = at == std::string::npos ? "" : content_type.substr(at + key.size());
  if (boundary.starts_with('"')) boundary.remove_prefix(1);
  boundary = boundary.substr(0, boundary.find_first_of("\";"));
  if (boundary.empty() || boundary.size() > boundary_bytes_max) {
    return Error{"the form's Content-Type has no valid boundary"};
  }
  const std::string delimiter = fmt::format("\r\n--{}", boundary);
  for (std::size_t end = 0; (end = body.find(delimiter)) != std::string::npos;) {
    const std::string_view part = body.substr(0, end);
    body.remove_prefix(end + delimiter.size());
    const std::size_t head_bytes = part.find("\r\n\r\n");
    if (head_bytes == std::string::npos) continue;
    for (const std::string_view name : {" name=\"file\"", ";name=\"file\"", " name=file;"}) {
      if (part.substr(0, head_bytes).find(name) != std::string::npos) {
        return part.substr(head_bytes + 4);
      }
    }
  }
  return Error{"the form has no part named 'file'"};
}

Result<definitions::Import> import_in(const Call& call, std::string_view body) {
  const std::string_view type = call.request.header("content-type");
  const auto text =
      config::lower_case(type).starts_with("multipart/") ? uploaded_file(type, body) : body;
  WARREN_TRY(text);
  if (const auto vhost = call.find("vhost")) return admin::read_vhost_definitions(*text, *vhost);
  return admin::read_definitions(*text, call.host.settings().first_user.vhost);
}

}  // namespace

// The shard only copies the records.
void get_definitions(const CallPointer& call) {
  call->host.off_shard([call, records = call->catalog().records()]() mutable {
    definitions::Catalog copy;
    copy.apply({.put = std::move(records)});
    const auto vhost = call->find("vhost");
    io::HttpResponse response = json_response(vhost ? admin::export_vhost_definitions(copy, *vhost)
                                                    : admin::export_definitions(copy));
    if (const auto name = call->option("download")) {
      response.headers.emplace_back("Content-Disposition",
                                    "attachment; filename=" + percent_encoded(*name));
    }
    call->answer(std::move(response));
  });
}

void post_definitions(const CallPointer& call) {
  call->host.off_shard([call] {
    auto import = import_in(*call, std::exchange(call->request.body, {}));
    if (!import) return call->refuse(bad_request(import.error().message));
    call->host.on_shard(
        [call, change = std::move(*import)]() mutable { submit(call, std::move(change)); });
  });
}

}  // namespace warren::management
