#include "pipeline/archive_links.hpp"

#include <fmt/core.h>

#include <filesystem>

namespace tracebraid {

std::string path_in_archive(const std::string& path) {
  const std::filesystem::path normal =
      std::filesystem::path(path).relative_path().lexically_normal();
  return normal.has_filename() ? normal : normal.parent_path();
}

void ArchiveLinks::add_hard(const std::string& path, const std::string& target) {
  targets_[path] = path_in_archive(target);
}

void ArchiveLinks::add_symbolic(const std::string& path, const std::string& target) {
  // An absolute target is found if the archive was made from the root, as tar drops the first "/".
  targets_[path] = path_in_archive(std::filesystem::path(path).parent_path() / target);
}

std::string ArchiveLinks::destination_of(const std::string& path) const {
  constexpr int longest_chain = 40;  // As in Linux.
  std::string reached = path;
  std::size_t end = 0;
  for (int followed = 0; followed < longest_chain && end != std::string::npos;) {
    end = reached.find('/', end + 1);
    if (const auto link = targets_.find(reached.substr(0, end)); link != targets_.end()) {
      reached = path_in_archive(reached.replace(0, end, link->second));
      end = 0;
      ++followed;
    }
  }
  return reached;
}

void ArchiveLinks::follow(const InputFile& archive, std::vector<InputFile>& members,
                          Diagnostics& diagnostics) const {
  const std::string top = archive.name() + "/";
  std::map<std::string, InputFile> files;
  for (const InputFile& member : members) {
    files.insert_or_assign(member.name(), member);
  }
  for (const auto& [path, target] : targets_) {
    const std::string destination = destination_of(path);
    const std::string folder = destination == "." ? top : top + destination + "/";
    const auto inside = files.lower_bound(folder);
    if (const auto file = files.find(top + destination); file != files.end()) {
      members.push_back(
          InputFile::on_disk(file->second.location(), top + path, file->second.is_cut()));
    } else if (inside == files.end() || !inside->first.starts_with(folder)) {
      diagnostics.report(
          {.code = "input.broken_link",
           .file = archive.name(),
           .cause = fmt::format("{} is a link to {}, which is not in the archive", path, target),
           .advice = "If it belongs to the trace, pack it again with: tar --dereference"});
    }
  }
}

}  // namespace tracebraid
