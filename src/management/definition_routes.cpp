#include "admin/export.h"
#include "admin/import.h"
#include "admin/import_preview.h"
#include "config/text.h"
#include "management/changes.h"
#include "management/encodings.h"
#include "management/handlers.h"

namespace warren::management {
namespace {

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

void post_import_preview(const CallPointer& call) {
  admin::PreviewTerms terms{call->host.settings().first_user.vhost, call->user.name};
  for (const auto& member : call->broker().view.members()) terms.node_names.push_back(member.name);
  call->host.off_shard([call, terms, records = call->catalog().records()]() mutable {
    definitions::Catalog copy;
    copy.apply({.put = std::move(records)});
    auto preview =
        admin::preview_import(std::move(copy), std::exchange(call->request.body, {}), terms);
    if (!preview) return call->refuse(bad_request(preview.error().message));
    (*preview)["max_message_size"] = call->host.settings().sessions.message_bytes_max;
    call->answer(json_response(json::serialize(*preview)));
  });
}

}  // namespace warren::management
