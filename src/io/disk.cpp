#include "io/disk.h"

namespace warren::io {

Result<std::string> read_file(FileSystem& files, const std::string& path) {
  auto file = files.open(path, FileMode::existing);
  WARREN_TRY(file);
  const auto size = (*file)->size();
  WARREN_TRY(size);
  std::string contents(*size, '\0');
  const auto read = (*file)->read(0, contents);
  WARREN_TRY(read);
  contents.resize(*read);
  return contents;
}

Status replace_file(FileSystem& files, const std::string& folder, const std::string& name,
                    std::string_view contents) {
  const std::string path = folder + "/" + name;
  const std::string draft = path + ".new";
  auto file = files.open(draft, FileMode::create);
  WARREN_TRY(file);
  WARREN_TRY((*file)->truncate(0));
  WARREN_TRY((*file)->write(0, contents));
  WARREN_TRY((*file)->sync());
  WARREN_TRY(files.rename(draft, path));
  return files.sync_folder(folder);
}

}  // namespace warren::io
