#include "management/console_files.h"

#include <algorithm>

#include "management/console_routes.h"

namespace warren::management {
namespace {

std::string_view media_type_of(std::string_view name) {
  if (name.ends_with(".html")) return "text/html; charset=utf-8";
  if (name.ends_with(".js")) return "text/javascript; charset=utf-8";
  if (name.ends_with(".css")) return "text/css; charset=utf-8";
  if (name.ends_with(".svg")) return "image/svg+xml";
  if (name.ends_with(".ttf")) return "font/ttf";
  return "text/plain; charset=utf-8";
}

}  // namespace

void get_console_file(const CallPointer& call) {
  const std::string name = call->find("path").value_or("index.html");
  const auto files = console_files();
  const auto file = std::find_if(files.begin(), files.end(),
                                 [&](const ConsoleFile& one) { return one.name == name; });
  if (file == files.end()) return call->refuse(not_found());

  // A browser asks each time, so it never mixes the files of two releases.
  io::HttpResponse response{
      .status = 304, .headers = {{"ETag", std::string(file->etag)}, {"Cache-Control", "no-cache"}}};
  if (call->request.header("if-none-match").find(file->etag) == std::string_view::npos) {
    response.status = 200;
    response.content_type = media_type_of(name);
    response.body = file->bytes;
  }
  call->answer(std::move(response));
}

}  // namespace warren::management
